"""Reading an endpoint's reply as a saved answer's row, or by the user's JSONPaths."""

from collections.abc import Iterator, Mapping
from typing import Any

from jsonpath_ng import Child, DatumInContext, Fields, JSONPath

from clinical_evals.files.tables import Row, column_name
from clinical_evals.files.text import Place, json_nodes, parse_literal
from clinical_evals.problems import InputError, join_truncated
from clinical_evals.solvers.saved import FirstMarker, SavedAnswers, collect_answers
from clinical_evals.solvers.saved.replies import CUT_OFF, STOP_FIELDS, read_reply
from clinical_evals.solvers.saved.rows import (
    ANSWER_COLUMNS,
    ERROR_FIELDS,
    USAGE_COLUMNS,
    SavedAnswer,
    answers_in,
    error_in,
)
from clinical_evals.solvers.saved.sources import CITED, RETRIEVED, may_hold_sources, source_cells

_ANSWERS = (*ANSWER_COLUMNS, "outputs")
# A system does not get to say, for one, which sources were expected of it.
_ROW_FIELDS = (*_ANSWERS, *STOP_FIELDS, *ERROR_FIELDS)
_PROVIDERS_FIELDS = ("candidates", "content", "output", "tools", "annotations", "citations")
_REPLACED = {"answer": (*_ANSWERS, *USAGE_COLUMNS), "sources": CITED, "retrieved": RETRIEVED}

Paths = Mapping[str, JSONPath]
"""The user's JSONPaths, by the name of their option."""


def read_body(
    system: str, id: str, body: object, paths: Paths, first_marker: FirstMarker, is_first: bool
) -> SavedAnswers:
    """Read the reply to a question, or refuse one that would be misread and show its fields."""
    place = f"The reply of {system} to question {id}"
    try:
        saved = _answer_in(Row(place, _row_cells(body, paths) | {"question_id": id}), is_first)
        saved = saved.model_copy(update={"source_cells": _source_lists(saved, body, paths)})
        answers = collect_answers(system, [saved], first_marker)
    except InputError as refusal:
        raise InputError(
            f"{refusal.message} The reply's fields are {join_truncated(_leaves(body), 40)}. Choose "
            "from them with JSONPaths, as in -S 'answer=$.data.text' -S 'sources=$.hits[*].url'."
        ) from None
    notes = {note.kind: note for note in answers.notes()}
    if "first_marker" in notes:
        raise InputError(f"{system}: {notes['first_marker']}")
    dangles, lists = "dangling_markers" in notes, saved.source_cells.keys()
    cites = lists & CITED or any(getattr(block, "citations", 0) for block in saved.blocks)
    # A path may rightly miss in a later reply, unless its markers say otherwise.
    misses = (is_first or dangles) and any(_misses(path, body) for path in paths.values())
    lacks_retrieved = is_first and lists.isdisjoint(RETRIEVED)
    unread = [
        _write_path(at)
        for at, value in _unread_values(body, paths, saved)
        if misses or not cites or (lacks_retrieved and isinstance(value, list))
        if any(may_hold_sources(column_name(name), value, dangles) for name in (at[-1], at))
    ]
    if unread and saved.answer and str(paths.get("sources")) != "none":
        raise InputError(
            f"{place} seems to have sources that are not read, in {join_truncated(unread)}. Give "
            "the JSONPath of those that it cites with -S sources=, and of those that it only found "
            "with -S retrieved=. Either may be none."
        )
    return answers


def _row_cells(body: Any, paths: Paths) -> dict[str, Any]:
    """The reply's answer and the fields around it, as a row."""
    found = {name: path.find(body) for name, path in paths.items()}
    left_out = {column_name(key) for each in found.values() for m in each for key in _keys_of(m)}
    left_out.update(column for name in found for column in _REPLACED[name])
    answer, *further = found.get("answer") or [DatumInContext(body)]
    holders = _objects_around(answer)
    # Of two fields with one name, the inner one counts.
    named = {column_name(k): v for holder in holders for k, v in holder.items()}
    named = {name: value for name, value in named.items() if name not in left_out}
    cells = {name: named[name] for name in _ROW_FIELDS if name in named} | source_cells(named)
    cells |= {n: named[n] for n in USAGE_COLUMNS if isinstance(named.get(n), str | int | float)}
    if "answer" in paths or not isinstance(body, dict):
        if not further and found.get("answer") != []:  # the path matches neither many nor none
            cells["answer"] = answer.value
    elif not any(isinstance(cells.get(n), str | dict) for n in ANSWER_COLUMNS) and read_reply(body):
        cells = {"answer": body}
    # A provider's reply around the text says whether it is whole, and what it cites.
    for holder in reversed(holders):
        if (reply := read_reply(holder)) and reply.stopped and CUT_OFF.search(str(reply.failure)):
            return {"answer": holder}
        if reply and reply.answer and reply.answer == answer.value and len(paths) == 1:
            cells["answer"] = holder
    return cells


def _answer_in(row: Row, is_first: bool) -> SavedAnswer:
    """The answer in a reply's row. After the first reply, a null one is merely empty."""
    if error := error_in(row):
        raise InputError(f"{row.place} is an error: {error!r:.200}.")
    given = [row.cells[name] for name in _ANSWERS if name in row.cells]
    if not given or (is_first and all(cell is None for cell in given)):
        raise InputError(f"{row.place} has no answer, or several, where one was expected.")
    (saved,) = answers_in(row)
    if saved.failure and not saved.stopped:
        raise InputError(f"{row.place} is an error: {saved.failure}.")
    if is_first and isinstance(parse_literal(saved.answer), dict):
        raise InputError(f"{row.place} has JSON inside its answer's text. Have it send plain text.")
    return saved.model_copy(update={"columns": {}, "expected_sources": ()})


def _source_lists(saved: SavedAnswer, body: object, paths: Paths) -> dict[str, Any]:
    """The lists of sources that the paths lead to, and the reply's own that no path replaces."""
    replaced = {column for name in paths for column in _REPLACED[name]}
    own = {name: cell for name, cell in saved.source_cells.items() if name not in replaced}
    return source_cells(own | {name: _list_at(path, body) or None for name, path in paths.items()})


def _unread_values(body: Any, paths: Paths, saved: SavedAnswer) -> Iterator[tuple[Place, Any]]:
    """Each value that was not read. A list is one value, unless the answer stands in it."""
    route = next((at for at, value in json_nodes(body) if value and value == saved.answer), ())
    taken = {_keys_of(match) for path in paths.values() for match in path.find(body)}
    read = {*saved.source_cells, *(_PROVIDERS_FIELDS if saved.blocks else ())}
    read -= paths.keys()  # a path's list is not the reply's field of that name
    for place, value in json_nodes(body):
        keys = tuple(key for key in place if isinstance(key, str))
        entries = (place[:n] for n, key in enumerate(place, 1) if isinstance(key, int))
        is_beside = place != route[: len(place)] and all(at == route[: len(at)] for at in entries)
        if is_beside and value and not isinstance(value, dict):
            is_taken = any(keys[: len(other)] == other[: len(keys)] for other in taken)
            if not is_taken and read.isdisjoint(map(column_name, keys)):
                yield place, value


def _objects_around(match: DatumInContext | None) -> list[dict[str, Any]]:
    """The objects that hold a match, outermost first."""
    if match is None:
        return []
    return _objects_around(match.context) + ([match.value] if isinstance(match.value, dict) else [])


def _misses(path: JSONPath, body: object) -> bool:
    """Whether a path asks for a field that is not there. An empty list or filter is no miss."""
    if str(path) == "none" or path.find(body):
        return False
    if not isinstance(path, Child):
        return True
    return isinstance(path.right, Fields) if path.left.find(body) else _misses(path.left, body)


def _list_at(path: JSONPath, body: object) -> object:
    """The sources at a path. With `hits[*].url`, a hit that has no url shifts no marker."""
    values = [match.value for match in path.find(body)]
    if isinstance(path, Child) and isinstance(path.right, Fields):
        in_each = map(path.right.find, path.left.find(body))
        values = [value for each in in_each for value in [m.value for m in each] or [None]]
    return values[0] if len(values) == 1 else values


def _keys_of(match: DatumInContext) -> tuple[str, ...]:
    """The names that lead to what a path matched, without any positions in lists."""
    return (*_keys_of(match.context), *getattr(match.path, "fields", ())) if match.context else ()


def _leaves(body: object) -> Iterator[str]:
    """The path of each value in a reply. Of a list, only the first entry is shown."""
    for place, value in json_nodes(body):
        is_leaf = not (value and isinstance(value, dict | list))
        if is_leaf and not any(key for key in place if isinstance(key, int)):
            yield _write_path(place)


def _write_path(place: Place) -> str:
    return "$" + "".join(f".{key}" if str(key).isidentifier() else f"[{key!r}]" for key in place)
