"""PubMed and PMC, through the E-utilities."""

import os
import re
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import httpx

from clinical_evals.lookup.loader import Loader, one_by_one
from clinical_evals.lookup.pubmed_xml import pmc_articles, pubmed_articles
from clinical_evals.lookup.queries import matching_hit, pubmed_queries
from clinical_evals.lookup.service import Refused, Request, Service, contact
from clinical_evals.lookup.work import Uncheckable, Work
from clinical_evals.per_run import per_run

T = TypeVar("T")

_DATABASES = {"pubmed": "PubMed", "pmc": "PMC"}
_KNOWN_PMID = "1"
_HITS_TO_CHECK = 20
_NOTHING_TO_FETCH = "ID list is empty"
_BAD_QUERY = re.compile("invalid query|empty term|syntax", re.IGNORECASE)


class PubMed:
    def __init__(self) -> None:
        self._key = os.environ.get("NCBI_API_KEY", "")
        self._known_record = self._fetch_request("pubmed", [_KNOWN_PMID])
        self.service = Service(
            "PubMed",
            "CLINICAL_EVALS_PUBMED_URL",
            "https://eutils.ncbi.nlm.nih.gov/entrez/eutils",
            per_second=10 if self._key else 3,
            at_once=3,
            probe=self._known_record,
        )
        url = self.service.url
        self.by_pmid = Loader(f"{url} pmid", partial(self._fetch, "pubmed"), batch=200)
        self.by_pmcid = Loader(f"{url} pmcid", partial(self._fetch, "pmc"), batch=20)
        self.by_doi = Loader(f"{url} doi", one_by_one(self._with_doi))
        self.by_accession = Loader(f"{url} book", one_by_one(self._with_accession))
        self.by_reference = Loader(f"{url} reference", one_by_one(self._with_reference))

    async def search(self, term: str, most: int) -> list[Work]:
        """The best hits. Raises Unreachable in an outage, and Uncheckable in private mode."""
        query = {"db": "pubmed", "retmax": str(most), "sort": "relevance", "retmode": "json"}
        hits = await self.service.request(
            self._request("esearch", _pmids, term=term, **query),
            probe=self._request("esearch", _pmids, term=f"{_KNOWN_PMID}[uid]", **query),
        )
        return [work for work in await self.by_pmid.get_all(hits[:most]) if work]

    async def _with_doi(self, doi: str) -> Work | None:
        hits = await self._hits('"{}"[doi]'.format(doi.replace('"', " ")), 3)
        return next((hit for hit in hits if (hit.doi or "").lower() == doi), None)

    async def _with_accession(self, accession: str) -> Work | None:
        """The record with a Bookshelf id, or with a PMCID that PMC itself does not give out."""
        hits = await self._hits(accession, _HITS_TO_CHECK)
        return next((h for h in hits if accession in (h.pmcid, *h.other_names.split())), None)

    async def _with_reference(self, text: str) -> Work | None:
        for term in pubmed_queries(text):
            if work := matching_hit(text, await self._hits(term, _HITS_TO_CHECK)):
                return work
        return None

    async def _hits(self, term: str, most: int) -> list[Work]:
        try:
            return await self.search(term, most)
        except Refused:
            await self._ask_for_a_known_record()
            return []

    async def _fetch(self, db: str, ids: list[str]) -> dict[str, Work | None]:
        try:
            return await self.service.request(self._fetch_request(db, ids))
        except Refused:
            await self._ask_for_a_known_record()
            raise Uncheckable(f"{_DATABASES[db]} does not give out this record") from None

    async def _ask_for_a_known_record(self) -> None:
        """A bad identifier and a bad API key both get a 400. Only a bad key also fails this."""
        await self.service.request(self._known_record)

    def _fetch_request(self, db: str, ids: list[str]) -> Request[dict[str, Work | None]]:
        def read(response: httpx.Response) -> dict[str, Work | None]:
            if not response.is_error:
                return (pmc_articles if db == "pmc" else pubmed_articles)(response.content)
            if _NOTHING_TO_FETCH in response.text and ids != [_KNOWN_PMID]:
                return {}
            raise ValueError("an error is no record, whatever its body holds")

        numbers = ",".join(ids).replace("PMC", "")
        return self._request("efetch", read, db=db, id=numbers, retmode="xml")

    def _request(
        self, utility: str, read: Callable[[httpx.Response], T], **form: str
    ) -> Request[T]:
        # Always POST: a query string would hold the key, and proxies log addresses.
        form |= {"tool": "clinical-evals", "email": contact(), "api_key": self._key}
        given = {name: value for name, value in form.items() if value}
        return Request(f"{utility}.fcgi", read, form=given)


def _pmids(response: httpx.Response) -> list[str]:
    result = response.json()["esearchresult"]
    if _BAD_QUERY.search(result.get("ERROR", "")):
        return []
    if "ERROR" in result:
        raise ValueError("an error with status 200")
    return [str(int(pmid)) for pmid in result["idlist"]]


pubmed = per_run(PubMed)
