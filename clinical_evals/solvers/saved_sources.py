"""The one numbered list of sources in a row of saved answers, whichever columns hold it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clinical_evals.answers.answer import read_answer
from clinical_evals.answers.identifiers import in_url, mentions
from clinical_evals.answers.source import Listed, is_gap, listed_sources
from clinical_evals.files.tables import Row, plain_id

_CITED = ("sources", "citations", "references", "source_documents", "source_nodes")
_SEARCHED = "search_results"
_SOURCE_LIKE = re.compile(
    "source|cit(?:at|ed)|refs|reference|biblio|footnote|annotation|paper|article|studies"
    "|context|doc|evidence|passage|chunk|url|link|pmid|doi"
)
_LIST_OR_PMID = re.compile(r"\[[^\]]|\{[^}]|\d{7,8}\b")


class RowSources(NamedTuple):
    sources: list[Listed]
    notes: list[str]
    """What was not taken as it stands."""


def source_columns(row: Row) -> list[str]:
    """Those that list sources. A `citations` column may only count them, or say yes or no."""
    return [
        name
        for name in (*_CITED, _SEARCHED)
        if name == "sources"
        or not re.fullmatch(r"\d{1,3}|true|false|yes|no", plain_id(row.cells.get(name)).lower())
    ]


def sources_in(row: Row, answer: str) -> RowSources:
    """The first list gives the numbers, and the others add to it."""
    lists = {
        name: listed_sources(f"{row.place}, {name}", cell)
        for name in source_columns(row)
        if (cell := row.cells.get(name))
    }
    results = [_as_result(source) for source in lists.pop(_SEARCHED, [])]
    sources, notes = list[Listed](), list(_unread_columns(row))
    for name, listed in lists.items():
        described, others = _described(sources, listed)
        if sources and others:
            notes.append(f"{name} has further sources, which were numbered after the first list's")
        sources = described + others if sources else listed
    # Perplexity gives all its results under both names.
    described, others = _described(sources, results)
    only_results = bool(results) and (not sources or (not others and len(sources) == len(results)))
    if only_results and not _cites_anything(answer):
        return RowSources(
            [], [*notes, "the answer marks no search result, so none counts as cited"]
        )
    return RowSources(described or results, notes)


def _as_result(source: Listed) -> Listed:
    if source.url and not source.reference:
        return source.model_copy(update={"title": None, "link_title": source.title})
    return source


def _described(sources: list[Listed], more: list[Listed]) -> tuple[list[Listed], list[Listed]]:
    """The sources with what `more` says of them, and those in `more` that are other works."""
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


def _keys(source: Listed) -> list[str]:
    ids = source.identifiers() | (in_url(source.url) if source.url else {})
    names = [f"{kind} {value}" for kind, value in ids.items()]
    return [name.lower().rstrip("/") for name in [*names, source.title or source.reference] if name]


def _cites_anything(text: str) -> bool:
    answer = read_answer(text)
    return bool(answer.sources or answer.dangling)


def _unread_columns(row: Row) -> Iterator[str]:
    for name, cell in row.cells.items():
        if name not in (*_CITED, _SEARCHED) and _may_hold_sources(name, str(cell)[:2000]):
            yield f"{name} is not read. If it holds the sources, rename it to sources"


def _may_hold_sources(column: str, start: str) -> bool:
    """Any two of these suggest it: the column's name, a list or an object, and an identifier."""
    is_named, is_list = _SOURCE_LIKE.search(column), _LIST_OR_PMID.match(start)
    return bool(is_named and is_list) or bool((is_named or is_list) and any(mentions(start)))
