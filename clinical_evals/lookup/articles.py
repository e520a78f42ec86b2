"""Reading PubMed's and PMC's XML."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from clinical_evals.lookup.work import Work


def pubmed_articles(xml: bytes) -> dict[str, Work | None]:
    root = fromstring(xml)
    if root.tag != "PubmedArticleSet" or root.find("ERROR") is not None:
        raise ValueError("not a set of articles")
    works = [_pubmed(entry) for entry in root if entry.tag.endswith("Article")]
    return {str(work.pmid): work for work in works}


def pmc_articles(xml: bytes) -> dict[str, Work | None]:
    root = fromstring(xml)
    errors = [_text(entry) for entry in root if entry.tag.lower() == "error"]
    if root.tag != "pmc-articleset" or not all("not available" in error for error in errors):
        raise ValueError("not a set of articles")
    works = [_pmc(article) for article in root.findall("article")]
    return {str(work.pmcid): work for work in works}


def _pubmed(entry: Element) -> Work:
    # Paths are spelled out: the reference list holds other papers' identifiers.
    record = _one(entry, "MedlineCitation", "BookDocument")
    article = record.find("Article")
    article = record if article is None else article
    ids = {i.get("IdType"): _text(i) for i in entry.findall("*/ArticleIdList/ArticleId")}
    abstract = [
        ": ".join(filter(None, [part.get("Label"), _text(part)]))
        for part in article.findall("Abstract/AbstractText")
    ]
    kinds = _texts(article, "PublicationTypeList/PublicationType")
    retraction = record.find("CommentsCorrectionsList/*[@RefType='RetractionIn']")
    names = ("Journal/Title", "Journal/ISOAbbreviation", "Book/BookTitle", "VernacularTitle")
    return Work(
        title=_text(_one(article, "ArticleTitle", "Book/BookTitle")),
        text="\n".join(abstract),
        other_names=" ".join(_texts(article, *names, "AuthorList/Author/CollectiveName")),
        authors=tuple(_texts(article, "AuthorList/Author/LastName")),
        year=_year(_texts(article, "Journal/JournalIssue/PubDate", "Book/PubDate")),
        retracted="Retracted Publication" in kinds or retraction is not None,
        pmid=_text(_one(record, "PMID")),
        pmcid=ids.get("pmc"),
        doi=ids.get("doi") or _text(article.find("ELocationID[@EIdType='doi']")) or None,
    )


def _pmc(article: Element) -> Work:
    meta = _one(article, "front/article-meta")
    ids = {i.get("pub-id-type"): _text(i) for i in meta.findall("article-id")}
    # Tables and figures may be kept after the body, in a group of their own.
    sections = [*article.findall("body/*"), *article.findall("floats-group/*")]
    return Work(
        title=_text(_one(meta, "title-group/article-title")),
        text="\n".join(_lines(meta.findall("abstract"))),
        full_text="\n".join(filter(None, _lines(sections))),
        other_names=" ".join(_texts(article, "front/journal-meta//journal-title")),
        authors=tuple(_texts(meta, "contrib-group/contrib/name/surname")),
        year=_year(_texts(meta, "pub-date/year")),
        pmid=ids.get("pmid"),
        pmcid="PMC" + (ids.get("pmcid") or ids["pmc"]).removeprefix("PMC"),
        doi=ids.get("doi"),
    )


def _lines(elements: Iterable[Element]) -> Iterable[str]:
    for element in elements:
        if element.tag == "tr":
            yield " | ".join(_text(cell) for cell in element)
        elif element.tag in ("p", "title") and element.find(".//tr") is None:
            yield _text(element)
        else:
            yield from filter(None, [" ".join((element.text or "").split())])
            yield from _lines(element)
            yield from filter(None, [" ".join((element.tail or "").split())])


def _one(parent: Element, *paths: str) -> Element:
    return [element for path in paths for element in parent.findall(path)][0]  # noqa: RUF015


def _text(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def _texts(parent: Element, *paths: str) -> list[str]:
    return [_text(element) for path in paths for element in parent.findall(path)]


def _year(dates: list[str]) -> int | None:
    year = re.search(r"\d{4}", " ".join(dates))
    return int(year[0]) if year else None
