"""A run's figures, over all its questions or over a group of them."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from inspect_ai import scorer as inspect

from clinical_analysis.results.losses import CAUSES, lost_to
from clinical_analysis.results.statistics.estimate import Bounded, Estimate, bounded_mean, mean_of
from clinical_analysis.runs.columns import questions_by
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run, average_epochs
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.records import Record
from clinical_evals.scoring.stored import Scored
from clinical_evals.tasks.provenance import same_provider
from clinical_scorers.arithmetic import majority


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


class Summary(Means):
    answered: int
    graded: int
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
    without_own_provider: Bounded | None
    """The headline by the jurors of other providers than the system's."""
    confirmed: Bounded | None
    """The share of answers that the citation check confirms."""
    has_error: Bounded | None
    """The share of the replies that are not empty which have a wrong claim."""


def summarise(run: Run) -> Summary:
    measure, answered = run.measure, run.answered
    ratings = Counter(result.main.values.get("rating") for result in run.results)
    causes = Counter(map(lost_to, answered))
    ballots = ([vote.met for vote in item.votes] for result in answered for item in result.items)
    scorers = dict.fromkeys(
        [measure.scorer_name, *(name for r in run.results for name in r.scores)]
    )
    return Summary(
        **dict(_means(run)),
        **dict(_coverage(run, measure.scorer_name)),
        fully_graded=sum(not result.is_ungraded for result in answered),
        coverage={name: _coverage(run, name) for name in scorers},
        confirmed_top_rating=_means(run.confirmed) if run.statement_check else None,
        words=statistics.fmean([result.words for result in answered] or [math.nan]),
        items={key: mean_of(run.score_key(key)) for key in measure.shares},
        item_shares={id: mean_of(run.score_key(f"{id}_share")) for id in measure.items},
        ratings={rating: ratings[rating] for rating in measure.ratings},
        lost={cause: causes[cause] for cause in CAUSES if measure.ratings},
        juror_agreement=_juror_agreement(ballots),
        without_own_provider=_without_own_provider(run),
        confirmed=_share(run, lambda r: r.statement_check, "confirmed", worst=0, if_empty=0),
        has_error=_share(run, lambda r: r.fact_check, "has_error", worst=1, if_empty=None),
    )


def headline_of(run: Run) -> Bounded:
    """The figure to show and to rank by, in which an empty reply has earned nothing."""
    return bounded_mean(run.known_values, run.worst_cases, run.best_cases, run.headline.proportion)


def summarise_groups(run: Run, column: str, rivals: Sequence[Run] = ()) -> dict[str, Summary]:
    """A summary for each of the column's values, or {} if the run has no such column.

    A question that the run's file leaves out stays in the group where its rivals have it.
    """
    groups = questions_by([run, *rivals], column) if questions_by([run], column) else {}
    return {value: summarise(run.only(ids)) for value, ids in groups.items()}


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


def _share(
    run: Run,
    check_of: Callable[[Result], Scored | None],
    key: str,
    worst: int,
    if_empty: int | None,
) -> Bounded | None:
    """The share of answers for which a check's key is 1. None if the run lacks the check."""
    if not any(map(check_of, run.answered)):
        return None

    def by_question(unknown: float) -> dict[str, float]:
        def value(result: Result) -> float | None:
            found = check.values[key] if (check := check_of(result)) else math.nan
            return if_empty if result.is_empty else unknown if math.isnan(found) else found

        unreached = ((id, unknown) for id, done in run.epochs_by_question.items() if not done)
        return run.by_question(value) | average_epochs(unreached)

    return bounded_mean(by_question(math.nan), by_question(worst), by_question(1 - worst))


def _coverage(run: Run, scorer: str) -> Coverage:
    scores = [result.scores.get(scorer) for result in run.answered]
    graded = [scored for scored in scores if scored and scored.is_graded]
    return Coverage(answered=len(scores), graded=len(graded))


def _without_own_provider(run: Run) -> Bounded | None:
    own = same_provider(run.model_under_test, run.judges)
    if run.measure.role != "jurors" or not own or len(own) == len(run.judges):
        return None

    def by_the_others(verdict: Verdict) -> Verdict:
        others = [vote.met for vote in verdict.votes if vote.seat not in own]
        return verdict if verdict.rule else verdict.model_copy(update={"met": majority(others)})

    return headline_of(run.decided_by(by_the_others))


def _juror_agreement(ballots: Iterable[Sequence[bool | None]]) -> dict[str, float]:
    """The share of unanimous items, and Krippendorff's alpha.

    Unanimity counts only items on which the whole panel voted, and alpha any with two votes.
    """
    panels = [ballot for ballot in ballots if len(ballot) > 1]
    full = [len(set(ballot)) == 1 for ballot in panels if None not in ballot]
    cast_votes = ([str(vote) for vote in ballot if vote is not None] for ballot in panels)
    votes = [ballot for ballot in cast_votes if len(ballot) > 1]
    varied = len({vote for ballot in votes for vote in ballot}) > 1
    alpha = cast(inspect.MetricProtocol, inspect.krippendorff_alpha())
    units = [inspect.SampleScore(score=inspect.Score(value=ballot)) for ballot in votes]
    return {
        "unanimous": sum(full) / len(full) if full else math.nan,
        "alpha": cast(float, alpha(units)) if varied else math.nan,
    }
