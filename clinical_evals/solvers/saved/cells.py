"""Telling whether a row's answer cell holds text, a provider's whole reply or an error."""

import ast
import contextlib
import json
import re
from typing import Any

from clinical_evals.errors import InputError
from clinical_evals.files.tables import Row, is_missing, plain_id
from clinical_evals.solvers.saved.replies import SavedReply, failed_reply, read_reply

# Fields that a provider writes, and that an answer which happens to be JSON would not have.
_PROVIDER_FIELD = re.compile(
    r"""["'](?:(?:finish_?[rR]eason|stop_reason|status_code|block_?[rR]eason)["']:"""
    r"""|(?:type|role)["']: ?["'](?:output_text|error|errored|canceled|expired|assistant|ai)["'])"""
    r"""|^\{\s*+["']error["']: ?(?:\{|["'][^"']++["']\s*+\}$)"""
)
# The text of an exception in OpenAI's and Anthropic's SDKs, or in Gemini's.
_SDK_ERROR = re.compile(r"Error code: [45]\d\d(?: - |$)|[45]\d\d [A-Z_]++\. \{")
_FAILED_STATUS = re.compile(r"[45]\d\d\b|error|fail|expired|cancel|timed? ?out", re.IGNORECASE)


def decode_json_text(cell: Any) -> Any:
    """Undo the JSON encoding, once or twice, that exports such as Langfuse's give to text."""
    with contextlib.suppress(ValueError):
        while isinstance(cell, str) and cell.lstrip().startswith('"'):
            cell = json.loads(cell)
    return cell


def reply_in(row: Row, column: str, cell: Any) -> SavedReply | None:
    """The provider's whole reply in a cell, or its error. None if the cell is text or empty."""
    if isinstance(cell, str) and cell.startswith(("{", "[{")) and _PROVIDER_FIELD.search(cell):
        cell = parse_object(cell)
    if isinstance(cell, list) and cell and isinstance(cell[-1], dict):
        cell = cell[-1] if cell[-1].get("role") == "assistant" else cell  # a trace's messages
    if isinstance(cell, dict) and (reply := read_reply(cell)):
        return reply
    if (column == "error" or is_empty(cell) or isinstance(cell, dict)) and (error := error_in(row)):
        return failed_reply(error)
    if isinstance(cell, dict):
        raise InputError(
            f"{row.place}: {column} is neither text nor a reply of OpenAI's, Anthropic's or "
            f"Gemini's API: {cell!r:.60}. Save the answer's text there."
        )
    return failed_reply(cell) if isinstance(cell, str) and _SDK_ERROR.match(cell) else None


def error_in(row: Row) -> object:
    """What the row's error or status column says went wrong, if anything."""
    error = row.cells.get("error")
    if not is_missing(error) and plain_id(error).lower() not in ("0", "false", "no"):
        return error
    for name in ("status", "status_code", "http_status"):
        if isinstance(cell := row.cells.get(name), dict) and cell.get("code"):
            return cell  # Google's Status object
        status = plain_id(cell)
        # Vertex AI's status is empty unless the request failed.
        if status and ("processed_time" in row.cells or _FAILED_STATUS.match(status)):
            return f"{name} {status}"
    return None


def parse_object(cell: Any) -> Any:
    """The object that a cell holds as JSON or as pandas writes it, or else the cell itself."""
    if isinstance(cell, str) and cell.startswith(("{", "[{")):
        for parse in (json.loads, ast.literal_eval):
            with contextlib.suppress(
                MemoryError, RecursionError, SyntaxError, TypeError, ValueError
            ):
                return parse(cell)
    return cell


def is_empty(cell: object) -> bool:
    return cell is None or cell == "" or cell != cell  # pandas writes a missing answer as NaN
