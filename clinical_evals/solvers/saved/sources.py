"""Merging the source columns of a row of saved answers into one numbered list."""

import re
from collections.abc import Mapping
from typing import Any

from clinical_evals.answers.answer import read_answer
from clinical_evals.answers.source_lists import listed_sources
from clinical_evals.files.tables import Row, plain_id
from clinical_evals.sources.identifiers import identifier_keys, ids_in_url
from clinical_evals.sources.source import ListedSource, is_gap

_SEARCHED = "search_results"
_COLUMNS = ("sources", "citations", "references", "source_documents", "source_nodes", _SEARCHED)
_RAGFLOW = re.compile(r"""["'](?:chunks|document_name|docnm_kwd)["']:""")
_COUNT_OR_FLAG = re.compile(r"\d{1,3}|true|false|yes|no", re.IGNORECASE)


def source_cells(cells: Mapping[str, Any]) -> dict[str, Any]:
    """The cells that list sources, starting with the one whose order gives the numbers.

    A column such as `citations` may only count them, or say yes or no.
    """
    # In other tools' files, `reference` is the ideal answer.
    names = ["reference", *_COLUMNS] if _RAGFLOW.search(str(cells.get("reference"))) else _COLUMNS
    return {
        name: cells[name]
        for name in names
        if name in cells
        and (name == "sources" or not _COUNT_OR_FLAG.fullmatch(plain_id(cells[name])))
    }


def merged_sources(
    row: Row, answer: str, first_marker: int
) -> tuple[list[ListedSource], list[str]]:
    """The sources, and notes for the user. The first list gives the numbers; others add to it."""
    lists = {
        name: listed_sources(f"{row.place}, {name}", cell, first_marker)
        for name, cell in row.cells.items()
    }
    results = [_as_search_result(source) for source in lists.pop(_SEARCHED, [])]
    sources, notes = list[ListedSource](), []
    for name, listed in lists.items():
        described, others = _with_details(sources, listed)
        if sources and others:
            notes.append(f"{name} has further sources, which were numbered after the first list's")
        sources = described + others if sources else listed
    # Perplexity gives all its results under both names.
    described, others = _with_details(sources, results)
    only_results = bool(results) and (not sources or (not others and len(sources) == len(results)))
    if only_results and not _cites_anything(answer):
        notes.append("the answer marks no search result, so none counts as cited")
        return [], notes
    return described or results, notes


def _as_search_result(source: ListedSource) -> ListedSource:
    """A search engine's title for a page is not a claim by the answer."""
    if source.url and not source.reference:
        return source.model_copy(update={"title": None, "link_title": source.title})
    return source


def _with_details(
    sources: list[ListedSource], more: list[ListedSource]
) -> tuple[list[ListedSource], list[ListedSource]]:
    """The sources with missing fields filled in from `more`, and the other works in `more`."""
    described, others = list(sources), []
    places: dict[str, list[int]] = {}
    for place, source in enumerate(sources):
        for key in _keys(source):
            places.setdefault(key, []).append(place)
    for position, source in enumerate(more):
        same = next((places[key] for key in _keys(source) if key in places), [])
        if same:
            place = position if position in same else same[0]
            own = described[place].model_dump(exclude_none=True)
            described[place] = source.model_copy(update=own)
        elif not is_gap(source):
            others.append(source)
    return described, others


def _keys(source: ListedSource) -> list[str]:
    ids = identifier_keys(source.identifiers() | ids_in_url(source.url))
    return [name.lower() for name in [*ids, source.title or source.reference] if name]


def _cites_anything(text: str) -> bool:
    answer = read_answer(text)
    return bool(answer.sources or answer.dangling)
