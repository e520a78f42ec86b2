"""Parsing one source from a link, an identifier, a reference, a document or a table's row."""

import numbers
import re
from collections.abc import Mapping
from typing import Any

from clinical_evals.answers.entries import parse_citation
from clinical_evals.files.grids import Hyperlink
from clinical_evals.files.tables import Row, column_name, is_missing, plain_id
from clinical_evals.problems import InputError
from clinical_evals.sources.identifiers import has_identifier, mask_identifiers, mentions
from clinical_evals.sources.source import IDENTIFIERS, ListedSource, Source

# As in "No sources given.", "(none)" or a lone dash.
_SAYS_NONE = re.compile(
    r"\W*+(?:(?:none|not?|n/a|false)(?: (?:sources?|citations?|references?|links?|was|were|given"
    r"|provided|cited|listed|shown|found|available|applicable))*+\W*+)?",
    re.IGNORECASE,
)

_ALIASES = {
    "title": ("title", "document_title", "doc_title", "paper_title", "title_of_this_paper"),
    "text": (
        *("page_content", "text", "abstract", "snippet", "snippets", "content", "passage"),
        *("excerpt", "quote", "cited_text", "chunk", "highlights", "summary", "description"),
        *("chunk_text", "content_with_weight"),
    ),
    "pmid": ("pmid", "pubmed_id", "pub_med_id"),
    "pmcid": ("pmcid", "pmc_id"),
    "doi": ("doi",),
    "nct": ("nct", "nct_id"),
    "url": ("url", "link", "uri", "href", "source_url"),
}
# These hold a reference, an address or a file's name.
_ORIGINS = (
    *("reference", "citation", "source", "identifier"),
    *("name", "file_name", "filename", "file_path", "filepath", "document_name", "docnm_kwd"),
)
# Where LangChain, LlamaIndex, vector stores and the providers keep the rest of a document.
_NESTED = (
    *("kwargs", "node", "document", "text_resource", "metadata", "meta"),
    *("url_citation", "source", "web", "payload", "document_metadata"),
    *("content", "location", "s3location", "web_location"),  # Bedrock
)
_ATTRIBUTES = {*_NESTED, *_ORIGINS, *(name for names in _ALIASES.values() for name in names)}
_MAX_DEPTH = 3  # a LlamaIndex result, its node, the node's metadata
_GROUPED_PMID = re.compile(r"\d{1,2}([\s,.'’])\d{3}\1\d{3}")  # as a spreadsheet shows a number
_WITHOUT_SCHEME = re.compile(r"www\.\S++|(?:[a-z\d-]++\.)++[a-z]{2,6}/\S*+")


def parse_source(place: str, entry: object) -> ListedSource:
    """The source in one entry of a list. `place` is for error messages."""
    if isinstance(entry, Source):
        return ListedSource.model_validate(entry.model_dump(include=set(ListedSource.model_fields)))
    try:
        fields = _fields_of(entry)
    except ValueError as error:
        raise InputError(f"{place}: {error}.") from None
    if fields and "reference" not in fields:
        fields = dict(Row(place, fields).parse(Source))  # which checks the identifiers
    return Row(place, fields).parse(ListedSource)


def source_in(row: Row) -> Source:
    """The source in a row of a user's file, which may have other columns too."""
    aliases = {"text": "abstract", "nct": "nct_id", "url": "link"}
    cells: dict[str, Any] = {
        name: row.cells.get(name) or row.cells.get(aliases.get(name, name))
        for name in Source.model_fields
    }
    # The link behind a title is the address of a source that has no other.
    linked = cells["url" if any(cells[kind] for kind in IDENTIFIERS) else "title"]
    if isinstance(linked, Hyperlink):
        cells["url"] = linked.address
    return Row(row.place, cells).parse(Source)


def has_words_beside_identifiers(text: str) -> bool:
    has_label = any(m.label and not m.label.isdecimal() for m in mentions(text))
    return has_label or bool(re.search(r"\w", mask_identifiers(text)))


def _fields_of(entry: Any) -> dict[str, Any]:
    """The fields of one entry, or {} if it is empty. A written reference is kept as `reference`."""
    if isinstance(entry, list | tuple) and len(entry) == 2 and _is_score(entry[1]):
        entry = entry[0]  # LangChain's (document, score)
    if is_missing(entry) or (isinstance(entry, str) and _SAYS_NONE.fullmatch(entry)):
        return {}
    if isinstance(entry, str | numbers.Real):
        return _from_text(plain_id(entry))
    named = _named_values(entry)
    fields = {
        field: "\n".join(map(str, value)) if field == "text" and isinstance(value, list) else value
        for field, names in _ALIASES.items()
        if (value := next((named[name] for name in names if name in named), None))
    }
    if "uid" in named and "published" in named:  # LangChain's PubMed retriever
        fields.setdefault("pmid", named["uid"])
    origins = [text for name in _ORIGINS if isinstance(text := named.get(name), str)]
    if not fields.keys() - {"title", "text"}:
        fields = _from_origin(origins, str(named.get("id")), titled="title" in fields) | fields
    if not fields and (named or not isinstance(entry, Mapping)):
        raise ValueError(
            f"{entry!r:.60} is not a source. Give a link, an identifier, a reference, or an "
            f"object with one of {', '.join(_ALIASES)}"
        )
    return fields


def _is_score(value: object) -> bool:
    """Whether this is a retriever's score, and not the PMID in ("A trial", 12345678)."""
    return isinstance(value, numbers.Real) and not re.fullmatch(r"\d{4,}", str(value))


def _from_origin(origins: list[str], id: str, titled: bool) -> dict[str, Any]:
    """Fields for a document with no identifier field, from its `source`, file name or `id`."""
    for text in [*origins, id]:
        if has_identifier(text) or _WITHOUT_SCHEME.fullmatch(text):
            return _from_text(text)
    names = [text for text in origins if re.search(r"[^\W\d]", text)]
    return _from_text(names[0]) if names and not titled else {}


def _from_text(text: str) -> dict[str, Any]:
    """The fields of a link, an identifier or a written reference."""
    if re.fullmatch(r"\d{1,3}", text):
        raise ValueError(f"{text} could be a marker or a count. If it is a PMID, write PMID {text}")
    if text.lower() in ("yes", "true"):
        raise ValueError(f"{text} is not a source. List the sources, or rename the column")
    if text.isdecimal() or _GROUPED_PMID.fullmatch(text):
        return {"pmid": re.sub(r"\D", "", text)}
    if _WITHOUT_SCHEME.fullmatch(text):
        text = f"https://{text}"
    found = [mention.ids for mention in mentions(text)]
    if len(found) == 1 and not has_words_beside_identifiers(text):
        return found[0]
    cited = parse_citation(text)
    return cited.identifiers() | {"reference": " ".join(text.split()), "title": cited.title}


def _named_values(entry: Any, depth: int = 1) -> dict[str, Any]:
    """The values of a mapping or an object, with those of its nested parts."""
    if isinstance(entry, Mapping):
        values = {column_name(name): value for name, value in entry.items()}
    else:
        values = {name: getattr(entry, name, None) for name in _ATTRIBUTES}
    named = {k: v for k, v in values.items() if not is_missing(v) and not callable(v)}
    for name in _NESTED if depth < _MAX_DEPTH else ():
        if name in named:
            named = _named_values(named[name], depth + 1) | named
    return named
