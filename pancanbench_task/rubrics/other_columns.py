"""A rubric's other columns: which are in doubt, which describe questions, and which items."""

import re
from collections.abc import Iterable, Sequence

from clinical_evals.errors import InputError
from clinical_evals.files.questions import read_labels, refuse_unasked_context, words_in
from clinical_evals.files.tables import Row
from pancanbench_task.rubrics.headings import Layout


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
    "hospital clinic site owner name"
)
_LONGEST_LABEL_WORDS = 3


def refuse_doubtful_columns(rows: Sequence[Row], layout: Layout) -> None:
    """Stop if a column that would be neither asked nor graded may have been meant to be."""
    refuse_unasked_context(rows, layout.others)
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
    """A question's value stands on all of its rows, or only on the first."""
    if len(set(filter(None, values))) > 1:
        return True
    return not _OF_QUESTIONS.search(name) and any(values[1:]) and not all(values)
