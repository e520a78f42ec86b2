"""Reading an endpoint's reply as a saved answer's row, or by the user's JSONPaths."""

from collections.abc import Iterator, Mapping
from typing import Any

from jsonpath_ng import Child, DatumInContext, Fields, JSONPath

from clinical_evals.files.tables import Row, column_name
from clinical_evals.files.text import Place, json_nodes, parse_literal
from clinical_evals.problems import InputError, join_truncated
from clinical_evals.solvers.saved import FirstMarker, SavedAnswers, collect_answers
from clinical_evals.solvers.saved.replies import STOP_FIELDS, read_reply
from clinical_evals.solvers.saved.rows import (
    ANSWER_COLUMNS,
    USAGE_COLUMNS,
    SavedAnswer,
    answers_in,
    error_in,
)
from clinical_evals.solvers.saved.sources import CITED, RETRIEVED, may_hold_sources, source_cells

# A system does not get to say, for one, which sources were expected of it.
_ANSWERS = (*ANSWER_COLUMNS, "outputs")
_ROWS_FIELDS = (*_ANSWERS, *USAGE_COLUMNS, *STOP_FIELDS, "error", "status", "status_code")
_PROVIDERS_FIELDS = ("choices", "candidates", "content", "output", "tools")
_REPLACED = {"answer": (*_ANSWERS, *USAGE_COLUMNS), "sources": CITED, "retrieved": RETRIEVED}

Paths = Mapping[str, JSONPath]
"""The user's JSONPaths, by the name of their option."""


def read_body(
    system: str, id: str, body: object, paths: Paths, first_marker: FirstMarker, is_first: bool
) -> SavedAnswers:
    """Read the reply to a question, or refuse one that would be misread and show its fields."""
    place = f"The reply of {system} to question {id}"
    cells, others = _cells(body, paths)
    try:
        saved = _answer_in(Row(place, cells | {"question_id": id}), is_first)
        answers = collect_answers(system, [saved], first_marker)
    except InputError as refusal:
        raise InputError(
            f"{refusal.message} The reply's fields are {join_truncated(_leaves(body), 40)}. Choose "
            "from them with JSONPaths, as in -S 'answer=$.data.text' -S 'sources=$.hits[*].url'."
        ) from None
    notes = {note.kind: note for note in answers.notes()}
    if "first_marker" in notes:
        raise InputError(f"{system}: {notes['first_marker']}")
    dangles = "dangling_markers" in notes
    cites = cells.keys() & CITED or any(getattr(block, "citations", 0) for block in saved.blocks)
    finds_nothing = not all(path.find(body) or str(path) == "none" for path in paths.values())
    # A path may rightly find nothing in a later reply, unless its markers say otherwise.
    lacks_cited = not cites or (finds_nothing and (is_first or dangles))
    lacks_retrieved = is_first and cells.keys().isdisjoint(RETRIEVED)
    unread = [
        _write_path(at)
        for at, value in others.items()
        if lacks_cited or (lacks_retrieved and isinstance(value, list))
        if may_hold_sources(column_name(at[-1]), value) or (dangles and str(value)[:2] == "[{")
    ]
    if unread and str(paths.get("sources")) != "none":
        raise InputError(
            f"{place} seems to have sources that are not read, in {join_truncated(unread)}. Give "
            "the JSONPath of those that it cites with -S sources=, and of those that it only found "
            "with -S retrieved=. Either may be none."
        )
    return answers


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


def _cells(body: Any, paths: Paths) -> tuple[dict[str, Any], dict[Place, Any]]:
    """The fields around the reply's answer as a row, and each value that is left, by its place."""
    found = {name: path.find(body) for name, path in paths.items()}
    taken = {_keys_of(match) for matches in found.values() for match in matches}
    left_out = {column_name(key) for keys in taken for key in keys}
    left_out.update(column for name in found for column in _REPLACED[name])
    answer, *further = found.get("answer") or [DatumInContext(body)]
    named = {name: value for name, value in _fields_around(answer).items() if name not in left_out}
    cells = {name: named[name] for name in _ROWS_FIELDS if name in named} | source_cells(named)
    read = set(cells)
    if "answer" in paths or not isinstance(body, dict):
        cells |= {} if further or found.get("answer") == [] else {"answer": answer.value}
    elif not any(isinstance(cells.get(n), str | dict) for n in ANSWER_COLUMNS) and read_reply(body):
        cells, read = {"answer": body}, read.union(_PROVIDERS_FIELDS)
    cells |= {name: _list_at(path, body) for name, path in paths.items() if name != "answer"}
    others = {}
    for place, value in json_nodes(body):
        keys = tuple(key for key in place if isinstance(key, str))
        # A list is judged as a whole, unless it is the reply itself.
        if keys and place in (keys, (0, *keys)) and value and not isinstance(value, dict):
            is_taken = any(keys[: len(other)] == other[: len(keys)] for other in taken)
            if not is_taken and read.isdisjoint(map(column_name, keys)):
                others[place] = value
    return cells, others


def _fields_around(match: DatumInContext | None) -> dict[str, Any]:
    """The fields of the objects that hold a match. Of two with one name, the inner one counts."""
    if match is None:
        return {}
    own = match.value if isinstance(match.value, dict) else {}
    return _fields_around(match.context) | {column_name(k): v for k, v in own.items()}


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
