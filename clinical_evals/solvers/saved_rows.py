"""What one row of a file of saved answers says, whatever its columns are called."""

from collections.abc import Iterator
from typing import Any

from clinical_evals.answers.source import Listed
from clinical_evals.errors import InputError
from clinical_evals.files.tables import Row, plain_id, question_key
from clinical_evals.records import Record
from clinical_evals.solvers.saved_replies import Block, SavedReply, read_reply, spelled_out
from clinical_evals.solvers.saved_sources import source_columns, sources_in

_IDS = ("question_id", "question_number", "custom_id", "id")
_ANSWERS = ("answer", "responses")
_OTHER_NAMES = ("response", "output")
_BATCH_RESULT = "result"
_OURS = {*_IDS, *_ANSWERS, *_OTHER_NAMES, "question", "question_text", "system"}

REQUIRED = ["|".join(_IDS), "|".join([*_ANSWERS, *_OTHER_NAMES, _BATCH_RESULT])]


class SavedAnswer(Record):
    place: str
    key: str
    system: str
    question: str | None
    answer: str | None
    blocks: tuple[Block, ...] = ()
    """The answer with its native citations, if a provider's whole reply was saved."""
    failure: str | None = None
    """Why that reply holds no answer."""
    sources: tuple[Listed, ...]
    columns: dict[str, str]
    notes: tuple[str, ...]
    """What the user should know of how the row was read."""


def answers_in(row: Row) -> Iterator[SavedAnswer]:
    """One answer, or in the PanCanBench authors' layout one for each system."""
    cells = row.cells
    id_column = next(name for name in _IDS if name in cells)
    if not (key := question_key(cells[id_column])):
        raise InputError(f"{row.place}: {id_column} is empty. Fill it in, or remove the row.")
    column, notes = _answer_column(row)
    responses = cells[column]
    if column != "responses":
        responses = {plain_id(cells.get("system")): responses}
    elif not isinstance(responses, dict):
        raise InputError(f'{row.place}: responses should look like {{"system": "answer"}}.')
    others = {name: cell for name, cell in cells.items() if name not in (*_OURS, column)}
    own_lists = {
        name: cells[name] for name in source_columns(row) if not _is_empty(cells.get(name))
    }
    for system, cell in responses.items():
        reply = _reply(row, column, cell)
        text = reply.text if reply else None if _is_empty(cell) else cell
        lists = reply.lists | own_lists if reply else {}
        listed = sources_in(Row(row.place, others | lists), str(text or ""))
        fields = {
            "place": row.place,
            "key": key,
            "system": system,
            "question": cells.get("question") or cells.get("question_text"),
            "answer": text,
            "blocks": reply.blocks if reply else (),
            "failure": reply and reply.failure,
            "sources": listed.sources,
            "columns": row.labels(besides={*_OURS, column, *source_columns(row)}),
            "notes": notes + listed.notes,
        }
        yield Row(row.place, fields).parse(SavedAnswer)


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
    if not others and "custom_id" in cells:
        return _BATCH_RESULT, []
    raise InputError(
        f"{row.place}: it is not clear that the answer is in {' or '.join(others) or _BATCH_RESULT}"
        ". Rename the column that holds it to answer."
    )


def _reply(row: Row, column: str, cell: Any) -> SavedReply | None:
    """The provider's whole reply, if the cell holds that and not just its text."""
    error = row.cells.get("error")
    if _is_empty(cell):
        return None if _is_empty(error) else read_reply(cell, error)
    if isinstance(cell, str):
        cell = spelled_out(cell)
    if not isinstance(cell, dict):
        return None
    if reply := read_reply(cell, error):
        return reply
    raise InputError(
        f"{row.place}: {column} is neither text nor a reply of OpenAI's or Anthropic's API: "
        f"{cell!r:.60}. Save the answer's text there."
    )


def _is_empty(cell: object) -> bool:
    return cell is None or cell == "" or cell != cell  # pandas writes a missing answer as NaN
