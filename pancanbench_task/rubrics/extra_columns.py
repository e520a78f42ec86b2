"""A rubric's other columns: whether each describes questions, like a topic, or items."""

import re
from collections.abc import Iterator, Sequence

from clinical_evals.errors import some
from clinical_evals.files.questions import read_labels
from clinical_evals.files.tables import Row
from pancanbench_task.rubrics.questions import Question

# These names decide where the values cannot, as when only first items are marked critical.
_ITEM_HEADING = re.compile(
    r"(^|_)(critical|essential|mandatory|item|criterion|(written|checked)_by)(_|$)"
)
_QUESTION_HEADING = re.compile(r"(^|_)(topic|specialty|speciality|question)(_|$)")


def item_columns(
    questions: Sequence[Question], names: set[str], has_a_row_for_each_item: bool
) -> set[str]:
    """Those of a sheet's other columns that describe items. This holds for the whole sheet."""
    named = {n for n in names if _ITEM_HEADING.search(n) and not _QUESTION_HEADING.search(n)}
    of_items = named if has_a_row_for_each_item else set()
    for question in questions:
        rows = [labels([row], names) for row in question.rows]
        of_items |= {name for name in names if _varies(name, [row.get(name) for row in rows])}
    return of_items


def column_notes(questions: Sequence[Question], names: set[str]) -> Iterator[str]:
    """Warnings about columns that may not be read as their author meant."""
    topics = {name for name in names if _QUESTION_HEADING.search(name)}
    if unknown := sorted(name for name in names - topics if not _ITEM_HEADING.search(name)):
        yield f"these columns play no part in asking or grading: {some(unknown)}"
    for name in sorted(topics):
        if lacking := [question.id for question in questions if not labels(question.rows, {name})]:
            yield (
                f"{name} is empty for question {some(lacking)}. A cell that is merged across "
                "questions counts only for the first, so unmerge it and fill it down"
            )


def labels(rows: Sequence[Row], columns: set[str]) -> dict[str, str]:
    """The rows' short values in these columns."""
    return {name: v for row in rows for name, v in read_labels(row, columns).items()}


def _varies(name: str, values: Sequence[str | None]) -> bool:
    """A question's value stands on all of its rows, or only on the first, as when merged."""
    given = set(filter(None, values))
    if len(given) > 1:
        return True
    return not _QUESTION_HEADING.search(name) and any(values[1:]) and not all(values)
