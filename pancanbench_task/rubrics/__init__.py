"""Reading a file of questions and rubrics into samples. docs/data.md has the layouts."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from inspect_ai.dataset import Sample

from clinical_evals.files.questions import refuse_withdrawn
from clinical_evals.files.tables import Row, json_row, question_key
from clinical_evals.judging.verdicts import Criterion
from clinical_evals.problems import InputError, Note
from pancanbench_task.rubrics.headings import CRITERION_COLUMN, Layout, find_layout, heading_name
from pancanbench_task.rubrics.items import SheetItem, items_in
from pancanbench_task.rubrics.questions import (
    SheetQuestion,
    fill_in_ids,
    group_by_question,
    item_columns,
    labels,
    read_rows,
    refuse_doubtful_columns,
)

_TOTAL = re.compile(r"((sub|grand)[- ]?)?total( points| score| marks)?:?|sum", re.IGNORECASE)


def read_rubrics(file: Path) -> tuple[list[Sample], list[Note]]:
    """The file's questions as samples, and what the user should know of it."""
    rows, layout = read_rows(file, CRITERION_COLUMN)
    questions = group_by_question([row for row in rows if not _is_total(row, layout)], layout)
    if not questions:
        raise InputError(f"{file} has no questions. Add some.")
    items, question_fields, item_fields = _read_items(file, questions, layout)
    times_asked = Counter(q.text for q in questions if not layout.has_released_questions)
    ids, samples = _sample_ids([question.id for question in questions]), []
    for id, question, own in zip(ids, questions, items, strict=True):
        _refuse_doubtful_items(question, own, is_repeated=times_asked[question.text] > 1)
        metadata = _metadata(question, own, question_fields, item_fields)
        samples.append(Sample(id=id, input=question.text, metadata=metadata))
    drafts = [item.is_draft for own in items for item in own]
    fact = f"{sum(drafts)} of {len(drafts)} items are model-written drafts that no one has signed."
    remedy = "Have clinicians correct each one, and put their name in checked_by."
    return samples, [Note(kind="drafts", fact=fact, remedy=remedy)] if any(drafts) else []


def _is_total(row: Row, layout: Layout) -> bool:
    """A row that says "Total", in place of a criterion or on a row without one."""
    criteria = [row.cells.get(column.name) for column in layout.criteria]
    if layout.is_released and any(criteria):
        return False
    beside = [row.cells.get(name or "") for name in (layout.question, layout.question_id)]
    texts = [cell for cell in (criteria if any(criteria) else beside) if cell]
    return any(isinstance(text, str) and _TOTAL.fullmatch(text.strip()) for text in texts)


def _read_items(
    file: Path, questions: Sequence[SheetQuestion], layout: Layout
) -> tuple[list[list[SheetItem]], set[str], set[str]]:
    """Each question's items, the other columns that describe questions, and those of items."""
    others = set(layout.others) - {"expected_sources"}
    nested = [[inner for row in q.rows for inner in _nested_rows(row, layout)] for q in questions]
    if not (all_nested := list(itertools.chain(*nested))):
        items = [[item for row in q.rows for item in items_in(row, layout)] for q in questions]
        one_a_row = all(a.row is not b.row for own in items for a, b in itertools.pairwise(own))
        of_items = item_columns((q.rows for q in questions), others, one_a_row)
        return items, others - of_items, of_items
    layout = find_layout(str(file), all_nested)
    if not layout.criteria:
        raise InputError(f"{file}: the items have no field called description. Add it.")
    refuse_doubtful_columns(all_nested, layout)
    layout = layout._replace(item_id=layout.item_id or layout.id)
    items = [[item for row in own for item in items_in(row, layout)] for own in nested]
    return items, others, set(layout.others)


def _nested_rows(row: Row, layout: Layout) -> Iterator[Row]:
    """In JSON, a question may hold a list of items, each with its own fields."""
    entries = row.cells.get(layout.criteria[0].name)
    if not isinstance(entries, list) or not any(isinstance(e, Mapping) for e in entries):
        return
    for n, column in enumerate(layout.criteria):
        if row.cells.get(column.name) and (n > 0 or column.sign < 0):
            raise InputError(
                f"{row.place}, field {column.name}: items with fields of their own must all be in "
                "one list called criteria. Move these there, with negative points for a penalty."
            )
    for position, entry in enumerate(entries, 1):
        cells = json_row(f"{row.place}, item {position}", entry, heading_name).cells
        item = Row(f"{row.place}, item {cells.get('item_number') or position}", cells)
        refuse_withdrawn(item, used=())
        yield item


def _refuse_doubtful_items(
    question: SheetQuestion, items: Sequence[SheetItem], is_repeated: bool
) -> None:
    place = question.rows[0].place
    if not any(item.points > 0 for item in items):
        raise InputError(
            f"{place}: no item has points above 0, so there is nothing to score out of. Add one, "
            "or remove the question."
        )
    if is_repeated and len(items) == 1:  # as when a spreadsheet counts up an id that is dragged
        raise InputError(
            f"{place}: the question is also there under another id, and has one criterion here. "
            "If they are one question, give its rows one id. If not, word them differently."
        )
    of_each_sign = Counter(item.points > 0 for item in items)
    for item in items:
        if item.has_default_points and ";" in item.text and of_each_sign[item.points > 0] == 1:
            raise InputError(
                f"{item.row.place}: it is not clear whether {item.text!r:.60} is one criterion or "
                "several. Put each on its own line or, if it is one, end it with (1 point)."
            )


def _sample_ids(ids: Sequence[str]) -> Sequence[int | str]:
    """Integers if all are numbers, as the benchmark's are. Otherwise text, as it was typed."""
    keys = [question_key(id) for id in ids]
    are_numbers = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", key) for key in keys)
    return list(map(int, keys)) if are_numbers else ids


def _metadata(
    question: SheetQuestion,
    items: Sequence[SheetItem],
    question_fields: set[str],
    item_fields: set[str],
) -> dict[str, Any]:
    by_id: dict[str, SheetItem] = {}
    for id, item in zip(fill_in_ids([item.id for item in items]), items, strict=True):
        if by_id.setdefault(id, item) is not item:
            raise InputError(
                f"{item.row.place}: another item has this number, {id}. Give each its own."
            )
    rubric = (Criterion(id=id, text=item.text, points=item.points) for id, item in by_id.items())
    item_labels = {id: labels([item.row], item_fields) for id, item in by_id.items()}
    optional = {
        "item_columns": {id: own for id, own in item_labels.items() if own},
        "draft_items": [id for id, item in by_id.items() if item.is_draft],
        "expected_sources": question.expected_sources,
    }
    always = {"rubric": list(rubric), "columns": labels(question.rows, question_fields)}
    return always | {key: value for key, value in optional.items() if value}
