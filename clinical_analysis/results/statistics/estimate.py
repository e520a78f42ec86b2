"""The one record of a figure with its interval."""

import math
import statistics
from collections.abc import Mapping

from pydantic import Field, computed_field

from clinical_evals.records import Record
from clinical_evals.scoring.metrics import Figure, interval, is_settled


class Estimate(Record):
    """A mean over `n` questions, with its interval. What is not known is NaN."""

    n: int
    mean: float
    stderr: float
    ci_low: float
    ci_high: float
    scale: int = Field(default=1, exclude=True)
    """What turns its figures into points out of 100: 100 for a proportion."""


class EstimatedDifference(Estimate):
    """An estimate of one thing minus another."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def difference(self) -> float:
        return self.mean


class Bounded(Estimate):
    """An estimate from what is known, with the mean that the missing grades could at most give."""

    worst_case: float
    best_case: float

    @computed_field  # type: ignore[prop-decorator]
    @property
    def is_range(self) -> bool:
        """Whether they could move it so far that only its range may be shown."""
        ends = self.worst_case, self.best_case, self.mean
        return not self.n or not is_settled(min(ends), max(ends), top=100 / self.scale)


def mean_of(by_question: Mapping[str, float], proportion: bool = True) -> Estimate:
    """The mean, with Wilson's 95% interval for a proportion and Student's for a score."""
    values = list(by_question.values())
    low, high = interval(values, proportion)
    return Estimate(
        n=len(values),
        mean=statistics.fmean(values) if values else math.nan,
        stderr=statistics.stdev(values) / math.sqrt(len(values)) if values[1:] else math.nan,
        ci_low=low,
        ci_high=high,
        scale=100 if proportion else 1,
    )


def bounded_mean(
    known: Mapping[str, float],
    worst: Mapping[str, float],
    best: Mapping[str, float],
    proportion: bool = True,
) -> Bounded:
    """The mean of the known values, which stays within its range as a run's own headline does."""
    figures = dict(mean_of(known, proportion))
    worst_case, best_case = statistics.fmean(worst.values()), statistics.fmean(best.values())
    least, most = sorted([worst_case, best_case])
    figure = Figure([*known.values()], least, most, top=1 if proportion else 100)
    if figure.is_settled:
        shown = figure.metrics("mean", with_interval=True)
        figures.update(mean=shown["mean"], ci_low=shown["ci95_lower"], ci_high=shown["ci95_upper"])
    return Bounded(**figures, worst_case=worst_case, best_case=best_case)
