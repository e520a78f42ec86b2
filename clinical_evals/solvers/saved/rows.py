"""Reading one row of a file of saved answers, whatever its columns are called."""

import contextlib
import datetime
import json
import re
from collections.abc import Iterator
from typing import Any

from clinical_evals.answers.source_lists import expected_sources
from clinical_evals.files.tables import (
    Row,
    column_name,
    is_missing,
    plain_id,
    question_key,
    read_number,
)
from clinical_evals.files.text import parse_literal
from clinical_evals.problems import InputError, join_truncated
from clinical_evals.solvers.saved.replies import Reply, cut_off_reply, failed_reply, read_reply
from clinical_evals.solvers.saved.sources import RowSources, may_hold_sources, source_cells

ANSWER_COLUMNS = ("answer", "response", "output")
ERROR_FIELDS = ("error", "errors", "error_message", "error_msg", "status", "status_code", "success")
_ANSWERS = ("responses", *ANSWER_COLUMNS)
_IDS = ("question_id", "question_number", "custom_id", "id")
_ID_HOLDERS = ("metadata", "request")
_QUESTIONS = ("question", "question_text", "user_input")
_READ = {*_IDS, *_ANSWERS, *_QUESTIONS, "system", "expected_sources"}
# Each column of usage, with the unit that may be typed beside its number.
USAGE_COLUMNS = {
    "seconds": r"seconds?|secs?|s",
    "input_tokens": r"tokens?",
    "output_tokens": r"tokens?",
    "cost": r"(?:us)?\$|usd",
}

REQUIRED = [
    "|".join([*_IDS, "key", *_ID_HOLDERS]),
    "|".join([*ANSWER_COLUMNS, "responses", "outputs", "result", "error", "status"]),
]

# Fields that a provider writes, and that an answer which happens to be JSON would not have.
_PROVIDER_FIELD = re.compile(
    r"""["'](?:(?:finish_?[rR]eason|stop_reason|status_code|block_?[rR]eason)["']:"""
    r"""|(?:type|role)["']: ?["'](?:output_text|error|errored|canceled|expired|assistant|ai)["'])"""
    r"""|^\{\s*+["']error["']: ?(?:\{|["'][^"']++["']\s*+\}$)"""
)
# The text of an exception in OpenAI's and Anthropic's SDKs, in Gemini's, or in RAGFlow.
_SDK_ERROR = re.compile(r"Error code: [45]\d\d(?: - |$)|[45]\d\d [A-Z_]++\. \{|\*\*ERROR\*\*: ")
_FAILED_STATUS = re.compile(r"[45]\d\d\b|error|fail|expired|cancel|timed? ?out", re.IGNORECASE)


class SavedAnswer(Reply):
    """A reply, with the rest of the row that it stands in."""

    place: str
    key: str
    system: str
    question: str | None
    sources: RowSources = RowSources()
    expected_sources: tuple[str, ...]
    columns: dict[str, str]
    """The short values of other columns, for `--by`."""
    signs: tuple[tuple[str, str], ...]
    """What suggests that the row is misread: a kind of note, and what was found."""


def answers_in(row: Row) -> Iterator[SavedAnswer]:
    """The row's answer, or in the PanCanBench authors' layout one for each system."""
    cells = _unnest({name: _decode(cell) for name, cell in row.cells.items()})
    row = Row(row.place, cells)
    id_column, key = _question_id(row)
    column, doubts = _answer_column(row)
    responses = cells.get(column)
    if column != "responses":
        responses = {plain_id(cells.get("system")): responses}
    elif not isinstance(responses, dict):
        raise InputError(f'{row.place}: responses should look like {{"system": "answer"}}.')
    if (usage := usage_in(row)) and len(responses) > 1:
        usage = {}
        doubts.append("seconds, tokens and cost are not read, as the row has several systems")
    if error := error_in(row):
        doubts.append(f"{column} is graded, though the row says {error!r:.60}")
    lists = {name: cell or None for name, cell in source_cells(cells).items()}
    read = {*_READ, id_column, column, *lists}
    signs = [("ambiguous_columns", doubt) for doubt in doubts] + [
        ("unread_sources" if may_hold_sources(name, cell) else "unused_columns", name)
        for name, cell in cells.items()
        if cell and name not in read and name != "request"  # which a batch's line may repeat
    ]
    for system, cell in responses.items():
        reply = _reply_in(row, column, _decode(cell))
        inner = {name: listed for name, listed in reply.source_cells.items() if not lists.get(name)}
        fields = dict(reply)
        fields.update(source_cells=source_cells(lists | inner), usage=reply.usage | usage)
        yield SavedAnswer(
            **fields,
            place=row.place,
            key=key,
            system=system,
            question=next((cells[n] for n in _QUESTIONS if isinstance(cells.get(n), str)), None),
            expected_sources=tuple(expected_sources(row)),
            columns=row.labels(besides=read),
            signs=(("no_reply", reply.failure),) if reply.failure else tuple(signs),
        )


def _decode(cell: Any) -> Any:
    """Undo the JSON encoding that exports such as Langfuse's give to text. None if it is empty."""
    with contextlib.suppress(ValueError):
        while isinstance(cell, str) and cell.lstrip().startswith('"'):
            cell = json.loads(cell)
    return None if cell == "" or cell != cell else cell  # pandas writes a missing answer as NaN


def _unnest(cells: dict[str, Any]) -> dict[str, Any]:
    """Make columns of the fields in a trace's `outputs`, and of the question in its `inputs`."""
    others = dict(cells)
    column = next((name for name in ("output", "response") if name in cells), "outputs")
    inputs, outputs = (parse_literal(others.pop(name, None)) for name in ("inputs", column))
    nested = {column_name(k): v for k, v in outputs.items()} if isinstance(outputs, dict) else {}
    # A provider's reply has an `output` too.
    wanted = ANSWER_COLUMNS if column == "outputs" else ["answer"]
    if others.keys() & _ANSWERS or nested.keys().isdisjoint(wanted):
        return cells
    if isinstance(inputs, dict):
        nested |= {name: inputs[name] for name in ("question_id", *_QUESTIONS) if name in inputs}
    return {name: _decode(cell) for name, cell in nested.items()} | others


def _question_id(row: Row) -> tuple[str, str]:
    """The column that holds the question's id, and the id."""
    if column := next((name for name in (*_IDS, "key") if name in row.cells), None):
        if key := question_key(row.cells[column]):
            return column, key
        raise InputError(f"{row.place}: {column} is empty. Fill it in, or remove the row.")
    # Gemini's inline results keep the request's metadata, and Vertex AI's keep its labels.
    for column in _ID_HOLDERS:
        held = row.cells.get(column)
        held = held.get("labels", held) if isinstance(held, dict) else None
        for name in ("question_id", "custom_id", "key"):
            if isinstance(held, dict) and (key := question_key(held.get(name))):
                return column, key
    raise InputError(f"{row.place}: the row names no question. Add a question_id to it.")


def _answer_column(row: Row) -> tuple[str, list[str]]:
    """The column that holds the answer, and a remark on any other that might."""
    cells = row.cells
    named = [name for name in _ANSWERS if name in cells]
    if not named and cells.keys() >= {"result", "custom_id"}:  # Anthropic's batch
        return "result", []
    if not named and error_in(row):
        return "error", []
    if not named or named == ["response", "output"]:
        raise InputError(
            f"{row.place}: it is not clear which of {join_truncated(named or cells, 20)} holds "
            "the answer. Put the answer's text in a column named answer."
        )
    own, *others = named
    filled = [name for name in others if name != "answer" and cells[name] is not None]
    for name in filled:
        is_text = isinstance(parse_literal(cells[name]), str)
        if cells[own] is None or (is_text and str(cells[own]).strip() not in cells[name]):
            raise InputError(
                f"{row.place}: {own} and {name} differ, and either could be the answer. Keep the "
                "column that holds the answers, and remove or rename the other."
            )
    return own, [f"{own} is graded, and {name} is not" for name in filled]


def _reply_in(row: Row, column: str, cell: Any) -> Reply:
    """Read a cell that holds an answer's text, a provider's whole reply or an error."""
    if isinstance(cell, str) and cell.startswith(("{", "[{")) and _PROVIDER_FIELD.search(cell):
        cell = parse_literal(cell)
    match cell:
        case [*_, {"role": "assistant"} as last]:  # a trace's messages
            cell = last
    if isinstance(cell, dict) and (reply := read_reply(cell)):
        return reply
    if (column == "error" or isinstance(cell, dict | None)) and (error := error_in(row)):
        return failed_reply(error)
    if isinstance(cell, dict):
        raise InputError(
            f"{row.place}: {column} is neither text nor a reply of OpenAI's, Anthropic's or "
            f"Gemini's API: {cell!r:.60}. Save the answer's text there."
        )
    if isinstance(cell, str) and _SDK_ERROR.match(cell):
        return failed_reply(cell)
    return cut_off_reply(row.cells) or Row(row.place, {"answer": cell}).parse(Reply)


def error_in(row: Row) -> object:
    """What the row's error or status column says went wrong, if anything."""
    if row.cells.get("success") is False:
        return "success is false"
    for name in (*ERROR_FIELDS, "http_status"):
        cell = row.cells.get(name)
        # An object such as Google's Status has a code, which may also say that all is well.
        code = plain_id(cell.get("code") if isinstance(cell, dict) else cell)
        if is_missing(cell) or code.lower() in ("0", "200", "ok", "success", "false", "no"):
            continue
        if name.startswith("error") or (code and isinstance(cell, dict)):
            return cell
        # Vertex AI's status is empty unless the request failed.
        if code and ("processed_time" in row.cells or _FAILED_STATUS.match(code)):
            return f"{name} {code}"
    return None


def usage_in(row: Row) -> dict[str, float]:
    """The seconds, tokens and cost in the row. A blank is left out, since unknown is not zero."""
    usage = {}
    for name, unit in USAGE_COLUMNS.items():
        cell = row.cells.get(name)
        if name == "seconds" and isinstance(cell, datetime.timedelta):
            cell = cell.total_seconds()
        if is_missing(cell) or str(cell).strip() in ("–", "—"):
            continue
        try:
            usage[name] = read_number(cell, unit, is_count=name.endswith("tokens"))
            if usage[name] < 0:
                raise ValueError("is negative")
        except ValueError as problem:
            raise InputError(
                f"{row.place}, column {name}: {cell!r:.40} {problem}. Write a plain number of "
                "seconds, tokens or US dollars, leave it empty if unknown, or rename the column."
            ) from None
    return usage
