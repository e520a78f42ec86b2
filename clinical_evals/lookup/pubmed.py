"""PubMed and PMC, through the E-utilities."""

import contextlib
import os
import re
from collections.abc import Callable
from typing import TypeVar

import anyio
import httpx

from clinical_evals.lookup.cache import Fetch, cached
from clinical_evals.lookup.matching import matching_hit, pubmed_queries
from clinical_evals.lookup.pubmed_xml import pmc_articles, pubmed_articles
from clinical_evals.lookup.service import Refused, Request, Service, contact
from clinical_evals.lookup.work import Uncheckable, Unreachable, Work
from clinical_evals.per_run import per_run

T = TypeVar("T")

_URL = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
_DATABASES = {"pubmed": "PubMed", "pmc": "PMC"}
_KNOWN_PMID = "1"
_HITS_TO_CHECK = 20
_GATHER_SECONDS = 0.1
_NOTHING_TO_FETCH = "ID list is empty"
_BAD_QUERY = re.compile("invalid query|empty term|syntax", re.IGNORECASE)


class PubMed:
    def __init__(self) -> None:
        self._key = os.environ.get("NCBI_API_KEY", "")
        url = (os.environ.get("CLINICAL_EVALS_PUBMED_URL") or _URL).rstrip("/")
        probe = self._fetch_request("pubmed", [_KNOWN_PMID])
        self.service = Service("PubMed", url, 10 if self._key else 3, at_once=3, probe=probe)
        self.by_pmid = cached(f"{url} pmid", self._in_batches("pubmed", size=200))
        self.by_pmcid = cached(f"{url} pmcid", self._in_batches("pmc", size=20))
        self.by_doi = cached(f"{url} doi", self._with_doi)
        self.by_accession = cached(f"{url} book", self._with_accession)
        self.by_reference = cached(f"{url} reference", self._with_reference)

    async def search(self, term: str, most: int) -> list[Work]:
        """The best hits. Raises Unreachable in an outage, and Uncheckable in private mode."""
        query = {"db": "pubmed", "retmax": str(most), "sort": "relevance", "retmode": "json"}
        hits = await self.service.request(
            self._request("esearch", _pmids, term=term, **query),
            probe=self._request("esearch", _pmids, term=f"{_KNOWN_PMID}[uid]", **query),
        )
        try:
            return [work for work in await anyio.gather(*map(self.by_pmid, hits[:most])) if work]
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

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
            await self.service.request(self.service.probe)  # raises if the API key is at fault
            return []

    def _in_batches(self, db: str, size: int) -> Fetch:
        """Fetch the records that are asked for at about the same time in one request."""
        asked: set[str] = set()
        queue: list[str] = []
        found: dict[str, Work | None] = {}
        lock = anyio.Lock()

        async def fetch(id: str) -> Work | None:
            if id not in asked:
                asked.add(id)
                queue.append(id)
            async with lock:
                if id in queue:
                    await anyio.sleep(_GATHER_SECONDS)
                    batch, queue[:] = queue[:size], queue[size:]
                    # If a batch fails, each is tried alone, so that one bad id fails no others.
                    with contextlib.suppress(Uncheckable, Unreachable):
                        if len(batch) > 1:
                            found.update(dict.fromkeys(batch) | await self._fetch(db, batch))
                return found[id] if id in found else (await self._fetch(db, [id])).get(id)

        return fetch

    async def _fetch(self, db: str, ids: list[str]) -> dict[str, Work | None]:
        try:
            return await self.service.request(self._fetch_request(db, ids))
        except Refused:
            await self.service.request(self.service.probe)  # raises if the API key is at fault
            raise Uncheckable(f"{_DATABASES[db]} does not give out this record") from None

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
