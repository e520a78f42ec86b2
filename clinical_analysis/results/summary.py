"""A run's figures, over all its questions or over a group of them."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from clinical_analysis.results.losses import CAUSES, lost_to
from clinical_analysis.runs.columns import questions_by
from clinical_analysis.runs.results import Result, Run, averaged
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.records import Record
from clinical_evals.scoring.gaps import is_graded
from clinical_evals.scoring.metrics import interval, juror_agreement
from clinical_evals.tasks.provenance import same_provider
from clinical_scorers.arithmetic import majority
from clinical_scorers.citations import STATUSES


class Mean(Record):
    """A mean over questions, with its 95% interval."""

    n: int
    mean: float
    stderr: float
    ci_low: float
    ci_high: float


class Coverage(Record):
    answered: int
    graded: int


class BoundedMean(Mean):
    """The mean is over graded questions. The worst and best case are over all that were asked."""

    counted: int
    """The answers in the mean, with those that have no rating but cannot earn the top one."""
    planned: int
    worst_case: float
    best_case: float

    @property
    def has_gaps(self) -> bool:
        """Whether what is unanswered, undecided or missing could move the result."""
        return self.worst_case < self.best_case


class Summary(BoundedMean):
    answered: int
    graded: int
    coverage: dict[str, Coverage]
    """By scorer, with the main one first."""
    confirmed_top_rating: BoundedMean | None
    words: float
    items: dict[str, Mean]
    item_shares: dict[str, Mean]
    """For each item, the fraction of the jurors who said yes."""
    ratings: dict[int, int]
    lost: dict[str, int]
    """The graded answers that missed the best result, by cause."""
    juror_agreement: dict[str, float]
    without_own_provider: Mean | None
    citations: dict[str, int]
    supported_share: Mean | None
    has_error: Mean | None

    def graded_by(self, scorer: str | None = None) -> str:
        """The headline's or a scorer's coverage, of all the answers that were asked for."""
        if scorer and scorer not in self.coverage:
            return "not run"
        return f"{self.coverage[scorer].graded if scorer else self.counted} of {self.planned}"


def other_checks(summaries: Iterable[Summary]) -> dict[str, str]:
    """Labels by name, for the scorers besides the main one."""
    names = (name for each in summaries for name in list(each.coverage)[1:])
    return {name: name.replace("_", " ") for name in names}


def mean_of(by_question: Mapping[str, float], proportion: bool = True) -> Mean:
    values = list(by_question.values())
    low, high = interval(values, proportion)
    return Mean(
        n=len(values),
        mean=statistics.fmean(values) if values else math.nan,
        stderr=statistics.stdev(values) / math.sqrt(len(values)) if values[1:] else math.nan,
        ci_low=low,
        ci_high=high,
    )


def _bounded_mean(run: Run) -> BoundedMean:
    return BoundedMean(
        **dict(mean_of(run.by_question(run.headline.key), run.headline.proportion)),
        counted=sum(result.value is not None for result in run.results),
        planned=run.planned,
        worst_case=statistics.fmean(run.worst_cases().values()),
        best_case=statistics.fmean(run.best_cases().values()),
    )


def summary(run: Run) -> Summary:
    measure, answered = run.measure, run.answered
    ratings = Counter(result.main.values.get("rating") for result in run.results)
    causes = Counter(lost_to(result.main) for result in answered)
    verdicts = [verdict for result in answered for verdict in result.main.grading.verdicts]
    scorers = dict.fromkeys([measure.name, *(name for r in run.results for name in r.scores)])

    def extra(key: str) -> Mean | None:
        is_scored = any(result.having(key) for result in run.results)
        return mean_of(run.by_question(key)) if is_scored else None

    return Summary(
        **dict(_bounded_mean(run)),
        **dict(_coverage(run, measure.name)),
        coverage={name: _coverage(run, name) for name in scorers},
        confirmed_top_rating=_bounded_mean(run.confirmed) if run.statement_check else None,
        words=statistics.fmean([result.words for result in answered] or [math.nan]),
        items={key: mean_of(run.by_question(key)) for key in measure.shares},
        item_shares={id: mean_of(run.by_question(f"{id}_share")) for id in measure.items},
        ratings={rating: ratings[rating] for rating in measure.ratings},
        lost={cause: causes[cause] for cause in CAUSES if measure.ratings},
        juror_agreement=juror_agreement([vote.met for vote in v.votes] for v in verdicts),
        without_own_provider=_without_own_provider(run),
        citations=_citations(run),
        supported_share=extra("supported_share"),
        has_error=extra("has_error"),
    )


def breakdown(run: Run, column: str, rivals: Sequence[Run] = ()) -> dict[str, Summary]:
    """A summary for each of the column's values, or {} if the run has no such column.

    A question that the run's file leaves out stays in the group where its rivals have it.
    """
    groups = questions_by([run, *rivals], column) if questions_by([run], column) else {}
    return {value: summary(run.only(ids)) for value, ids in groups.items()}


def _coverage(run: Run, scorer: str) -> Coverage:
    scores = [result.scores.get(scorer) for result in run.answered]
    graded = [scored for scored in scores if scored and is_graded(scored)]
    return Coverage(answered=len(scores), graded=len(graded))


def _without_own_provider(run: Run) -> Mean | None:
    measure, own = run.measure, same_provider(run.model_under_test, run.judges)
    if measure.role != "jurors" or not own or len(own) == len(run.judges):
        return None

    def without_own(verdict: Verdict) -> Verdict:
        if verdict.rule:
            return verdict
        others = [vote.met for vote in verdict.votes if vote.seat not in own]
        return verdict.model_copy(update={"met": majority(others)})

    def headline(result: Result) -> float | None:
        low, high = measure.bounds([without_own(v) for v in result.main.grading.verdicts])
        return low if low == high else None

    return mean_of(averaged((r.id, headline(r)) for r in run.answered))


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
