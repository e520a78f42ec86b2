"""Comparable runs, ranked, with the figures that belong beside each score."""

import itertools
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from clinical_analysis.logs.runs import Result, Run, averaged
from clinical_analysis.statistics.differences import holm, paired
from clinical_evals.records import Record
from clinical_scorers.judging.verdicts import Verdict
from clinical_scorers.running.provenance import judge_warnings, same_provider
from clinical_scorers.scorers.citation_check import STATUSES
from clinical_scorers.scorers.metrics import interval, juror_agreement


class Mean(Record):
    """A mean over questions, with its 95% interval."""

    n: int
    mean: float
    stderr: float
    ci_low: float
    ci_high: float


class Standing(Mean):
    system: str
    log: str
    planned: int
    answered: int
    graded: int
    worst_case: float
    best_case: float
    words: float
    not_told_apart_from: list[str]
    notes: list[str]
    items: dict[str, Mean]
    ratings: dict[int, int]
    juror_agreement: dict[str, float]
    without_own_provider: Mean | None
    citations: dict[str, int]
    supported_share: Mean | None
    has_error: Mean | None


class Leaderboard(Record):
    benchmark: str
    release: str
    measure: str
    label: str
    scale: int
    """What turns the measure into points out of 100."""
    benchmark_result: bool
    settings: dict[str, str]
    standings: list[Standing]


def comparable_groups(runs: Iterable[Run]) -> list[list[Run]]:
    """The runs that may share a ranking, best first."""
    groups = defaultdict(list)
    for run in runs:
        groups[*run.settings().values(), run.provenance.subset].append(run)

    def worst_last(run: Run) -> float:
        scores = run.by_question(run.headline.key).values()
        return -statistics.fmean(scores) if scores else math.inf

    order = sorted(groups, key=lambda key: (not groups[key][0].is_benchmark_result, key))
    return [sorted(groups[key], key=worst_last) for key in order]


def leaderboard(runs: Sequence[Run]) -> Leaderboard:
    first = runs[0]
    scores = {run.system: run.by_question(run.headline.key) for run in runs}
    pairs = list(itertools.combinations(scores, 2))
    p_values = holm([paired(scores[a], scores[b]).p_value for a, b in pairs])
    close = {frozenset(pair) for pair, p in zip(pairs, p_values, strict=True) if p >= 0.05}
    return Leaderboard(
        benchmark=first.provenance.benchmark,
        release=first.provenance.data.release,
        measure=first.headline.key,
        label=first.headline.label,
        scale=first.headline.scale,
        benchmark_result=all(run.is_benchmark_result for run in runs),
        settings=first.settings() | {"subset": first.provenance.subset},
        standings=[
            _standing(run, [other for other in scores if {run.system, other} in close], scores)
            for run in runs
        ],
    )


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


def _standing(run: Run, close: list[str], rivals: Mapping[str, Mapping[str, float]]) -> Standing:
    answered = [result for result in run.results if result.answer]
    ratings = Counter(result.main.values.get("rating") for result in run.results)
    verdicts = [verdict for result in answered for verdict in result.main.grading.verdicts]
    worst, best = _bounds(run)

    def extra(key: str) -> Mean | None:
        is_scored = any(result.having(key) for result in run.results)
        return mean_of(run.by_question(key)) if is_scored else None

    return Standing(
        **dict(mean_of(run.by_question(run.headline.key), run.headline.proportion)),
        system=run.system,
        log=run.header.location,
        planned=run.planned,
        answered=len(answered),
        graded=sum(result.main.values["graded"] == 1 for result in answered),
        worst_case=worst,
        best_case=best,
        words=statistics.fmean([len(r.answer.split()) for r in answered] or [math.nan]),
        not_told_apart_from=close,
        notes=_notes(run, rivals),
        items={key: mean_of(run.by_question(key)) for key in run.scorer.shares},
        ratings={rating: ratings[rating] for rating in run.scorer.ratings},
        juror_agreement=juror_agreement([vote.met for vote in v.votes] for v in verdicts),
        without_own_provider=_without_own_provider(run),
        citations=_citations(run),
        supported_share=extra("supported_share"),
        has_error=extra("has_error"),
    )


def _bounds(run: Run) -> tuple[float, float]:
    """The mean over answered questions, had every undecided item gone badly, or well."""
    ends = [(r.id, run.scorer.bounds(r.main.grading.verdicts)) for r in run.results if r.answer]
    worst = averaged((id, low) for id, (low, _) in ends)
    best = averaged((id, high) for id, (_, high) in ends)
    return mean_of(worst, False).mean, mean_of(best, False).mean


def _notes(run: Run, rivals: Mapping[str, Mapping[str, float]]) -> list[str]:
    notes = judge_warnings(run.scorer, run.system, run.judges)
    if missing := run.planned - len(run.results):
        notes.append(f"The run of {run.system} is unfinished: {missing} answers are missing.")
    for caution in run.scorer.cautions:
        count = sum(caution.applies(result.main.grading) for result in run.results)
        if told := caution.told(count, len(run.results)):
            notes.append(f"{run.system}: {told}")
    checks = [check for r in run.results if r.answer and (check := r.having("has_error"))]
    errors = [check.values["has_error"] for check in checks]
    if unknown := sum(map(math.isnan, errors)):
        low, high = (100 * (errors.count(1) + n) / len(errors) for n in (0, unknown))
        notes.append(
            f"The fact check is undecided for {unknown} answers of {run.system}, which are the "
            f"likelier to have errors. Its error rate lies between {low:.0f}% and {high:.0f}%."
        )
    asked = {result.id for result in run.results}
    if len(asked) < len(everyones := asked.union(*rivals.values())):
        notes.append(
            f"{run.system} was asked {len(asked)} of the {len(everyones)} questions here, so its "
            "mean is not over the same questions as the others'."
        )
    return notes


def _without_own_provider(run: Run) -> Mean | None:
    own = same_provider(run.system, run.judges)
    if run.scorer.providers == 1 or not own or len(own) == len(run.judges):
        return None

    def without_own(verdict: Verdict) -> Verdict:
        others = [vote.met for vote in verdict.votes if vote.judge not in own]
        return verdict.model_copy(update={"met": run.scorer.decide(others)})

    def headline(result: Result) -> float | None:
        low, high = run.scorer.bounds([without_own(v) for v in result.main.grading.verdicts])
        return low if low == high else None

    return mean_of(averaged((result.id, headline(result)) for result in run.results))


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
