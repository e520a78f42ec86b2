"""PubMed and PMC, through the E-utilities."""

import os
from collections.abc import Callable
from typing import TypeVar

import httpx

from clinical_evals.lookup.articles import pmc_articles, pubmed_articles
from clinical_evals.lookup.catalogue import Catalogue
from clinical_evals.lookup.service import Service, contact
from clinical_evals.lookup.titles import is_titled, words
from clinical_evals.lookup.work import Uncheckable, Work
from clinical_evals.per_run import per_run

T = TypeVar("T")


class PubMed:
    def __init__(self) -> None:
        self._key = os.environ.get("NCBI_API_KEY", "")
        self._service = Service(
            "PubMed",
            "CLINICAL_EVALS_PUBMED_URL",
            "https://eutils.ncbi.nlm.nih.gov/entrez/eutils",
            per_second=10 if self._key else 3,
            at_once=3,
        )
        url = self._service.url
        self.by_pmid = Catalogue(f"{url} pmid", self._abstracts, batch=200)
        self.by_pmcid = Catalogue(f"{url} pmcid", self._full_texts, batch=20)
        self.by_doi = Catalogue(f"{url} doi", self._with_doi)
        self.by_title = Catalogue(f"{url} title", self._with_title)

    async def check(self) -> None:
        """Raise Unreachable unless PubMed answers, or did so a few minutes ago."""
        await self._service.check(lambda: self._abstracts(["1"]))

    async def search(self, term: str, most: int) -> list[Work]:
        def pmids(response: httpx.Response) -> list[str]:
            result = response.json()["esearchresult"]
            if "ERROR" in result:
                raise ValueError("an error with status 200")
            return [str(int(pmid)) for pmid in result["idlist"]]

        query = {"term": term, "retmax": str(most), "sort": "relevance", "retmode": "json"}
        hits = await self._post("esearch", pmids, db="pubmed", **query)
        return [work for work in await self.by_pmid.get_all(hits[:most]) if work]

    async def _with_doi(self, dois: list[str]) -> dict[str, Work | None]:
        (doi,) = dois
        hits = await self.search('"{}"[doi]'.format(doi.replace('"', " ")), 3)
        return {doi: next((hit for hit in hits if (hit.doi or "").lower() == doi), None)}

    async def _with_title(self, titles: list[str]) -> dict[str, Work | None]:
        (title,) = titles
        terms = [word for word in words(title) if word not in ("and", "or", "not")]
        hits = await self.search(f"{' '.join(terms)}[Title]", 5)
        return {title: next((hit for hit in hits if is_titled(hit, title)), None)}

    async def _abstracts(self, pmids: list[str]) -> dict[str, Work | None]:
        def read(response: httpx.Response) -> dict[str, Work | None]:
            # A 400 is also how a wrong API key is refused, so it says nothing about the PMID.
            if response.is_error:
                raise ValueError("refused")
            return pubmed_articles(response.content)

        return await self._post("efetch", read, db="pubmed", id=",".join(pmids), retmode="xml")

    async def _full_texts(self, pmcids: list[str]) -> dict[str, Work | None]:
        def read(response: httpx.Response) -> dict[str, Work | None]:
            if response.is_error:
                raise Uncheckable("PMC does not give out this article")
            return pmc_articles(response.content)

        numbers = ",".join(pmcid.removeprefix("PMC") for pmcid in pmcids)
        return await self._post("efetch", read, db="pmc", id=numbers, retmode="xml")

    async def _post(self, utility: str, read: Callable[[httpx.Response], T], **form: str) -> T:
        # Always POST: httpx logs each address, and a query string would hold the key.
        form |= {"tool": "clinical-evals", "email": contact(), "api_key": self._key}
        given = {name: value for name, value in form.items() if value}
        return await self._service.request(f"{utility}.fcgi", read, form=given)


pubmed = per_run(PubMed)
