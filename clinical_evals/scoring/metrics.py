"""A run's figures. Each counts every answer, and is a range where too much of it is unknown.

Inspect drops unknown values before a metric of one key sees them. So each scorer has one metric,
which is given its whole scores, of all epochs, and uses these functions.
"""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

from inspect_ai.log import EvalLog, EvalSample, recompute_metrics
from inspect_ai.scorer import Metric, MetricProtocol, SampleScore, Score, ci, ci_wilson, metric

from clinical_evals.problems import Cause
from clinical_evals.registration import component
from clinical_evals.scoring.stored import grading_in, values_in

_WIDEST_FOR_ONE_FIGURE = 0.02
"""How far missing grades may move a figure, as a share of its scale, before it is a range."""

Values = dict[str, float]
"""A score's keys, with NaN for what is not known."""
Bounds = tuple[float, float]
"""The least and the most that a value could be. They are equal if it is known."""


def is_settled(least: float, most: float, top: float) -> bool:
    """Whether one figure may stand for this range, on a scale from 0 to `top`."""
    return round((most - least) / top, 9) <= _WIDEST_FOR_ONE_FIGURE


class Figure(NamedTuple):
    """A mean over questions, each of which is the mean of its epochs."""

    known: Sequence[float]
    """The values of the questions that have one."""
    least: float
    most: float
    """With `least`, how low and how high the mean over all questions could be."""
    top: int

    @property
    def is_settled(self) -> bool:
        return bool(self.known) and is_settled(self.least, self.most, self.top)

    @property
    def mean(self) -> float:
        """The known values' mean, kept within the range. NaN if that range is too wide.

        A partly graded answer has no value, and leaving out a poor one must not lift the mean.
        """
        if not self.is_settled:
            return math.nan
        return min(max(statistics.fmean(self.known), self.least), self.most)

    def metrics(self, name: str, with_interval: bool = False) -> Values:
        """The mean under this name, with its interval, or else its range."""
        if not self.is_settled:
            return {name: math.nan, f"{name}_at_least": self.least, f"{name}_at_most": self.most}
        if not with_interval:
            return {name: self.mean}
        shift = self.mean - statistics.fmean(self.known)  # a score's interval moves with its mean
        values = self.known if self.top == 1 else [value + shift for value in self.known]
        low, high = interval(values, proportion=self.top == 1)
        return {name: self.mean, "ci95_lower": low, "ci95_upper": high}


def run_metric(compute: Callable[[list[SampleScore]], Values]) -> Metric:
    """Register a function, under its own name, as a scorer's one metric."""

    @metric(name=compute.__name__, scores="unreduced")
    @component
    def factory() -> Metric:
        return cast(Metric, compute)

    return factory()


def figure(scores: Sequence[SampleScore], bounds: Callable[[Values], Bounds], top: int) -> Figure:
    """The mean over questions. An empty answer earns nothing, and a lost one could earn any."""
    by_question: dict[object, list[Bounds]] = defaultdict(list)
    for score in scores:
        values, if_lost = values_in(score.score), (0, 0 if _is_empty(score) else top)
        by_question[score.sample_id].append(bounds(values) if values["answered"] else if_lost)
    known, lows, highs = [], [], []
    for epochs in by_question.values():
        lows.append(_mean([low for low, _ in epochs]))
        highs.append(_mean([high for _, high in epochs]))
        if exact := [low for low, high in epochs if low == high]:
            known.append(_mean(exact))
    return Figure(known, _mean(lows), _mean(highs), top)


def share(scores: Sequence[SampleScore], holds: str | Callable[[Values], float]) -> Figure:
    """The share of answers for which a key, or a function of the keys, is 1."""

    def bounds(values: Values) -> Bounds:
        value = values[holds] if isinstance(holds, str) else holds(values)
        return (0, 1) if math.isnan(value) else (value, value)

    return figure(scores, bounds, top=1)


def fault_share(scores: Sequence[SampleScore], holds: str | Callable[[Values], float]) -> Figure:
    """The share with a fault, of the replies that are not empty. A lost one could have it."""
    return share([score for score in scores if not _is_empty(score)], holds)


def coverage(scores: Sequence[SampleScore]) -> Values:
    """The share of the questions that are answered, and of those answers that are graded."""
    values = [values_in(score.score) for score in scores]
    graded = [each["graded"] for each in values if each["answered"]]
    return {"answered": _mean([each["answered"] for each in values]), "graded": _mean(graded)}


def interval(values: Sequence[float], proportion: bool) -> tuple[float, float]:
    """Wilson's 95% interval for a proportion, or Student's for a score from 0 to 100."""
    if len(values) < 2:
        return math.nan, math.nan
    method = cast(MetricProtocol, ci_wilson() if proportion else ci())
    ends = cast(Values, method([SampleScore(score=Score(value=value)) for value in values]))
    return max(ends["lower"], 0.0), min(ends["upper"], 100.0)


def count_unscored(log: EvalLog) -> None:
    """Give the log the metrics of all its planned samples, where Inspect counts only the scored.

    A sample that lacks one of our scores, as in a stopped run, counts as a lost answer.
    """
    ids, epochs = log.eval.dataset.sample_ids or [], range(1, (log.eval.config.epochs or 1) + 1)
    samples = {
        (id, epoch): EvalSample(id=id, epoch=epoch, input="", target="")
        for id, epoch in itertools.product(ids, epochs)
    } | {(sample.id, sample.epoch): sample for sample in log.samples or []}
    examples = {name: s for each in samples.values() for name, s in (each.scores or {}).items()}
    lost = {
        name: Score(value=dict.fromkeys(score.as_dict(), math.nan) | {"answered": 0})
        for name, score in examples.items()
        if grading_in(score)
    }
    planned = [s.model_copy(update={"scores": lost | (s.scores or {})}) for s in samples.values()]
    recompute_metrics(whole := log.model_copy(update={"samples": planned}))
    if log.results and whole.results:
        log.results.scores, log.results.total_samples = whole.results.scores, len(planned)


def _is_empty(score: SampleScore) -> bool:
    if score.score.as_dict()["answered"] or not (grading := score.score.metadata):
        return False
    return bool(grading["answer"]["problem"]["kind"] == Cause.EMPTY)


def _mean(values: Sequence[float]) -> float:
    return statistics.fmean(values) if values else math.nan
