"""A rubric's other columns: whether each describes questions, like a topic, or items."""

import re
from collections.abc import Sequence

from clinical_evals.files.tables import Row
from pancanbench_task.headings import Layout
from pancanbench_task.question_rows import Question

# These names decide where the values cannot, as when only first items are marked critical.
_OF_ITEMS = re.compile(
    r"(^|_)(critical|essential|mandatory|item|criterion|(written|checked)_by)(_|$)"
)
_OF_QUESTIONS = re.compile(r"(^|_)(topic|specialty|speciality|question)(_|$)")


def split_columns(
    questions: Sequence[Question], layout: Layout, is_nested: bool
) -> tuple[set[str], set[str]]:
    """The columns that describe questions, and those that describe items, for the whole file."""
    names = set(layout.others) - {"expected_sources"}
    if is_nested:
        return names, set()
    has_a_row_for_each_item = len(layout.criteria) == 1 and not layout.criteria[0].sign
    of_items = {name for name in names if has_a_row_for_each_item and _OF_ITEMS.search(name)}
    for question in questions:
        rows = [labels([row], names) for row in question.rows]
        of_items |= {name for name in names if _varies(name, [row.get(name) for row in rows])}
    return names - of_items, of_items


def labels(rows: Sequence[Row], columns: set[str]) -> dict[str, str]:
    """The rows' short values in these columns."""
    return {name: v for row in rows for name, v in row.labels(row.cells.keys() - columns).items()}


def _varies(name: str, values: Sequence[str | None]) -> bool:
    """A question's value stands on all of its rows, or only on the first, as when merged."""
    given = set(filter(None, values))
    if len(given) > 1:
        return True
    return not _OF_QUESTIONS.search(name) and any(values[1:]) and not all(values)
