"""One run minus another, by each way of counting what has no grade."""

from clinical_analysis.logs.results import Result, Run, averaged
from clinical_analysis.statistics.differences import Difference, paired
from clinical_analysis.statistics.length import AtEqualLength, at_equal_length


def difference(a: Run, b: Run) -> Difference:
    """Over the questions graded in both, by the test that suits the headline."""
    key = a.headline.key
    return paired(a.by_question(key), b.by_question(key), a.headline.proportion)


def with_unanswered_as_zero(a: Run, b: Run) -> Difference:
    return paired(a.with_zeros(), b.with_zeros(), a.headline.proportion)


def with_equal_length(a: Run, b: Run) -> AtEqualLength | None:
    """Over the questions graded in both, as if their two answers were as long."""
    ours, theirs = a.by_question(a.headline.key), b.by_question(a.headline.key)
    words_a, words_b = (
        averaged((result.id, result.words) for result in run.results if result.value is not None)
        for run in (a, b)
    )
    both = [id for id in ours if id in theirs]
    gaps = [ours[id] - theirs[id] for id in both]
    return at_equal_length(gaps, [words_a[id] / words_b[id] for id in both])


def least_for_first(a: Run, b: Run) -> Difference:
    """With unanswered questions as zero, and all that is unknown counted against A.

    That B's provider was down says nothing about B, so those questions are unknown too.
    """

    def at_best(result: Result) -> float:
        return result.bounds[1] if result.answer or result.main.grading.answer.outage else 0

    rival = b.for_all_asked(at_best, missing=100 / b.headline.scale)
    return paired(a.worst_cases(), rival, a.headline.proportion)
