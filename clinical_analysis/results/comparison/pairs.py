"""Which runs of a ranking can be told apart."""

import itertools
from collections.abc import Sequence
from typing import Literal

from clinical_analysis.results.comparison.differences import (
    bounds,
    lowest_p_value,
    with_unanswered_as_zero,
)
from clinical_analysis.results.comparison.verdict import lead_holds
from clinical_analysis.results.statistics.differences import SIGNIFICANT, Difference, holm
from clinical_analysis.runs.results import Run

Outcome = Literal["told apart", "not told apart", "cannot be compared"]


class Pair(Difference):
    """A minus B, with unanswered questions as zero."""

    a: str
    b: str
    p_holm: float
    worst_case: float
    """With all that is ungraded or missing counted against A."""
    best_case: float
    outcome: Outcome
    """It is "cannot be compared" if the missing grades could give either other outcome."""


def pairs(runs: Sequence[Run]) -> list[Pair]:
    """Every pair, in the order given, but for ungraded runs and a run with its corrected copy."""
    graded = [run for run in runs if run.by_question(run.headline.key)]
    tested = [
        (a, b, with_unanswered_as_zero(a, b))
        for a, b in itertools.combinations(graded, 2)
        if a.first_task_id != b.first_task_id
    ]
    corrected = holm([gap.p_value for _, _, gap in tested])
    lowest = holm([lowest_p_value(a, b) for a, b, _ in tested])
    return [
        _pair(a, b, gap, p_holm, p_lowest)
        for (a, b, gap), p_holm, p_lowest in zip(tested, corrected, lowest, strict=True)
    ]


def _pair(a: Run, b: Run, gap: Difference, p_holm: float, p_lowest: float) -> Pair:
    outcome: Outcome = "cannot be compared"
    if p_holm < SIGNIFICANT and (lead_holds(a, b) or lead_holds(b, a)):
        outcome = "told apart"
    elif p_lowest >= SIGNIFICANT:
        outcome = "not told apart"
    worst, best = bounds(a, b)
    return Pair(
        **dict(gap),
        a=a.system,
        b=b.system,
        p_holm=p_holm,
        worst_case=worst,
        best_case=best,
        outcome=outcome,
    )
