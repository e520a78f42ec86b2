"""Counts of faults and of missed items, each beside what was and was not decided."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from clinical_analysis.runs.columns import BLANK, column_name
from clinical_analysis.runs.results import Run
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.records import Record
from clinical_scorers.citations import support_of

INVENTED = ("not_found", "mismatched")
FAULT_LABELS = {
    "penalties": "Triggered penalties",
    "claims": "Wrong claims",
    "citations": "Invented citations",
    "statements": "Contradicted statements",
}


class Count(Record):
    found: int
    """Among those that were decided."""
    decided: int
    undecided: int
    unchecked_answers: int = 0
    """Answers whose entries could not be listed, and so are in none of the other counts."""


def faults(run: Run) -> dict[str, Count]:
    """By the keys of `FAULT_LABELS`, for those that the run looks for."""
    entries, unchecked = defaultdict[str, list[bool | None]](list), Counter[str]()
    for result in run.answered:
        for item in result.main.grading.verdicts:
            if item.is_penalty:
                entries["penalties"].append(item.met)
        if check := result.having("wrong_claims"):
            entries["claims"] += map(_is_unmet, check.grading.verdicts)
            unchecked["claims"] += bool(check.grading.answer.problem)
        if check := result.having("confirmed"):
            supports = map(support_of, check.grading.verdicts)
            entries["statements"] += [s == "contradicted" if s else None for s in supports]
            unchecked["statements"] += bool(check.grading.answer.problem)
        if result.having("cited") or result.main.grading.evidence == "resolved":
            entries["citations"] += [
                None if s.status in (None, "unreachable", "unverified") else s.status in INVENTED
                for s in result.sources
            ]
    return {
        kind: _count(entries[kind], unchecked[kind]) for kind in FAULT_LABELS if kind in entries
    }


def missed_items(run: Run, column: str) -> dict[str, Count]:
    """By the value of a column that describes items, such as `critical`. Empty without it.

    An item is missed if it is not met or its question is unanswered, and a penalty if it is met.
    """
    name, entries = column_name(column), defaultdict[str, list[bool | None]](list)
    for result in run.results:
        for item in result.main.grading.verdicts:
            value = result.item_columns.get(item.id, {}).get(name, BLANK)
            missed = item.met if item.is_penalty else _is_unmet(item)
            entries[value].append(not item.is_penalty if result.is_empty else missed)
    values = sorted(entries, key=lambda value: (value == BLANK, value))
    return {} if values == [BLANK] else {value: _count(entries[value]) for value in values}


def _is_unmet(verdict: Verdict) -> bool | None:
    return None if verdict.met is None else not verdict.met


def _count(entries: Sequence[bool | None], unchecked_answers: int = 0) -> Count:
    return Count(
        found=entries.count(True),
        decided=len(entries) - entries.count(None),
        undecided=entries.count(None),
        unchecked_answers=unchecked_answers,
    )
