"""Reading one row of a file of saved answers, whatever its columns are called."""

import ast
import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

from clinical_evals.answers.expected_sources import expected_sources
from clinical_evals.answers.source import Listed
from clinical_evals.errors import InputError
from clinical_evals.files.tables import Row, plain_id, question_key
from clinical_evals.records import Record
from clinical_evals.solvers.saved_replies import Block, SavedReply, failed, read_reply
from clinical_evals.solvers.saved_sources import source_cells
from clinical_evals.solvers.saved_usage import usage_in

_BATCH_IDS = ("custom_id", "key")
_IDS = ("question_id", "question_number", "custom_id", "id")
_ID_HOLDERS = ("metadata", "request")
_ANSWERS = ("answer", "responses")
_OTHER_NAMES = ("response", "output")
_BATCH_RESULTS = ("result", "error")
_READ = {*_IDS, *_ANSWERS, *_OTHER_NAMES, "question", "question_text", "system", "expected_sources"}
# Fields that a provider writes, and that an answer which happens to be JSON would not have.
_PROVIDER_FIELD = re.compile(
    r"""["'](?:(?:finish_?[rR]eason|stop_reason|status_code|block_?[rR]eason)["']:"""
    r"""|(?:type|role)["']: ?["'](?:output_text|error|errored|canceled|expired|assistant)["'])"""
    r"""|^\{\s*+["']error["']: ?[{"']"""
)
# The text of an exception in OpenAI's and Anthropic's SDKs, or in Gemini's.
_SDK_ERROR = re.compile(r"Error code: [45]\d\d(?: - |$)|[45]\d\d [A-Z_]++\. \{")
_FAILED_STATUS = re.compile(r"[45]\d\d\b|error|fail|expired|cancel|timed? ?out", re.IGNORECASE)

REQUIRED = [
    "|".join([*_IDS, "key", *_ID_HOLDERS]),
    "|".join([*_ANSWERS, *_OTHER_NAMES, *_BATCH_RESULTS]),
]


class SavedAnswer(Record):
    place: str
    key: str
    system: str
    question: str | None
    answer: str | None
    blocks: tuple[Block, ...]
    """The answer with its native citations, if a provider's whole reply was saved."""
    failure: str | None
    """Why the request gave no reply. It is None for a reply that is merely empty."""
    source_cells: dict[str, Any]
    """The lists of sources by column, until the file's first marker is known."""
    sources: tuple[Listed, ...] = ()
    expected_sources: tuple[str, ...]
    usage: dict[str, int | float]
    columns: dict[str, str]
    """The short values of other columns, for `--by`."""
    unread: dict[str, str]
    """The start of each cell that is not read as the answer, its id or its sources."""
    notes: tuple[str, ...]
    """Choices made in reading the row that the user should know of."""


def answers_in(row: Row) -> Iterator[SavedAnswer]:
    """One answer, or in the PanCanBench authors' layout one for each system."""
    row = Row(row.place, {name: _unquoted(cell) for name, cell in row.cells.items()})
    cells = row.cells
    id_column, key = _question_id(row)
    column, notes = _answer_column(row)
    responses = cells[column]
    if column != "responses":
        responses = {plain_id(cells.get("system")): responses}
    elif not isinstance(responses, dict):
        raise InputError(f'{row.place}: responses should look like {{"system": "answer"}}.')
    lists = source_cells(cells)
    read = {*_READ, id_column, column, *lists}
    lists = {name: cell for name, cell in lists.items() if cell and not _is_empty(cell)}
    unread = {n: str(c)[:2000] for n, c in cells.items() if n not in read and not _is_empty(c)}
    usage = usage_in(row)
    if usage and len(responses) > 1:
        usage = {}
        notes.append("seconds, tokens and cost are not read, as the row has several systems")
    for system, cell in responses.items():
        reply = _reply(row, column, cell)
        fields = {
            "place": row.place,
            "key": key,
            "system": system,
            "question": cells.get("question") or cells.get("question_text"),
            "answer": reply.text if reply else None if _is_empty(cell) else cell,
            "blocks": reply.blocks if reply else (),
            "failure": reply and reply.failure,
            "source_cells": source_cells(reply.lists | lists) if reply else lists,
            "expected_sources": expected_sources(row),
            "usage": reply.tokens | usage if reply else usage,
            "columns": row.labels(besides=read),
            # The other fields of a batch's line are the provider's, not the user's.
            "unread": {} if reply and _is_batch_line(row) else unread,
            "notes": notes,
        }
        yield Row(row.place, fields).parse(SavedAnswer)


def _unquoted(cell: Any) -> Any:
    """Undo the JSON encoding, once or twice, that exports such as Langfuse's give to text."""
    with contextlib.suppress(ValueError):
        while isinstance(cell, str) and cell.startswith('"'):
            cell = json.loads(cell)
    return cell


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
        for name in ("question_id", *_BATCH_IDS):
            if isinstance(held, dict) and (key := question_key(held.get(name))):
                return column, key
    raise InputError(f"{row.place}: the row names no question. Add a question_id to it.")


def _is_batch_line(row: Row) -> bool:
    return bool(row.cells.keys() & {*_BATCH_IDS, "processed_time"}) or not row.cells.keys() & _IDS


def _answer_column(row: Row) -> tuple[str, list[str]]:
    """The column that holds the answer, and a note on any other that might."""
    cells = row.cells
    others = [name for name in _OTHER_NAMES if name in cells]
    if own := next((name for name in reversed(_ANSWERS) if name in cells), None):
        filled = [name for name in others if not _is_empty(cells[name])]
        if filled and _is_empty(cells[own]):
            raise InputError(
                f"{row.place}: {own} is empty, but {filled[0]} is not. Keep the column that holds "
                "the answers, and remove or rename the other."
            )
        return own, [f"{own} is graded, and {name} is not" for name in filled]
    if len(others) == 1:
        return others[0], []
    if not others and "result" in cells and "custom_id" in cells:
        return "result", []
    if not others and _error(row):
        return "error", []
    raise InputError(
        f"{row.place}: it is not clear that the answer is in "
        f"{' or '.join(others) or next(name for name in _BATCH_RESULTS if name in cells)}. "
        "Rename the column that holds it to answer."
    )


def _reply(row: Row, column: str, cell: Any) -> SavedReply | None:
    """The provider's whole reply or its error, if the row holds that and not just a text."""
    if isinstance(cell, str):
        cell = _parsed_reply(cell)
    has_text = column != "error" and not _is_empty(cell) and not isinstance(cell, dict)
    if not has_text and (error := _error(row)):
        return failed(error)
    if isinstance(cell, str) and _SDK_ERROR.match(cell):
        return failed(cell)
    if not isinstance(cell, dict):
        return None
    if reply := read_reply(cell):
        return reply
    raise InputError(
        f"{row.place}: {column} is neither text nor a reply of OpenAI's, Anthropic's or Gemini's "
        f"API: {cell!r:.60}. Save the answer's text there."
    )


def _error(row: Row) -> object:
    """What the row's error or status column says went wrong, if anything."""
    error = row.cells.get("error")
    if error and plain_id(error).lower() not in ("", "0", "false", "no", "none", "null", "nan"):
        return error
    for name in ("status", "status_code", "http_status"):
        status = plain_id(row.cells.get(name))
        # Vertex AI's status is empty unless the request failed.
        if status and ("processed_time" in row.cells or _FAILED_STATUS.match(status)):
            return f"{name} {status}"
    return None


def _parsed_reply(cell: str) -> Any:
    """The reply that a cell holds as JSON or as pandas writes it, or else the cell's text."""
    if cell.startswith("{") and _PROVIDER_FIELD.search(cell):
        for parse in (json.loads, ast.literal_eval):
            with contextlib.suppress(
                MemoryError, RecursionError, SyntaxError, TypeError, ValueError
            ):
                return parse(cell)
    return cell


def _is_empty(cell: object) -> bool:
    return cell is None or cell == "" or cell != cell  # pandas writes a missing answer as NaN
