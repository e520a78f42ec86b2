"""Reading an endpoint's reply as a saved answer's row, or by the user's JSONPaths."""

from collections.abc import Iterator
from typing import Any

from jsonpath_ng import DatumInContext, JSONPath
from jsonpath_ng.exceptions import JSONPathError
from jsonpath_ng.ext.parser import parse

from clinical_evals.errors import InputError, some
from clinical_evals.files.tables import Row, column_name
from clinical_evals.solvers.saved import SavedAnswers, collect_answers, parse_first_marker
from clinical_evals.solvers.saved.misreadings import may_hold_sources
from clinical_evals.solvers.saved.replies import read_reply
from clinical_evals.solvers.saved.rows import ANSWER_COLUMNS, answers_in
from clinical_evals.solvers.saved.sources import CITED_COLUMNS, RETRIEVED_COLUMNS, source_cells
from clinical_evals.solvers.saved.usage import USAGE_COLUMNS

_Keys = tuple[str, ...]
"""The names that lead to a field of a reply."""

# A system does not get to say, for one, which sources were expected of it.
_ROWS_FIELDS = (*ANSWER_COLUMNS, "outputs", "error", *USAGE_COLUMNS)
_PROVIDERS_FIELDS = ("choices", "candidates", "content", "output", "tools")
_REPLACED = {"answer": _ROWS_FIELDS, "sources": CITED_COLUMNS, "retrieved": RETRIEVED_COLUMNS}


class ReplyReader:
    """Finds the answer and its sources in an endpoint's replies."""

    def __init__(self, system: str, paths: dict[str, str | None], first_marker: int | None) -> None:
        self._system, self._first_marker = system, parse_first_marker(first_marker)
        self._paths = {name: _parse_path(name, path) for name, path in paths.items() if path}
        self._has_no_sources = paths["sources"] == "none"

    def read(self, id: str, body: object, seconds: float, is_first: bool = False) -> SavedAnswers:
        """Read the reply to a question, or refuse one that would be misread and show its fields."""
        found = {name: path.find(body) for name, path in self._paths.items()}
        cells, unread = _cells(body, found)
        place = f"The reply of {self._system} to question {id}"
        fields = f"Its fields are {some(map(_describe, _fields(body)), 30) or 'none'}."
        no_answer = f"{fields} Give the JSONPath of the answer's text with -S answer=."
        if all(cells.get(name) is None for name in (*ANSWER_COLUMNS, "outputs")):
            error = f", and says {cells['error']!r:.200}" if cells.get("error") else ""
            raise InputError(
                f"{place} has no answer, or several, where one was expected{error}. {no_answer}"
            )
        try:
            (row,) = answers_in(Row(place, cells | {"question_id": id}))
        except InputError as error:
            raise InputError(f"{error.message.partition('. ')[0]}. {no_answer}") from None
        if row.failure and not row.stopped:
            raise InputError(f"{place} is an error: {row.failure}. {fields}")
        usage = {"seconds": seconds} | row.usage
        row = row.model_copy(update={"usage": usage, "columns": {}, "expected_sources": ()})
        try:
            answers = collect_answers(self._system, [row], self._first_marker)
        except InputError as error:
            choose = "To read one field of each source, give a path such as sources=$.hits[*].url."
            raise InputError(f"{error.message} {fields} {choose}") from None
        notes = {note.kind: note for note in answers.notes()}
        if "first_marker" in notes:
            raise InputError(f"{self._system}: {notes['first_marker']}")
        # A path may rightly find nothing in a later reply, unless its markers say otherwise.
        missed = not all(found.values()) and (is_first or "dangling_markers" in notes)
        cites = cells.keys() & CITED_COLUMNS or any(getattr(b, "citations", 0) for b in row.blocks)
        if unread and not self._has_no_sources and (missed or not cites):
            raise InputError(
                f"{place} seems to have sources that are not read, in {some(unread)}. Give the "
                "JSONPath of those that it cites with -S sources=, and of those that it only found "
                "with -S retrieved=. If it cites none of them, add -S sources=none."
            )
        return answers


def _parse_path(option: str, path: str) -> JSONPath:
    try:
        return parse(path)
    except JSONPathError as error:
        raise InputError(
            f"{option}={path} is not a JSONPath ({error}). Write one such as '$.data.{option}'."
        ) from None


def _cells(body: Any, found: dict[str, list[DatumInContext]]) -> tuple[dict[str, Any], list[str]]:
    """The reply as a row, and the paths of any other fields that seem to hold sources."""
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
    for name in found.keys() - {"answer"}:
        values = [match.value for match in found[name]]
        cells[name] = values[0] if len(values) == 1 else values
    unread = [
        path
        for path, keys, value in _fields(body)
        if keys and value and column_name(keys[0]) not in read
        if not any(keys[: len(other)] == other[: len(keys)] for other in taken)
        if may_hold_sources(column_name(keys[-1]), str(value)[:2000])
    ]
    return cells, unread


def _keys_of(match: DatumInContext) -> _Keys:
    return (*_keys_of(match.context), *getattr(match.path, "fields", ())) if match.context else ()


def _fields(value: Any, path: str = "$", keys: _Keys = ()) -> Iterator[tuple[str, _Keys, Any]]:
    """Each field of a reply that is not an object, after its JSONPath and its keys."""
    if isinstance(value, dict):
        for key, inner in value.items():
            step = f".{key}" if key.isidentifier() else f"[{key!r}]"
            yield from _fields(inner, path + step, (*keys, key))
    elif isinstance(value, list) and value and not keys:
        yield from _fields(value[0], f"{path}[0]")
    else:
        yield path, keys, value


def _describe(field: tuple[str, _Keys, Any]) -> str:
    path, _, value = field
    match value:
        case [dict(first), *_]:
            return f"{path} (a list with {'/'.join(first):.80})"
        case list():
            return f"{path} (a list)"
        case str():
            return f"{path} (text)"
    return path
