"""Grouping a file's rows by question, and giving each question an id."""

import datetime
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from clinical_evals.answers.source_lists import expected_sources
from clinical_evals.errors import InputError
from clinical_evals.files.questions import refuse_withdrawn
from clinical_evals.files.tables import Row, plain_id, question_key, read_table, unguarded
from pancanbench_task.rubrics.headings import QUESTION_COLUMN, Layout, find_layout, heading_name
from pancanbench_task.rubrics.items import text_cell
from pancanbench_task.rubrics.other_columns import refuse_doubtful_columns

_DITTO = re.compile(r"""["“”〃]|''|ditto|same|(same )?as above""", re.IGNORECASE)


@dataclass
class SheetQuestion:
    """A question, with the rows of the file that belong to it."""

    id: str
    text: str
    rows: list[Row] = field(default_factory=list)

    @property
    def expected_sources(self) -> list[str]:
        return list(dict.fromkeys(work for row in self.rows for work in expected_sources(row)))


def read_rows(file: Path, *required: str) -> tuple[list[Row], Layout]:
    """The rows of a table with a column of questions and the `required` ones."""
    rows = read_table(file, [QUESTION_COLUMN, *required], heading_name)
    layout = find_layout(str(file), rows)
    refuse_doubtful_columns(rows, layout)
    if layout.question_id or (layout.id and _id_changes_within_a_question(rows, layout)):
        return rows, layout._replace(item_id=layout.item_id or layout.id)
    return rows, layout._replace(question_id=layout.id)


def group_by_question(rows: Sequence[Row], layout: Layout) -> list[SheetQuestion]:
    """Gather the rows of each question, in the file's order, and number those without an id.

    A row with neither an id nor a question belongs to the question above it.
    """
    questions: list[SheetQuestion] = []
    by_id: dict[str, SheetQuestion] = {}
    by_text: dict[str, SheetQuestion] = {}
    used = {layout.question, *(name for c in layout.criteria for name in (c.name, *c.points))}
    question = None
    for row in rows:
        refuse_withdrawn(row, used)
        id, text = _id(row, layout), _text(row, layout)
        words = " ".join(text.split())
        if id:
            question = by_id.get(question_key(id))
            if question is None and (earlier := by_text.get(words)) and not earlier.id:
                question = by_id[question_key(id)] = earlier
                question.id = id
        elif text:
            question = by_text.get(words)
        if question is None:
            if not text:
                raise InputError(f"{row.place}: {layout.question} is empty. Write the question.")
            question = by_id[question_key(id)] = SheetQuestion(id, text)
            questions.append(question)
        elif (text and text.split() != question.text.split()) or (
            id and "rubric_items" in row.cells
        ):
            raise InputError(
                f"{row.place}, question {id}: another question has this number "
                f"({question.rows[0].place}). Give each its own, or make their wording the same."
            )
        if text:
            by_text[words] = question
        question.rows.append(row)
    for question, id in zip(questions, fill_in_ids([q.id for q in questions]), strict=True):
        question.id = id
        question.rows = [row._replace(place=f"{row.place}, question {id}") for row in question.rows]
    return questions


def fill_in_ids(ids: Sequence[str]) -> list[str]:
    """Replace each blank id by its position, or else by the next free number."""
    taken, last, filled = set(map(question_key, ids)), 0, []
    for position, id in enumerate(ids, 1):
        if not id:
            last = next(n for n in itertools.count(max(position, last + 1)) if str(n) not in taken)
        filled.append(id or str(last))
    return filled


def _id_changes_within_a_question(rows: Sequence[Row], layout: Layout) -> bool:
    last_id, last_text = "", ""
    for row in rows:
        id, text = plain_id(row.cells.get(layout.id or "")), _text(row, layout).strip()
        has_item = any(row.cells.get(column.name) for column in layout.criteria)
        if has_item and id and last_id and id != last_id and text in ("", last_text):
            return True
        last_id, last_text = id or (last_id if not text else ""), text or last_text
    return False


def _id(row: Row, layout: Layout) -> str:
    cell = row.cells.get(layout.question_id) if layout.question_id else None
    if isinstance(cell, datetime.date | datetime.time | bool | list | dict):
        raise InputError(
            f"{row.place}, column {layout.question_id}: {cell} cannot be a question's id. Type it "
            "again, in a cell formatted as text."
        )
    id = unguarded(plain_id(cell)).removesuffix(".")
    return "" if _DITTO.fullmatch(id) else id


def _text(row: Row, layout: Layout) -> str:
    cell = text_cell(row, layout.question or "", "question", "question_id")
    text = unguarded(cell.strip())
    if not text or _DITTO.fullmatch(text):
        return ""
    return cell if layout.has_released_questions else text
