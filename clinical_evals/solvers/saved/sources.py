"""Reading the source columns of a saved answer: what it cites, and what was only retrieved."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from clinical_evals.answers.answer import read_answer
from clinical_evals.answers.markers import inline_citations
from clinical_evals.answers.source_fields import has_words_beside_identifiers
from clinical_evals.answers.source_lists import listed_sources, numbered_entries
from clinical_evals.files.tables import Row, plain_id
from clinical_evals.files.text import json_nodes, parse_literal
from clinical_evals.records import Record
from clinical_evals.sources.identifiers import group_by_work, has_identifier, mentions
from clinical_evals.sources.same_work import WorkList, same_work
from clinical_evals.sources.source import ListedSource, is_gap

CITED = ("sources", "citations", "references", "source_documents", "source_nodes")
_PASSAGES = ("retrieved_contexts", "contexts")  # ragas's
RETRIEVED = ("search_results", "retrieved", *_PASSAGES)
_RAGFLOW = re.compile(r"""["'](?:chunks|document_name|docnm_kwd)["']:""")
_COUNT_OR_FLAG = re.compile(r"\d{1,3}|true|false|yes|no", re.IGNORECASE)
_SOURCE_LIKE = re.compile(
    "source|cit(?:at|ed)|refs|reference|biblio|footnote|annotation|paper|article|studies"
    "|context|doc(?!tor)|evidence|passage|chunk|snippet|url|link|pmid|doi"
)
# A rubric, the ideal answer, the conversation or a link to it may stand beside the answer.
_NOT_SOURCES = re.compile(
    r"(?:^|_)(?:expected|gold|golden|ideal|ground_truth|rubric|criteria|criterion|must|question"
    r"|follow_?up|history|messages|thought|intent|feedback|disclaimer|self)s?(?:_|$)"
    r"|(?:trace|run|chat|conversation|session|thread|share)_(?:url|link)"
    r"|^reference_(?:con|out|ans)|^note|base_url|window|tokens"
)
_LIST_OR_PMID = re.compile(r"\[(?!\d{1,6},)[^\]]|\{[^}]|\d{7,8}\b")
_NAMES_A_WORK = re.compile(r"""["']title["']:|\.(?:pdf|docx?)\b|\bet al\b|\b(?:19|20)\d\d[;)]""")


class RowSources(Record):
    """The sources that came with one answer."""

    numbered: tuple[ListedSource, ...] = ()
    """The list that its markers point to."""
    only_if_marked: bool = False
    """Whether that list is of what was retrieved, so that being in it is no citation."""
    retrieved: tuple[ListedSource, ...] = ()
    """What else was retrieved. No marker points to these."""


def source_cells(cells: Mapping[str, Any]) -> dict[str, Any]:
    """The cells that list sources, starting with the one whose order gives the numbers.

    A column such as `citations` may only count them, or say yes or no.
    """
    # In other tools' files, `reference` is the ideal answer.
    ragflows = ["reference"] if _RAGFLOW.search(str(cells.get("reference"))) else []
    return {
        name: cells[name]
        for name in (*ragflows, *CITED, *RETRIEVED)
        if name in cells
        and (name == "sources" or not _COUNT_OR_FLAG.fullmatch(plain_id(cells[name])))
    }


def may_hold_sources(column: str, cell: object, markers_dangle: bool = False) -> bool:
    """Whether two of these suggest sources: its name, a list or object, a work that it names."""
    start = str(cell)[:2000]
    may_be_marked = markers_dangle and start.startswith("[{")
    # An ideal answer, which ragas calls `reference`, may mention a work in passing.
    is_named = column != "reference" and _NAMES_A_WORK.search(start)
    names_a_work = inline_citations(start) or is_named or may_be_marked
    signs = _SOURCE_LIKE.search(column), _LIST_OR_PMID.match(start), names_a_work
    return sum(map(bool, signs)) >= 2 and not _NOT_SOURCES.search(column)


def read_sources(row: Row, answer: str, first_marker: int) -> tuple[RowSources, list[str]]:
    """Parse a row's `source_cells`. The first list gives the numbers, and others add to it.

    Also returns a remark on each list that added sources.
    """
    lists = {name: _parse_list(row, name, answer, first_marker) for name in row.cells}
    results = [_as_search_result(source) for source in lists.pop("search_results", [])]
    found = [listed for name in RETRIEVED if (listed := lists.pop(name, None))]
    cited, remarks = list[ListedSource](), []
    for name, listed in lists.items():
        described, others = _add_details(cited, listed)
        if cited and others:
            remarks.append(f"{name} has further sources, numbered after the first list's")
        cited = described + others if cited else listed
    numbered, others = _add_details(cited, results) if cited else (results, [])
    # Markers point to what was found, unless they point to a reference list in the answer's text.
    if found and not numbered and not any(s.markers for s in read_answer(answer).sources):
        numbered = found.pop(0)
    return RowSources(
        numbered=tuple(numbered),
        # Perplexity gives all its results under both names.
        only_if_marked=not cited or (not others and len(cited) == len(results)),
        retrieved=(*others, *(source for listed in found for source in listed)),
    ), remarks


def _parse_list(row: Row, name: str, answer: str, first_marker: int) -> list[ListedSource]:
    place, cell = f"{row.place}, {name}", row.cells[name]
    if name in _PASSAGES:
        cell = [_as_passage(entry) for _, entry in numbered_entries(place, cell)]
    elif name in CITED and isinstance(entries := parse_literal(cell), list):
        cell = list(_with_documents(entries, row, answer))
    return listed_sources(place, cell, first_marker, answer)


def _with_documents(entries: list[Any], row: Row, answer: str) -> Iterator[object]:
    """Each citation, with the retrieved document whose id, such as "doc-7", it is or holds."""
    lists = [parse_literal(row.cells.get(name)) for name in RETRIEVED]
    documents = {str(d["id"]): d for _, d in json_nodes(lists) if isinstance(d, dict) and "id" in d}
    for entry in entries:
        match entry:  # Cohere's text is the answer's own, and so no evidence
            case {"start": int(a), "end": int(b), "text": text, **rest} if text == answer[a:b]:
                entry = rest
        ids = [id for _, id in json_nodes(entry) if isinstance(id, str) and id in documents]
        if ids and not (ids[0].isdecimal() or has_identifier(ids[0])):
            entry = documents[ids[0]] | (entry if isinstance(entry, dict) else {})
        yield entry


def _as_passage(entry: object) -> object:
    """Read words as a passage, not as a reference. It is of the work that it names, if only one."""
    if not isinstance(entry, str) or not has_words_beside_identifiers(entry):
        return entry
    works = group_by_work([mention.ids for mention in mentions(entry)])
    return ListedSource(text=entry, **(works[0] if len(works) == 1 else {}))


def _as_search_result(source: ListedSource) -> ListedSource:
    """A search engine's title for a page is not a claim by the answer."""
    if source.url and not source.reference:
        return source.model_copy(update={"title": None, "link_title": source.title})
    return source


def _add_details(
    sources: list[ListedSource], more: list[ListedSource]
) -> tuple[list[ListedSource], list[ListedSource]]:
    """The sources with missing fields filled in from `more`, and the other works in `more`."""
    works, described, others = WorkList(sources), list(sources), []
    for position, source in enumerate(more):
        # A work can be listed once for each of its passages, so its own position comes first.
        is_in_step = position < len(sources) and same_work(sources[position], source)
        if (place := position if is_in_step else works.find(source)) is not None:
            own = described[place].model_dump(exclude_none=True)
            described[place] = source.model_copy(update=own)
        elif not is_gap(source):
            others.append(source)
    return described, others
