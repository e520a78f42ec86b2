"""Which of two runs is ahead. Neither gains by failing, or by citing less exactly."""

import itertools
from collections.abc import Sequence
from enum import StrEnum

from clinical_analysis.results.statistics.differences import (
    SIGNIFICANT,
    Difference,
    at_equal_length,
    holm_levels,
    most_significant_lead,
    paired,
)
from clinical_analysis.results.statistics.estimate import Bounded, EstimatedDifference
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_evals.sources.same_work import same_work


class Outcome(StrEnum):
    """How the first of two runs stands against the second."""

    AHEAD = "ahead"
    BEHIND = "behind"
    NOT_TOLD_APART = "not told apart"
    """No lead is shown, whatever the missing grades are."""
    UNDECIDED = "cannot be compared"
    """The missing grades could decide it."""
    UNCONFIRMED = "unconfirmed lead"
    """One of them leads only by top ratings that it got by citing more sources."""


class Comparison(Difference, Bounded):
    """A minus B, with unanswered questions as zero.

    Its worst case has all that is ungraded or missing counted against A.
    """

    a: str
    b: str
    outcome: Outcome


def compare_runs(a: Run, b: Run, alpha: float = SIGNIFICANT) -> Comparison:
    """Compare two runs on their headline, over the questions that both were asked."""
    difference = _with_zeros(a, b, alpha)
    leader, other = (a, b) if difference.mean > 0 else (b, a)
    if not difference.is_significant:
        is_open = not graded_difference(a, b).n or _lowest_p_value(a, b) < alpha
        outcome = Outcome.UNDECIDED if is_open else Outcome.NOT_TOLD_APART
    elif not worst_case_difference(leader, other, alpha).shows_lead:
        outcome = Outcome.UNDECIDED
    elif not _without_broader_citing(leader, other, alpha).shows_lead:
        outcome = Outcome.UNCONFIRMED
    else:
        outcome = Outcome.AHEAD if leader is a else Outcome.BEHIND
    return Comparison(
        **dict(difference),
        a=a.system,
        b=b.system,
        outcome=outcome,
        worst_case=worst_case_difference(a, b).mean,
        best_case=0 - worst_case_difference(b, a).mean,
    )


def compare_pairs(runs: Sequence[Run]) -> list[Comparison]:
    """Compare every pair of the runs that have any grade, each at its level by Holm's method."""
    pairs = list(itertools.combinations((run for run in runs if run.graded_values), 2))
    levels = holm_levels([_with_zeros(a, b).p_value for a, b in pairs])
    return [compare_runs(a, b, alpha) for (a, b), alpha in zip(pairs, levels, strict=True)]


def graded_difference(a: Run, b: Run) -> Difference:
    """A minus B over the questions graded in both."""
    return paired(a.graded_values, b.graded_values, a.headline.proportion)


def worst_case_difference(a: Run, b: Run, alpha: float = SIGNIFICANT) -> Difference:
    """A minus B with all that is unknown counted against A."""
    return paired(a.worst_cases, b.best_cases, a.headline.proportion, alpha)


def equal_length_difference(a: Run, b: Run) -> EstimatedDifference | None:
    """A minus B over the questions graded in both, as if their two answers were as long."""
    ours, theirs = a.graded_values, b.graded_values
    words_a, words_b = (
        run.by_question(lambda r: None if r.value is None else r.words) for run in (a, b)
    )
    both = [id for id in ours if id in theirs]
    differences = [ours[id] - theirs[id] for id in both]
    ratios = [words_a[id] / words_b[id] for id in both]
    return at_equal_length(differences, ratios, a.headline.scale)


def share_statement_check(*runs: Run) -> bool:
    """Whether all have a confirmed top rating, from the same instructions and judge."""
    first, *others = (run.statement_check for run in runs)
    return bool(first) and all(other == first for other in others)


def _with_zeros(a: Run, b: Run, alpha: float = SIGNIFICANT) -> Difference:
    return paired(a.values_with_zeros, b.values_with_zeros, a.headline.proportion, alpha)


def _lowest_p_value(a: Run, b: Run) -> float:
    """The lowest that any values of the missing grades could give, for a lead of either run."""
    ranges = [
        (a.worst_cases[id] - b.best_cases[id], a.best_cases[id] - b.worst_cases[id])
        for id in a.asked
        if id in b.asked
    ]
    sides = (ranges, [(-high, -low) for low, high in ranges])
    return min(most_significant_lead(side, a.headline.proportion) for side in sides)


def _without_broader_citing(leader: Run, other: Run, alpha: float) -> Difference:
    """The leader's worst case, with a tie wherever it may have won only by citing more sources.

    Jurors look for a match among all that an answer cites, and an answer without markers cites all
    that was attached. So such a win counts only if the answer's statements confirm it.
    """
    rivals, lows = other.epochs_by_question, dict(leader.worst_cases)
    for result in leader.results:
        is_unconfirmed = result.is_rated and result.value and not result.confirmed.value
        if is_unconfirmed and any(_cites_more(result, rival) for rival in rivals[result.id]):
            lows[result.id] = min(lows[result.id], other.best_cases[result.id])
    return paired(lows, other.best_cases, leader.headline.proportion, alpha)


def _cites_more(result: Result, rival: Result) -> bool:
    """Whether it cites every source that the rival does, and others too."""
    ours, theirs = result.main.grading.answer.sources, rival.main.grading.answer.sources
    return 0 < len(theirs) < len(ours) and all(
        any(same_work(source, own) for own in ours) for source in theirs
    )
