"""Asking PubMed and PMC for papers, and reading their XML."""

import contextlib
import html
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar
from xml.etree.ElementTree import Element

import anyio
import httpx
from defusedxml.ElementTree import fromstring

from clinical_evals.event_loop import per_run
from clinical_evals.lookup.cache import Fetch, cached
from clinical_evals.lookup.matching import matching_hit, pubmed_queries
from clinical_evals.lookup.service import Refused, Request, Service, contact
from clinical_evals.lookup.work import Uncheckable, Unreachable, Work
from clinical_evals.sources.markup import element_text

T = TypeVar("T")

_URL = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
_DATABASES = {"pubmed": "PubMed", "pmc": "PMC"}
_KNOWN_PMID = "1"
_HITS_TO_CHECK = 20
_GATHER_SECONDS = 0.1
_NOTHING_TO_FETCH = "ID list is empty"
_BAD_QUERY = re.compile("invalid query|empty term|syntax", re.IGNORECASE)

# Elements that get their own lines, even when nested in a paragraph.
_BLOCKS = ("table-wrap", "fig", "list", "boxed-text", "supplementary-material")
_NOT_TEXT = ("object-id", "tex-math")
_MAY_BE_A_SURROGATE = re.compile(r"&#(?:x[dD][\da-fA-F]{3}|5[5-7]\d{3});")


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


pubmed = per_run(PubMed)


def _pmids(response: httpx.Response) -> list[str]:
    result = response.json()["esearchresult"]
    if _BAD_QUERY.search(result.get("ERROR", "")):
        return []
    if "ERROR" in result:
        raise ValueError("an error with status 200")
    return [str(int(pmid)) for pmid in result["idlist"]]


def pubmed_articles(xml: bytes) -> dict[str, Work | None]:
    """The records in PubMed's reply, by PMID. Raises ValueError if it is an error."""
    root = _parse(xml)
    if root.tag != "PubmedArticleSet" or root.find("ERROR") is not None:
        raise ValueError("not a set of articles")
    works = [_read_pubmed(entry) for entry in root if entry.tag.endswith("Article")]
    return {str(work.pmid): work for work in works}


def pmc_articles(xml: bytes) -> dict[str, Work | None]:
    """The articles in PMC's reply, by PMCID. Raises ValueError if it is an error."""
    root = _parse(xml)
    errors = [element_text(entry) for entry in root if entry.tag.lower() == "error"]
    if root.tag != "pmc-articleset" or not all("not available" in error for error in errors):
        raise ValueError("not a set of articles")
    works = [_read_pmc(article) for article in root.findall("article")]
    return {str(work.pmcid): work for work in works}


def _parse(xml: bytes) -> Element:
    """Parse with lone surrogates replaced: they are invalid XML, and would fail a whole batch."""
    text = _MAY_BE_A_SURROGATE.sub(lambda ref: html.unescape(ref[0]), xml.decode(errors="replace"))
    root: Element = fromstring(text)
    return root


def _read_pubmed(entry: Element) -> Work:
    # Paths are spelled out: the reference list holds other papers' identifiers.
    record = _first(entry, "MedlineCitation", "BookDocument")
    article = _first(record, "Article", ".")  # a book's fields are in the record itself
    ids = {i.get("IdType"): element_text(i) for i in entry.findall("*/ArticleIdList/ArticleId")}
    parts = article.findall("Abstract/AbstractText")
    abstract = [": ".join(filter(None, [part.get("Label"), element_text(part)])) for part in parts]
    kinds = _texts(article, "PublicationTypeList/PublicationType")
    retraction = record.find("CommentsCorrectionsList/*[@RefType='RetractionIn']")
    names = ["Journal/Title", "Journal/ISOAbbreviation", "Book/BookTitle", "VernacularTitle"]
    names += ["AuthorList/Author/CollectiveName", "DataBankList//AccessionNumber"]
    names += ["ArticleIdList/ArticleId[@IdType='bookaccession']"]
    return Work(
        title=element_text(_first(article, "ArticleTitle", "Book/BookTitle")),
        text="\n".join(abstract),
        other_names=" ".join(_texts(article, *names)),
        authors=tuple(_texts(article, "AuthorList/Author/LastName")),
        year=_year(_texts(article, "Journal/JournalIssue/PubDate", "Book/PubDate")),
        retracted="Retracted Publication" in kinds or retraction is not None,
        pmid=element_text(_first(record, "PMID")),
        pmcid=ids.get("pmc"),
        doi=ids.get("doi") or element_text(article.find("ELocationID[@EIdType='doi']")) or None,
    )


def _read_pmc(article: Element) -> Work:
    meta = _first(article, "front/article-meta")
    ids = {i.get("pub-id-type"): element_text(i) for i in meta.findall("article-id")}
    _repeat_row_labels(article)
    # Tables and figures may be kept after the body, in a group of their own.
    sections = [*article.findall("body/*"), *article.findall("floats-group/*")]
    return Work(
        title=element_text(_first(meta, "title-group/article-title")),
        text="\n".join(filter(None, _lines(meta.findall("abstract")))),
        full_text="\n".join(filter(None, _lines(sections))),
        other_names=" ".join(_texts(article, "front/journal-meta//journal-title")),
        authors=tuple(_texts(meta, "contrib-group/contrib/name/surname")),
        year=_year(_texts(meta, "pub-date/year")),
        pmid=ids.get("pmid"),
        pmcid="PMC" + (ids.get("pmcid") or ids["pmc"]).removeprefix("PMC"),
        doi=ids.get("doi"),
    )


def _repeat_row_labels(article: Element) -> None:
    """Put a row's opening cells, such as a subgroup's name, into each row that they span."""
    pairs = (itertools.pairwise(rows) for rows in article.findall(".//tr/.."))
    for above, row in itertools.chain(*pairs):
        for column, cell in enumerate(above):
            span = cell.get("rowspan", "")
            if not span.isdecimal() or int(span) < 2:
                break
            cell.set("rowspan", str(int(span) - 1))
            row.insert(column, cell)


def _lines(elements: Iterable[Element]) -> Iterator[str]:
    """A line for each paragraph, heading and table row."""
    for element in elements:
        if element.tag == "tr":
            yield " | ".join(element_text(cell) for cell in element)
        elif element.tag in ("p", "title", "label") or _has_own_text(element):
            yield element_text(element, without=_BLOCKS + _NOT_TEXT)
            yield from _lines(child for child in element if child.tag in _BLOCKS)
        else:
            yield from _lines(child for child in element if child.tag not in _NOT_TEXT)


def _has_own_text(element: Element) -> bool:
    return any(text and text.strip() for text in (element.text, *(c.tail for c in element)))


def _first(parent: Element, *paths: str) -> Element:
    return [element for path in paths for element in parent.findall(path)][0]  # noqa: RUF015


def _texts(parent: Element, *paths: str) -> list[str]:
    return [element_text(element) for path in paths for element in parent.findall(path)]


def _year(dates: list[str]) -> int | None:
    year = re.search(r"\d{4}", " ".join(dates))
    return int(year[0]) if year else None
