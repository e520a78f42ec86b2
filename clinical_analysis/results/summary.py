"""A run's figures, over all its questions or over a group of them."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from inspect_ai import scorer as inspect

from clinical_analysis.results.losses import CAUSES, lost_to
from clinical_analysis.results.statistics.estimate import Bounded, Estimate, mean_of
from clinical_analysis.runs.columns import questions_by
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run, average_epochs
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.records import Record
from clinical_evals.scoring.stored import Scored
from clinical_evals.tasks.provenance import same_provider
from clinical_scorers.arithmetic import majority
from clinical_scorers.citations import STATUSES


class Coverage(Record):
    answered: int
    graded: int


class Score(Bounded):
    """The mean of the graded answers, as the benchmarks define it.

    The worst and best case are over all that was asked, and count an empty reply as unknown.
    """

    headline: Bounded
    """The figure to show and to rank by, in which an empty reply has earned nothing."""
    counted: int
    """The answers in the mean, with those that have no rating but cannot earn the top one."""
    planned: int


class Summary(Score):
    answered: int
    graded: int
    fully_graded: int
    """The answers about which no scorer has anything left to ask."""
    coverage: dict[str, Coverage]
    """By scorer, with the main one first."""
    confirmed_top_rating: Score | None
    words: float
    items: dict[str, Estimate]
    item_shares: dict[str, Estimate]
    """For each item, the fraction of the jurors who said yes."""
    ratings: dict[int, int]
    lost: dict[str, int]
    """The graded answers that missed the top rating, by cause."""
    juror_agreement: dict[str, float]
    without_own_provider: Estimate | None
    citations: dict[str, int]
    confirmed: Bounded | None
    """The share of answers that the citation check confirms."""
    supported_share: Bounded | None
    has_error: Bounded | None


def summarise(run: Run) -> Summary:
    measure, answered = run.measure, run.answered
    ratings = Counter(result.main.values.get("rating") for result in run.results)
    causes = Counter(map(lost_to, answered))
    ballots = ([vote.met for vote in item.votes] for result in answered for item in result.items)
    scorers = dict.fromkeys(
        [measure.scorer_name, *(name for r in run.results for name in r.scores)]
    )
    return Summary(
        **dict(score(run)),
        **dict(_coverage(run, measure.scorer_name)),
        fully_graded=sum(not result.is_ungraded for result in answered),
        coverage={name: _coverage(run, name) for name in scorers},
        confirmed_top_rating=score(run.confirmed) if run.statement_check else None,
        words=statistics.fmean([result.words for result in answered] or [math.nan]),
        items={key: mean_of(run.by_question(key)) for key in measure.shares},
        item_shares={id: mean_of(run.by_question(f"{id}_share")) for id in measure.items},
        ratings={rating: ratings[rating] for rating in measure.ratings},
        lost={cause: causes[cause] for cause in CAUSES if measure.ratings},
        juror_agreement=_juror_agreement(ballots),
        without_own_provider=_without_own_provider(run),
        citations=_citations(run),
        confirmed=_rate(run, lambda result: result.statement_check, "confirmed"),
        supported_share=_rate(run, lambda result: result.citation_check, "supported_share"),
        has_error=_rate(run, lambda result: result.fact_check, "has_error", worst=1),
    )


def score(run: Run) -> Score:
    """A run's headline figures."""
    proportion, top = run.headline.proportion, run.headline.top
    worst, best = (statistics.fmean(cases.values()) for cases in (run.worst_cases, run.best_cases))
    empty = sum(result.is_empty for result in run.results)
    return Score(
        **dict(mean_of(run.graded_values, proportion)),
        worst_case=worst,
        best_case=best + top * empty / run.planned,
        headline=Bounded(
            **dict(mean_of(run.known_values, proportion)), worst_case=worst, best_case=best
        ),
        counted=sum(result.value is not None for result in run.results),
        planned=run.planned,
    )


def summarise_groups(run: Run, column: str, rivals: Sequence[Run] = ()) -> dict[str, Summary]:
    """A summary for each of the column's values, or {} if the run has no such column.

    A question that the run's file leaves out stays in the group where its rivals have it.
    """
    groups = questions_by([run, *rivals], column) if questions_by([run], column) else {}
    return {value: summarise(run.only(ids)) for value, ids in groups.items()}


def _rate(
    run: Run, check_of: Callable[[Result], Scored | None], key: str, worst: int = 0
) -> Bounded | None:
    """A check's share among the replies that are not empty. None if the run lacks the check."""
    checks = [(result.id, check_of(result)) for result in run.results if not result.is_empty]
    if not any(check for _, check in checks):
        return None
    unreached = run.asked.keys() - {result.id for result in run.results}

    def by_question(unknown: float) -> dict[str, float]:
        def value(check: Scored | None) -> float:
            # A graded answer that cites nothing has no share of supporting sources.
            is_known = check and (check.is_graded or not math.isnan(check.values[key]))
            return check.values[key] if check and is_known else unknown

        values = [(id, value(check)) for id, check in checks]
        return average_epochs([*values, *((id, unknown) for id in unreached)])

    return Bounded(
        **dict(mean_of(by_question(math.nan))),
        worst_case=statistics.fmean(by_question(worst).values() or [math.nan]),
        best_case=statistics.fmean(by_question(1 - worst).values() or [math.nan]),
    )


def _coverage(run: Run, scorer: str) -> Coverage:
    scores = [result.scores.get(scorer) for result in run.answered]
    graded = [scored for scored in scores if scored and scored.is_graded]
    return Coverage(answered=len(scores), graded=len(graded))


def _without_own_provider(run: Run) -> Estimate | None:
    """The headline by the jurors of other providers than the system's."""
    measure, own = run.measure, same_provider(run.model_under_test, run.judges)
    if measure.role != "jurors" or not own or len(own) == len(run.judges):
        return None

    def without_own(verdict: Verdict) -> Verdict:
        if verdict.rule:
            return verdict
        others = [vote.met for vote in verdict.votes if vote.seat not in own]
        return verdict.model_copy(update={"met": majority(others)})

    def headline(result: Result) -> float | None:
        low, high = measure.bounds([without_own(item) for item in result.items])
        return low if math.isclose(low, high) else None

    return mean_of(average_epochs((result.id, headline(result)) for result in run.answered))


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


def _citations(run: Run) -> dict[str, int]:
    sources = [source for result in run.results for source in result.sources]
    statuses = Counter(source.status for source in sources)
    if not any(statuses):
        return {}
    return {
        "cited": len(sources),
        **{status: statuses[status] for status in STATUSES},
        "retracted": sum(source.retracted for source in sources),
    }
