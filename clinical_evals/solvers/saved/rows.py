"""Reading one row of a file of saved answers, whatever its columns are called."""

from collections.abc import Iterator
from typing import Any

from clinical_evals.answers.expected_sources import expected_sources
from clinical_evals.errors import InputError
from clinical_evals.files.tables import Row, plain_id, question_key
from clinical_evals.records import Record
from clinical_evals.solvers.saved.cells import error_in, is_empty, reply_in, unquoted
from clinical_evals.solvers.saved.replies import Block
from clinical_evals.solvers.saved.sources import source_cells
from clinical_evals.solvers.saved.usage import usage_in
from clinical_evals.sources.source import ListedSource

_IDS = ("question_id", "question_number", "custom_id", "id")
_ID_HOLDERS = ("metadata", "request")
_ANSWERS = ("answer", "responses")
_OTHER_NAMES = ("response", "output")
_BATCH_RESULTS = ("result", "error", "status")
_READ = {*_IDS, *_ANSWERS, *_OTHER_NAMES, "question", "question_text", "system", "expected_sources"}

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
    sources: tuple[ListedSource, ...] = ()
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
    row = Row(row.place, {name: unquoted(cell) for name, cell in row.cells.items()})
    cells = row.cells
    id_column, key = _question_id(row)
    column, notes = _answer_column(row)
    responses = cells.get(column)
    if column != "responses":
        responses = {plain_id(cells.get("system")): responses}
    elif not isinstance(responses, dict):
        raise InputError(f'{row.place}: responses should look like {{"system": "answer"}}.')
    lists = source_cells(cells)
    read = {*_READ, id_column, column, *lists}
    filled = {name: cell for name, cell in cells.items() if cell and not is_empty(cell)}
    lists = {name: cell for name, cell in lists.items() if name in filled}
    ignored = {*read, "request"}  # a batch's line may repeat its request
    unread = {name: str(cell)[:2000] for name, cell in filled.items() if name not in ignored}
    usage = usage_in(row)
    if usage and len(responses) > 1:
        usage = {}
        notes.append("seconds, tokens and cost are not read, as the row has several systems")
    for system, cell in responses.items():
        reply = reply_in(row, column, cell)
        fields = {
            "place": row.place,
            "key": key,
            "system": system,
            "question": cells.get("question") or cells.get("question_text"),
            "answer": reply.text if reply else None if is_empty(cell) else cell,
            "blocks": reply.blocks if reply else (),
            "failure": reply and reply.failure,
            "source_cells": source_cells(reply.lists | lists) if reply else lists,
            "expected_sources": expected_sources(row),
            "usage": reply.tokens | usage if reply else usage,
            "columns": row.labels(besides=read),
            "unread": unread,
            "notes": notes,
        }
        yield Row(row.place, fields).parse(SavedAnswer)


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
    """The column that holds the answer, and a note on any other that might."""
    cells = row.cells
    others = [name for name in _OTHER_NAMES if name in cells]
    if own := next((name for name in reversed(_ANSWERS) if name in cells), None):
        filled = [name for name in others if not is_empty(cells[name])]
        if filled and is_empty(cells[own]):
            raise InputError(
                f"{row.place}: {own} is empty, but {filled[0]} is not. Keep the column that holds "
                "the answers, and remove or rename the other."
            )
        return own, [f"{own} is graded, and {name} is not" for name in filled]
    if len(others) == 1:
        return others[0], []
    if not others and "result" in cells and "custom_id" in cells:
        return "result", []
    if not others and error_in(row):
        return "error", []
    raise InputError(
        f"{row.place}: it is not clear that the answer is in "
        f"{' or '.join(others) or next(name for name in _BATCH_RESULTS if name in cells)}. "
        "Rename the column that holds it to answer."
    )
