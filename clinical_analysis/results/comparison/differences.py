"""Paired differences between two runs, under each way of counting missing grades."""

from clinical_analysis.results.statistics.differences import (
    Difference,
    most_significant_lead,
    paired,
)
from clinical_analysis.results.statistics.estimate import EstimatedDifference
from clinical_analysis.results.statistics.length import at_equal_length
from clinical_analysis.runs.results import Run, averaged


def difference(a: Run, b: Run) -> Difference:
    """Over the questions graded in both, by the test that suits the headline."""
    key = a.headline.key
    return paired(a.by_question(key), b.by_question(key), a.headline.proportion)


def with_unanswered_as_zero(a: Run, b: Run) -> Difference:
    return paired(a.with_zeros(), b.with_zeros(), a.headline.proportion)


def with_equal_length(a: Run, b: Run) -> EstimatedDifference | None:
    """Over the questions graded in both, as if their two answers were as long."""
    ours, theirs = a.by_question(a.headline.key), b.by_question(a.headline.key)
    words_a, words_b = (
        averaged((result.id, result.words) for result in run.results if result.value is not None)
        for run in (a, b)
    )
    both = [id for id in ours if id in theirs]
    gaps = [ours[id] - theirs[id] for id in both]
    return at_equal_length(gaps, [words_a[id] / words_b[id] for id in both], a.headline.scale)


def worst_case_difference(a: Run, b: Run) -> Difference:
    """With all that is unknown counted against A. Only an empty reply of B's is a zero."""
    return paired(a.worst_cases(), b.ceilings(), a.headline.proportion)


def bounds(a: Run, b: Run) -> tuple[float, float]:
    """The least and the most that the mean difference can be, whatever the missing grades are."""
    return worst_case_difference(a, b).difference, 0 - worst_case_difference(b, a).difference


def lowest_p_value(a: Run, b: Run) -> float:
    """The lowest that any values of the missing grades could give, for a lead of either run."""
    lows_a, lows_b, highs_a, highs_b = a.worst_cases(), b.worst_cases(), a.ceilings(), b.ceilings()
    ranges = [(lows_a[q] - highs_b[q], highs_a[q] - lows_b[q]) for q in lows_a if q in lows_b]
    sides = (ranges, [(-high, -low) for low, high in ranges])
    return min(most_significant_lead(side, a.headline.proportion) for side in sides)
