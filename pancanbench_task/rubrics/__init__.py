"""Reading a file of questions and rubrics into samples. docs/data.md has the layouts."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from inspect_ai.dataset import Sample

from clinical_evals.errors import InputError, some
from clinical_evals.files.tables import Row, json_row, question_key
from clinical_evals.scoring.stored import RubricItem
from pancanbench_task.rubrics.extra_columns import column_notes, item_columns, labels
from pancanbench_task.rubrics.headings import CRITERION_COLUMN, Layout, heading_name
from pancanbench_task.rubrics.items import Item, items_in
from pancanbench_task.rubrics.questions import (
    Question,
    group_by_question,
    layout_of,
    numbered,
    read_rows,
)

_TOTAL = re.compile(r"((sub|grand)[- ]?)?total( points| score| marks)?:?|sum", re.IGNORECASE)


def read_rubrics(file: Path) -> tuple[list[Sample], list[str]]:
    """The samples, and warnings on what was assumed."""
    all_rows, layout = read_rows(file, CRITERION_COLUMN)
    rows = [row for row in all_rows if not _is_total(row, layout)]
    questions, numbered_questions = group_by_question(rows, layout)
    others = set(layout.others) - {"expected_sources"}
    if any(_nested_entries(row, layout) for row in rows):
        items, item_fields = _nested_items(file, questions, layout)
        question_fields, notes = others, []
    else:
        by_row = [
            [items_in(_with_question_in_place(row, q), layout) for row in q.rows] for q in questions
        ]
        items = [list(itertools.chain(*own)) for own in by_row]
        one_a_row = all(len(in_row) <= 1 for own in by_row for in_row in own)
        item_fields = item_columns(questions, others, one_a_row)
        question_fields = others - item_fields
        notes = _sheet_notes(questions, totals=len(all_rows) - len(rows))
        notes += [] if layout.is_released else column_notes(questions, others)
    _refuse_unscorable(file, questions, items)

    ids = _sample_ids([question.id for question in questions])
    samples = [
        Sample(
            id=id,
            input=question.text,
            metadata=_metadata(question, own, question_fields, item_fields),
        )
        for id, question, own in zip(ids, questions, items, strict=True)
    ]
    notes = _item_notes(list(itertools.chain(*items))) + notes
    if numbered_questions:
        notes.insert(0, f"questions without an id were numbered {some(numbered_questions)}")
    return samples, [f"{file.name}: {note}." for note in notes]


def _is_total(row: Row, layout: Layout) -> bool:
    """A row that says "Total", in place of a criterion or on a row without one."""
    criteria = [row.cells.get(column.name) for column in layout.criteria]
    if layout.is_released and any(criteria):
        return False
    beside = [row.cells.get(name or "") for name in (layout.question, layout.question_id)]
    texts = [cell for cell in (criteria if any(criteria) else beside) if cell]
    return any(isinstance(text, str) and _TOTAL.fullmatch(text.strip()) for text in texts)


def _nested_entries(row: Row, layout: Layout) -> list[Any]:
    """In JSON, a question may hold a list of items."""
    cell = row.cells.get(layout.criteria[0].name)
    return cell if isinstance(cell, list) and any(isinstance(e, Mapping) for e in cell) else []


def _nested_items(
    file: Path, questions: Sequence[Question], layout: Layout
) -> tuple[list[list[Item]], set[str]]:
    """Each question's items, and the names of the items' other fields."""

    def rows_of(question: Question) -> Iterator[Row]:
        for row in question.rows:
            place = _with_question_in_place(row, question).place
            for position, entry in enumerate(_nested_entries(row, layout), 1):
                cells = json_row(f"{place}, item {position}", entry, heading_name).cells
                yield Row(f"{place}, item {cells.get('item_number') or position}", cells)

    rows = [list(rows_of(question)) for question in questions]
    inner = layout_of(str(file), list(itertools.chain(*rows)))
    if not inner.criteria:
        raise InputError(f"{file}: the items have no field called description. Add it.")
    inner = inner._replace(item_id=inner.item_id or inner.id)
    items = [[item for row in own for item in items_in(row, inner)] for own in rows]
    return items, set(inner.others)


def _with_question_in_place(row: Row, question: Question) -> Row:
    return Row(f"{row.place}, question {question.id}", row.cells)


def _refuse_unscorable(
    file: Path, questions: Sequence[Question], items: Sequence[Sequence[Item]]
) -> None:
    if not questions:
        raise InputError(f"{file} has no questions. Add some.")
    for question, own in zip(questions, items, strict=True):
        if not any(item.points > 0 for item in own):
            raise InputError(
                f"{question.rows[0].place}, question {question.id}: no item has points above 0, so "
                "there is nothing to score out of. Add one, or remove the question."
            )


def _sample_ids(ids: Sequence[str]) -> Sequence[int | str]:
    """Integers if all are numbers, as the benchmark's are. Otherwise text, as it was typed."""
    keys = [question_key(id) for id in ids]
    are_numbers = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", key) for key in keys)
    return list(map(int, keys)) if are_numbers else ids


def _metadata(
    question: Question, items: Sequence[Item], question_fields: set[str], item_fields: set[str]
) -> dict[str, Any]:
    by_id: dict[str, Item] = {}
    for id, item in zip(numbered([item.id for item in items]), items, strict=True):
        if by_id.setdefault(id, item) is not item:
            raise InputError(
                f"{item.row.place}: another item has this number, {id}. Give each its own."
            )
    rubric = (RubricItem(id=id, text=item.text, points=item.points) for id, item in by_id.items())
    optional = {
        "item_columns": {
            id: c for id, item in by_id.items() if (c := labels([item.row], item_fields))
        },
        "draft_items": [id for id, item in by_id.items() if item.is_draft],
        "expected_sources": question.expected_sources,
    }
    always = {"rubric": list(rubric), "columns": labels(question.rows, question_fields)}
    return always | {key: value for key, value in optional.items() if value}


def _sheet_notes(questions: Sequence[Question], totals: int) -> list[str]:
    notes = []
    times = Counter(question.text for question in questions)
    if repeated := [question.id for question in questions if times[question.text] > 1]:
        notes.append(f"questions {some(repeated)} repeat a text under other ids, and stay separate")
    if totals:
        notes.append(f"rows of totals were skipped ({totals})")
    return notes


def _item_notes(items: Sequence[Item]) -> list[str]:
    def share(flags: Iterable[object]) -> str:
        count = sum(map(bool, flags))
        return f"{count} of {len(items)} items" if count else ""

    notes = []
    if unnumbered := share(not item.id for item in items):
        notes.append(f"{unnumbered} have no id, and were numbered within their questions")
    if unweighted := share(item.has_default_points for item in items):
        notes.append(f'{unweighted} have no points, and weigh 1, or -1 under "Must not say"')
    if joined := [item for item in items if item.has_default_points and ";" in item.text]:
        notes.append(
            f"text with semicolons is one item, as in {joined[0].text!r:.60}. To make it several, "
            "put each on its own line"
        )
    if drafts := share(item.is_draft for item in items):
        notes.append(
            f"{drafts} are model-written drafts that no one has put their name to in checked_by"
        )
    return notes
