"""The release gate of `compare --margin`. All that is unknown counts against the candidate."""

import math
from collections import Counter
from collections.abc import Iterator

from clinical_analysis.render.terminal import number
from clinical_analysis.results.comparison.differences import (
    worst_case_difference,
)
from clinical_analysis.results.comparison.verdict import statement_check_mismatch
from clinical_analysis.results.statistics.differences import Difference
from clinical_analysis.runs.results import Run, differing_settings
from clinical_evals.records import Record
from clinical_evals.scoring.gaps import Gap


class Gate(Record):
    passed: bool
    reasons: list[str]
    """Why it did not pass."""
    margin: float
    """In points out of 100."""
    gap: Difference
    """A minus B, with all that is unknown counted against A."""
    confirmed_gap: Difference | None
    """The same for the confirmed top rating, where the gate holds on that too."""
    note: str | None
    """Why it went by the headline alone, on a benchmark that has a confirmed top rating."""


def gate(a: Run, b: Run, margin: float) -> Gate:
    """Passed only if A is shown to be less than `margin` points behind B."""
    gap, confirmed_gap, note = worst_case_difference(a, b), None, None
    reasons = [*_disqualifications(a, b), *_margin_failures(gap, a.headline.scale, margin)]
    counted = a, b
    if not (obstacle := statement_check_mismatch(a, b)):
        confirmed_gap = worst_case_difference(a.confirmed, b.confirmed)
        if short := list(_margin_failures(confirmed_gap, a.headline.scale, margin)):
            reasons += [f"Confirmed top rating: {reason}" for reason in short]
            counted = a.confirmed, b.confirmed
    elif a.measure.ratings:
        note = f"The gate went by the headline alone, not the confirmed top rating: {obstacle}."
    if reasons:
        reasons += _counted_against(*counted)
    return Gate(
        passed=not reasons,
        reasons=reasons,
        margin=margin,
        gap=gap,
        confirmed_gap=confirmed_gap,
        note=note,
    )


def _disqualifications(a: Run, b: Run) -> Iterator[str]:
    """The reasons to fail the gate whatever the scores are."""
    if differing := differing_settings(a, b):
        yield f"The runs are not comparable: they differ in {', '.join(differing)}."
    if a.asked.keys() != b.asked.keys():
        yield (
            f"The runs were asked different questions: {a.system} {len(a.asked)} and {b.system} "
            f"{len(b.asked)}, with {len(a.asked.keys() & b.asked.keys())} in common."
        )
    for run in (a, b):
        if run.missing:
            yield f"The run of {run.system} is unfinished."
        elif not run.by_question(run.headline.key):
            yield f"Nothing of {run.system} is graded."


def _margin_failures(gap: Difference, scale: int, margin: float) -> Iterator[str]:
    low, high, limit = scale * gap.ci_low, scale * gap.ci_high, f"{0 - margin:g}"
    if math.isnan(low):
        yield f"There are too few questions to tell: {gap.n} give no interval."
    elif round(low, 9) <= -margin:
        yield f"The interval's lower end, {number(low, 2)} points, is not above {limit}."
        if high > -margin:
            yield (
                f"There are too few questions to tell: with {gap.n}, the interval reaches from "
                f"below {limit} up to {number(high, 2)}."
            )


def _counted_against(a: Run, b: Run) -> Iterator[str]:
    """The missing answers and grades that the gate counted against A."""
    if unanswered := len(a.results) - len(a.answered):
        yield f"{a.system} left {unanswered} of {a.planned} unanswered, which count as zero."
    lacks = {
        "worst": (a, [r for r in a.answered if r.value is None]),
        "best": (b, [r for r in b.results if not r.is_empty and r.value is None]),
    }
    for case, (run, results) in lacks.items():
        for gap, count in Counter(result.gap or Gap.UNDECIDED for result in results).items():
            lack = f"{count} of {run.planned} {gap.what}"
            yield f"{run.system} has {lack}, which count at their {case}."
