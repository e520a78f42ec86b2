"""The judge's scores, corrected by the clinicians' scores of a random few answers.

A gap is the judge's score of a question minus the clinicians'. Twenty gaps can all be zero or small
by luck, where the judge is far off on one answer in ten. So their variance is never taken to be
less than if two of them had been `far` off, one each way, and the others zero.
"""

import math
from collections.abc import Collection, Mapping

import numpy as np
from scipy import special

from clinical_evals.records import Record


class Corrected(Record):
    n: int
    """The questions that clinicians scored."""
    questions: int
    """The questions that the mean is over."""
    mean: float
    stderr: float
    ci_low: float
    ci_high: float


class Interval(Record):
    difference: float
    ci_low: float
    ci_high: float


def large_error(judged: Collection[float], swing: float, highest: float) -> float:
    """A large gap: two standard deviations of the scores, and at least the `swing` of one item."""
    return min(highest, max(swing, 2 * float(np.std([*judged] or [0]))))


def corrected_mean(
    judged: Mapping[str, float], gaps: Mapping[str, float], far: float, highest: float
) -> Corrected:
    """Prediction-powered inference: the judge's mean over all questions, less its mean gap.

    This is the estimate of Angelopoulos et al. (arXiv:2311.01453) with the weight on the judge
    fixed at the share of questions that are not rated. Twenty ratings are too few to tune it.
    """
    n, total = len(gaps), len(judged)
    mean = stderr = math.nan
    if n:
        scores = np.array(list(judged.values()))
        rated, gap = np.array([(judged[question], gaps[question]) for question in gaps]).T
        mean = float(np.clip(scores.mean() - gap.mean(), 0, highest))
    if n > 1:
        weight = (total - n) / total
        from_clinicians = max(
            (rated - gap - weight * rated).var(ddof=1) / n, _variance_floor(far, n)
        )
        from_judge = weight * scores.var(ddof=1) / total
        stderr = math.sqrt(from_clinicians + from_judge)
    margin = _margin(stderr, n)
    low, high = np.clip([mean - margin, mean + margin], 0, highest)
    return Corrected(n=n, questions=total, mean=mean, stderr=stderr, ci_low=low, ci_high=high)


def gap_difference(a: Mapping[str, float], b: Mapping[str, float], far: float) -> Interval:
    """A's mean gap minus B's. Questions that both have are paired, and the others still count."""
    n = min(len(a), len(b))
    difference = float(np.mean([*a.values()]) - np.mean([*b.values()])) if n else math.nan
    stderr = math.nan
    if n > 1:
        first, second = _shares_of_error(a), _shares_of_error(b)
        variance = sum((first.get(q, 0) - second.get(q, 0)) ** 2 for q in first | second)
        stderr = math.sqrt(max(variance, _variance_floor(far, n)))
    margin = _margin(stderr, n)
    return Interval(difference=difference, ci_low=difference - margin, ci_high=difference + margin)


def _shares_of_error(gaps: Mapping[str, float]) -> dict[str, float]:
    """Their squares add up to the variance of the mean."""
    n, mean = len(gaps), sum(gaps.values()) / len(gaps)
    return {question: (gap - mean) / math.sqrt(n * (n - 1)) for question, gap in gaps.items()}


def _variance_floor(far: float, n: int) -> float:
    """The least variance that a mean of `n` gaps is given."""
    return 2 * far**2 / (n * (n - 1))


def _margin(stderr: float, n: int) -> float:
    return float(special.stdtrit(n - 1, 0.975)) * stderr
