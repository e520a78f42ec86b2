"""Reading one row of a file of saved answers, whatever its columns are called."""

from collections.abc import Iterator
from typing import Any

from clinical_evals.answers.expected_sources import expected_sources
from clinical_evals.errors import InputError, some
from clinical_evals.files.tables import Row, column_name, plain_id, question_key
from clinical_evals.records import Record
from clinical_evals.solvers.saved.cells import (
    decode_json_text,
    error_in,
    is_empty,
    parse_object,
    reply_in,
)
from clinical_evals.solvers.saved.replies import Block
from clinical_evals.solvers.saved.sources import RowSources, source_cells
from clinical_evals.solvers.saved.usage import usage_in

_IDS = ("question_id", "question_number", "custom_id", "id")
_ID_HOLDERS = ("metadata", "request")
_ANSWERS = ("answer", "responses")
_OTHER_NAMES = ("response", "output")
_BATCH_RESULTS = ("result", "error", "status")
_QUESTIONS = ("question", "question_text", "user_input")
_READ = {*_IDS, *_ANSWERS, *_OTHER_NAMES, *_QUESTIONS, "system", "expected_sources"}

ANSWER_COLUMNS = ("answer", *_OTHER_NAMES)

REQUIRED = [
    "|".join([*_IDS, "key", *_ID_HOLDERS]),
    "|".join([*_ANSWERS, *_OTHER_NAMES, "outputs", *_BATCH_RESULTS]),
]


class SavedAnswer(Record):
    """One system's answer to one question, as a row of a file or an endpoint's reply gives it."""

    place: str
    key: str
    system: str
    question: str | None
    answer: str | None
    blocks: tuple[Block, ...]
    """The answer with its native citations, if a provider's whole reply was saved."""
    failure: str | None
    """Why the request gave no reply. It is None for a reply that is merely empty."""
    stopped: bool
    """Whether the failure is that a limit or a filter ended the reply, and not an error."""
    source_cells: dict[str, Any]
    """The lists of sources by column. They are parsed once the file's first marker is known."""
    has_source_column: bool
    """Whether it has a place for sources, even an empty one."""
    sources: RowSources = RowSources()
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
    cells = _unnest({name: decode_json_text(cell) for name, cell in row.cells.items()})
    row = Row(row.place, cells)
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
    filled_lists = {name: cell for name, cell in lists.items() if name in filled}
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
            "question": next((q for n in _QUESTIONS if isinstance(q := filled.get(n), str)), None),
            "answer": reply.text if reply else None if is_empty(cell) else cell,
            "blocks": reply.blocks if reply else (),
            "failure": reply and reply.failure,
            "stopped": bool(reply and reply.stopped),
            "source_cells": source_cells(reply.lists | filled_lists) if reply else filled_lists,
            "has_source_column": bool(lists),
            "expected_sources": expected_sources(row),
            "usage": reply.tokens | usage if reply else usage,
            "columns": row.labels(besides=read),
            "unread": unread,
            "notes": notes,
        }
        yield Row(row.place, fields).parse(SavedAnswer)


def _unnest(cells: dict[str, Any]) -> dict[str, Any]:
    """Make columns of the fields in LangSmith's `outputs`, and of the question in `inputs`."""
    inputs, outputs = (parse_object(cells.get(name)) for name in ("inputs", "outputs"))
    if not isinstance(outputs, dict) or cells.keys() & {*_ANSWERS, *_OTHER_NAMES}:
        return cells
    nested = {column_name(name): value for name, value in outputs.items()}
    if nested.keys().isdisjoint(ANSWER_COLUMNS):
        return cells
    if isinstance(inputs, dict):
        nested |= {name: inputs[name] for name in ("question_id", *_QUESTIONS) if name in inputs}
    return nested | {
        name: cell for name, cell in cells.items() if name not in ("inputs", "outputs")
    }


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
        texts = [name for name in filled if isinstance(parse_object(cells[name]), str)]
        rivals = [name for name in texts if str(cells[own]).strip() not in cells[name]]
        if rivals := filled if is_empty(cells[own]) else rivals:
            raise InputError(
                f"{row.place}: {own} and {rivals[0]} differ, and either could be the answer. Keep "
                "the column that holds the answers, and remove or rename the other."
            )
        return own, [f"{own} is graded, and {name} is not" for name in filled]
    if len(others) == 1:
        return others[0], []
    if not others and "result" in cells and "custom_id" in cells:
        return "result", []
    if not others and error_in(row):
        return "error", []
    raise InputError(
        f"{row.place}: it is not clear which of {some(others or cells, 20)} holds the answer. "
        "Put the answer's text in a column named answer."
    )
