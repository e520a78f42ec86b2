"""A run's figures, over all its questions or over a group of them."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from typing import cast

from inspect_ai import scorer as inspect

from clinical_analysis.results.losses import CAUSES, lost_to
from clinical_analysis.results.statistics.estimate import Bounded, Estimate, bounded_mean, mean_of
from clinical_analysis.runs.columns import questions_by
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run, average_epochs
from clinical_evals.records import Record
from clinical_evals.scoring.stored import Scored


class Coverage(Record):
    answered: int
    graded: int


class Means(Bounded):
    """The mean of the graded answers, as the benchmarks define it.

    The worst and best case are over all that was asked, and count an empty reply as unknown.
    """

    headline: Bounded
    """The figure to show and to rank by, in which an empty reply has earned nothing."""
    counted: int
    """The answers in the mean, with those that have no rating but cannot earn the top one."""
    planned: int


class Summary(Means, Coverage):
    fully_graded: int
    """The answers about which no scorer has anything left to ask."""
    coverage: dict[str, Coverage]
    """By scorer, with the main one first."""
    confirmed_top_rating: Means | None
    words: float
    items: dict[str, Estimate]
    item_shares: dict[str, Estimate]
    """For each item, the fraction of the jurors who said yes."""
    ratings: dict[int, int]
    lost: dict[str, int]
    """The graded answers that missed the top rating, by cause."""
    juror_agreement: dict[str, float]
    has_error: Bounded | None
    """The share of the replies that are not empty which have a wrong claim."""
    confirmed: Bounded | None
    """For a rubric, the share of the answers that their sources bear out."""


def summarise(run: Run) -> Summary:
    measure, answered = run.measure, run.answered
    ratings = Counter(result.main.values.get("rating") for result in run.results)
    causes = Counter(map(lost_to, answered))
    scorers = [measure.scorer_name, *(name for result in run.results for name in result.scores)]
    graded = Counter(name for r in answered for name, own in r.scores.items() if own.is_graded)
    confirmed = _share_with(run, "confirmed", lambda result: result.statement_check, worst=0)
    return Summary(
        **dict(_means(run)),
        answered=len(answered),
        graded=graded[measure.scorer_name],
        fully_graded=sum(not result.is_ungraded for result in answered),
        coverage={name: Coverage(answered=len(answered), graded=graded[name]) for name in scorers},
        confirmed_top_rating=_means(run.confirmed) if run.statement_check else None,
        words=statistics.fmean([result.words for result in answered] or [math.nan]),
        items={key: mean_of(run.score_key(key)) for key in measure.shares},
        item_shares={id: mean_of(run.score_key(f"{id}_share")) for id in measure.items},
        ratings={rating: ratings[rating] for rating in measure.ratings},
        lost={cause: causes[cause] for cause in CAUSES if measure.ratings},
        juror_agreement=_juror_agreement(answered),
        has_error=_share_with(run, "has_error", lambda result: result.fact_check, worst=1),
        confirmed=None if measure.ratings else confirmed,
    )


def summarise_groups(run: Run, column: str, rivals: Sequence[Run]) -> dict[str, Summary]:
    """A summary for each of the column's values, or {} if the run has no such column.

    A question that the run's file leaves out stays in the group where its rivals have it.
    """
    groups = questions_by([run, *rivals], column) if questions_by([run], column) else {}
    return {value: summarise(run.only(ids)) for value, ids in groups.items()}


def headline_of(run: Run) -> Bounded:
    """The figure to show and to rank by, in which an empty reply has earned nothing."""
    known = run.by_question(lambda result: result.known_value)
    return bounded_mean(known, run.worst_cases, run.best_cases, run.headline.proportion)


def _means(run: Run) -> Means:
    headline, empty = headline_of(run), sum(result.is_empty for result in run.results)
    return Means(
        **dict(mean_of(run.graded_values, run.headline.proportion)),
        worst_case=headline.worst_case,
        best_case=headline.best_case + run.headline.top * empty / run.planned,
        headline=headline,
        counted=sum(result.value is not None for result in run.results),
        planned=run.planned,
    )


def _share_with(
    run: Run, key: str, check_of: Callable[[Result], Scored | None], worst: int
) -> Bounded | None:
    """The mean of a check's key, if it ran. An empty reply is not confirmed, and lowers no rate."""
    if not any(map(check_of, run.answered)):
        return None

    def by_question(unknown: float) -> dict[str, float]:
        def value(result: Result) -> float | None:
            if result.is_empty:
                return None if worst else 0
            found = check.values[key] if (check := check_of(result)) else math.nan
            return unknown if math.isnan(found) else found

        unreached = (id for id, done in run.epochs_by_question.items() if not done)
        return run.by_question(value) | average_epochs((id, unknown) for id in unreached)

    return bounded_mean(by_question(math.nan), by_question(worst), by_question(1 - worst))


def _juror_agreement(results: Sequence[Result]) -> dict[str, float]:
    """The share of unanimous items, and Krippendorff's alpha.

    Unanimity counts only items on which the whole panel voted, and alpha any with two votes.
    """
    ballots = [[v.met for v in item.votes] for r in results for item in r.items if item.votes[1:]]
    full = [len(set(ballot)) == 1 for ballot in ballots if None not in ballot]
    cast_votes = ([str(vote) for vote in ballot if vote is not None] for ballot in ballots)
    votes = [ballot for ballot in cast_votes if len(ballot) > 1]
    varied = len({vote for ballot in votes for vote in ballot}) > 1
    alpha = cast(inspect.MetricProtocol, inspect.krippendorff_alpha())
    units = [inspect.SampleScore(score=inspect.Score(value=ballot)) for ballot in votes]
    return {
        "unanimous": statistics.fmean(full or [math.nan]),
        "alpha": cast(float, alpha(units)) if varied else math.nan,
    }
