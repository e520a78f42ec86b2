"""Reading an endpoint's reply as a saved answer's row, or by the user's JSONPaths."""

from collections.abc import Iterator, Mapping
from typing import Any

from jsonpath_ng import Child, DatumInContext, Fields, JSONPath

from clinical_evals.errors import InputError, join_truncated
from clinical_evals.files.tables import Row, column_name
from clinical_evals.files.text import Place, json_nodes
from clinical_evals.solvers.saved import FirstMarker, SavedAnswers, collect_answers
from clinical_evals.solvers.saved.replies import read_reply
from clinical_evals.solvers.saved.rows import ANSWER_COLUMNS, answers_in
from clinical_evals.solvers.saved.sources import (
    CITED_COLUMNS,
    RETRIEVED_COLUMNS,
    may_hold_sources,
    source_cells,
)
from clinical_evals.solvers.saved.usage import USAGE_COLUMNS

# A system does not get to say, for one, which sources were expected of it.
_OF_THE_ANSWER = (*ANSWER_COLUMNS, "outputs", *USAGE_COLUMNS)
_ROWS_FIELDS = (*_OF_THE_ANSWER, "error", "status", "status_code")
_PROVIDERS_FIELDS = ("choices", "candidates", "content", "output", "tools")
_REPLACED = {"answer": _OF_THE_ANSWER, "sources": CITED_COLUMNS, "retrieved": RETRIEVED_COLUMNS}


def read_body(
    system: str,
    id: str,
    body: object,
    paths: Mapping[str, JSONPath],
    first_marker: FirstMarker,
    is_first: bool,
) -> SavedAnswers:
    """Read the reply to a question, or refuse one that would be misread and show its fields."""
    place = f"The reply of {system} to question {id}"
    cells, unread = _cells(body, paths)
    try:
        if all(cells.get(name) is None for name in (*ANSWER_COLUMNS, "outputs")):
            error = f", and says {cells['error']!r:.200}" if cells.get("error") else ""
            raise InputError(f"{place} has no answer, or several, where one was expected{error}.")
        (row,) = answers_in(Row(place, cells | {"question_id": id}))
        if row.failure and not row.stopped:
            raise InputError(f"{place} is an error: {row.failure}.")
        row = row.model_copy(update={"columns": {}, "expected_sources": ()})
        answers = collect_answers(system, [row], first_marker)
    except InputError as refusal:
        raise InputError(
            f"{refusal.message} The reply's fields are {join_truncated(_leaves(body), 40)}. Choose "
            "from them with JSONPaths, as in -S 'answer=$.data.text' -S 'sources=$.hits[*].url'."
        ) from None
    notes = {note.kind: note for note in answers.notes()}
    if "first_marker" in notes:
        raise InputError(f"{system}: {notes['first_marker']}")
    # A path may rightly find nothing in a later reply, unless its markers say otherwise.
    finds_nothing = not all(path.find(body) for path in paths.values())
    missed = finds_nothing and (is_first or "dangling_markers" in notes)
    cites = cells.keys() & CITED_COLUMNS or any(getattr(b, "citations", 0) for b in row.blocks)
    if unread and str(paths.get("sources")) != "none" and (missed or not cites):
        raise InputError(
            f"{place} seems to have sources that are not read, in {join_truncated(unread)}. Give "
            "the JSONPath of those that it cites with -S sources=, and of those that it only found "
            "with -S retrieved=. If it cites none of them, add -S sources=none."
        )
    return answers


def _cells(body: Any, paths: Mapping[str, JSONPath]) -> tuple[dict[str, Any], list[str]]:
    """The reply as a row, and the paths of any other fields that seem to hold sources."""
    found = {name: path.find(body) for name, path in paths.items()}
    taken = {_keys_of(match) for matches in found.values() for match in matches}
    left_out = {column_name(keys[0]) for keys in taken if keys}
    left_out.update(column for name in found for column in _REPLACED[name])
    named = {column_name(k): v for k, v in body.items()} if isinstance(body, dict) else {}
    named = {name: value for name, value in named.items() if name not in left_out}
    cells = {name: named[name] for name in _ROWS_FIELDS if name in named} | source_cells(named)
    read = set(cells)
    if "answer" in found:
        cells["answer"] = found["answer"][0].value if len(found["answer"]) == 1 else None
    elif not isinstance(body, dict):
        cells["answer"] = body
    elif not any(isinstance(cells.get(n), str | dict) for n in ANSWER_COLUMNS) and read_reply(body):
        cells, read = {"answer": body}, read.union(_PROVIDERS_FIELDS)
    cells |= {name: _list_at(path, body) for name, path in paths.items() if name != "answer"}
    unread = []
    for place, value in json_nodes(body):
        keys = tuple(key for key in place if isinstance(key, str))
        # A list is judged as a whole, unless it is the reply itself.
        if keys and place in (keys, (0, *keys)) and value and not isinstance(value, dict):
            is_taken = any(keys[: len(other)] == other[: len(keys)] for other in taken)
            is_read = is_taken or column_name(keys[0]) in read
            if not is_read and may_hold_sources(column_name(keys[-1]), value):
                unread.append(_write_path(place))
    return cells, unread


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
