"""Reading PubMed's and PMC's XML."""

import html
import itertools
import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from clinical_evals.lookup.work import Work
from clinical_evals.sources.markup import element_text

# Elements that get their own lines, even when nested in a paragraph.
_BLOCKS = ("table-wrap", "fig", "list", "boxed-text", "supplementary-material")
_NOT_TEXT = ("object-id", "tex-math")
_MAY_BE_A_SURROGATE = re.compile(r"&#(?:x[dD][\da-fA-F]{3}|5[5-7]\d{3});")


def pubmed_articles(xml: bytes) -> dict[str, Work | None]:
    """The records in PubMed's reply, by PMID. Raises ValueError if it is an error."""
    root = _parse(xml)
    if root.tag != "PubmedArticleSet" or root.find("ERROR") is not None:
        raise ValueError("not a set of articles")
    works = [_pubmed(entry) for entry in root if entry.tag.endswith("Article")]
    return {str(work.pmid): work for work in works}


def pmc_articles(xml: bytes) -> dict[str, Work | None]:
    """The articles in PMC's reply, by PMCID. Raises ValueError if it is an error."""
    root = _parse(xml)
    errors = [element_text(entry) for entry in root if entry.tag.lower() == "error"]
    if root.tag != "pmc-articleset" or not all("not available" in error for error in errors):
        raise ValueError("not a set of articles")
    works = [_pmc(article) for article in root.findall("article")]
    return {str(work.pmcid): work for work in works}


def _parse(xml: bytes) -> Element:
    """Parse with lone surrogates replaced: they are invalid XML, and would fail a whole batch."""
    text = _MAY_BE_A_SURROGATE.sub(lambda ref: html.unescape(ref[0]), xml.decode(errors="replace"))
    root: Element = fromstring(text)
    return root


def _pubmed(entry: Element) -> Work:
    # Paths are spelled out: the reference list holds other papers' identifiers.
    record = _one(entry, "MedlineCitation", "BookDocument")
    article = record.find("Article")
    article = record if article is None else article
    ids = {i.get("IdType"): element_text(i) for i in entry.findall("*/ArticleIdList/ArticleId")}
    abstract = [
        ": ".join(filter(None, [part.get("Label"), element_text(part)]))
        for part in article.findall("Abstract/AbstractText")
    ]
    kinds = _texts(article, "PublicationTypeList/PublicationType")
    retraction = record.find("CommentsCorrectionsList/*[@RefType='RetractionIn']")
    names = ["Journal/Title", "Journal/ISOAbbreviation", "Book/BookTitle", "VernacularTitle"]
    names += ["AuthorList/Author/CollectiveName", "DataBankList//AccessionNumber"]
    names += ["ArticleIdList/ArticleId[@IdType='bookaccession']"]
    return Work(
        title=element_text(_one(article, "ArticleTitle", "Book/BookTitle")),
        text="\n".join(abstract),
        other_names=" ".join(_texts(article, *names)),
        authors=tuple(_texts(article, "AuthorList/Author/LastName")),
        year=_year(_texts(article, "Journal/JournalIssue/PubDate", "Book/PubDate")),
        retracted="Retracted Publication" in kinds or retraction is not None,
        pmid=element_text(_one(record, "PMID")),
        pmcid=ids.get("pmc"),
        doi=ids.get("doi") or element_text(article.find("ELocationID[@EIdType='doi']")) or None,
    )


def _pmc(article: Element) -> Work:
    meta = _one(article, "front/article-meta")
    ids = {i.get("pub-id-type"): element_text(i) for i in meta.findall("article-id")}
    _repeat_row_labels(article)
    # Tables and figures may be kept after the body, in a group of their own.
    sections = [*article.findall("body/*"), *article.findall("floats-group/*")]
    return Work(
        title=element_text(_one(meta, "title-group/article-title")),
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


def _one(parent: Element, *paths: str) -> Element:
    return [element for path in paths for element in parent.findall(path)][0]  # noqa: RUF015


def _texts(parent: Element, *paths: str) -> list[str]:
    return [element_text(element) for path in paths for element in parent.findall(path)]


def _year(dates: list[str]) -> int | None:
    year = re.search(r"\d{4}", " ".join(dates))
    return int(year[0]) if year else None
