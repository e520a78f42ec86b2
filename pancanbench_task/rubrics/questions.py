"""A sheet's questions, and what its other columns say of them."""

import datetime
import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from clinical_evals.answers.source_lists import expected_sources
from clinical_evals.files.questions import (
    read_labels,
    refuse_unasked_context,
    refuse_withdrawn,
    words_in,
)
from clinical_evals.files.tables import Row, plain_id, question_key, read_table, unguarded
from clinical_evals.problems import InputError
from pancanbench_task.rubrics.headings import QUESTION_COLUMN, Layout, find_layout, heading_name
from pancanbench_task.rubrics.items import text_cell

_DITTO = re.compile(r"""["“”〃]|''|ditto|same|(same )?as above""", re.IGNORECASE)

_LONGEST_LABEL_WORDS = 3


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
        has_own_items = "rubric_items" in row.cells  # so the row is a whole question
        if question is None:
            if not text:
                raise InputError(f"{row.place}: {layout.question} is empty. Write the question.")
            question = by_id[question_key(id)] = SheetQuestion(id, text)
            questions.append(question)
        elif (text and text.split() != question.text.split()) or (id and has_own_items):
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


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(^|_)({'|'.join(words.split())})s?(_|$)")


# These names decide where the values cannot, as when only first items are marked critical.
_OF_ITEMS = _any_word("critical essential mandatory item criterion written_by checked_by")
_OF_QUESTIONS = _any_word("topic specialty speciality question")
_OF_CRITERIA = _any_word(
    "acceptable unacceptable harmful unsafe dangerous wrong incorrect error mistake pitfall fail "
    "forbidden prohibited never must should dont don_t do_not avoid penalty penalties red_flag "
    "nice_to_have bonus desirable optional required essential deduction contraindicated "
    "inappropriate negative_criteria bad_answer"
)
_OF_REMARKS = _any_word(
    "note comment remark rationale reason explanation justification source reference citation "
    "evidence guideline answer response author reviewer by status title topic specialty speciality "
    "category type theme domain section group tag label axis ward service department "
    "hospital clinic site owner name clinician expert sme date updated reviewed feedback policy "
    "objective audience dimension subtopic subspecialty condition disease diagnosis cancer gold"
)


def refuse_doubtful_columns(rows: Sequence[Row], layout: Layout) -> None:
    """Stop if a column that would be neither asked nor graded may have been meant to be."""
    refuse_unasked_context(rows, layout.question or "", layout.others)
    is_released = layout.is_released or layout.has_released_questions
    for name in layout.others:
        for row, text in words_in(rows, name):
            is_prose = len(text.split()) > _LONGEST_LABEL_WORDS and not _OF_REMARKS.search(name)
            if _OF_CRITERIA.search(name) or (is_prose and not is_released):
                raise InputError(
                    f"{row.place}, column {name}: {text!r:.60} would be neither asked nor graded. "
                    'If the column holds criteria, call it "Must mention" or "Must not say". If it '
                    "is part of the question, move it there. Otherwise begin its heading with Note."
                )


def item_columns(questions: Iterable[Sequence[Row]], names: set[str], one_a_row: bool) -> set[str]:
    """Those of a sheet's other columns that describe items, given each question's rows.

    `one_a_row` says that no row has several items.
    """
    named = {name for name in names if _OF_ITEMS.search(name) and not _OF_QUESTIONS.search(name)}
    of_items = named if one_a_row else set()
    for rows in questions:
        cells = [read_labels(row, names) for row in rows]
        of_items |= {name for name in names if _varies(name, [row.get(name) for row in cells])}
    return of_items


def labels(rows: Sequence[Row], columns: set[str]) -> dict[str, str]:
    """The rows' short values in these columns."""
    return {name: value for row in rows for name, value in read_labels(row, columns).items()}


def _varies(name: str, values: Sequence[str | None]) -> bool:
    """Whether a column describes items. A question's value is on all its rows, or the first."""
    if len({value.lower() for value in values if value}) > 1:
        return True
    return not _OF_QUESTIONS.search(name) and any(values[1:]) and not all(values)
