"""The judge's scores, corrected by the clinicians' scores of a random few answers.

A gap is the judge's score of a question minus the clinicians'. Twenty gaps can all be zero or small
by luck, where the judge is far off on one answer in ten. So their variance is never taken to be
less than if two of them had been off by a large error, one each way, and the others zero.
"""

import math
from collections.abc import Collection, Mapping

import numpy as np
from scipy import special

from clinical_analysis.results.statistics.estimate import Estimate, EstimatedDifference, mean_of


def large_error_in(judged: Collection[float], max_item_effect: float, highest: float) -> float:
    """Two standard deviations of the judge's scores or, if more, what one item can change."""
    return min(highest, max(max_item_effect, 2 * float(np.std([*judged] or [0]))))


def corrected_mean(
    judged: Mapping[str, float], gaps: Mapping[str, float], large_error: float, highest: float
) -> Estimate:
    """Prediction-powered inference: the judge's mean over all questions, less its mean gap.

    This is the estimate of Angelopoulos et al. (arXiv:2311.01453) with the weight on the judge
    fixed at the share of questions that are not rated. Twenty ratings are too few to tune it.
    """
    n, total = len(gaps), len(judged)
    if n == total:  # no error is left unseen
        return mean_of({q: judged[q] - gap for q, gap in gaps.items()}, proportion=highest == 1)
    mean = stderr = math.nan
    if n:
        scores = np.array(list(judged.values()))
        rated, gap = np.array([(judged[question], gaps[question]) for question in gaps]).T
        mean = float(np.clip(scores.mean() - gap.mean(), 0, highest))
    if n > 1:
        weight = (total - n) / total
        from_clinicians = max(
            (rated - gap - weight * rated).var(ddof=1) / n, _variance_floor(large_error, n)
        )
        from_judge = weight * scores.var(ddof=1) / total
        stderr = math.sqrt(from_clinicians + from_judge)
    margin = _margin(stderr, n)
    low, high = np.clip([mean - margin, mean + margin], 0, highest)
    return Estimate(n=n, mean=mean, stderr=stderr, ci_low=low, ci_high=high)


def gap_difference(
    a: Mapping[str, float], b: Mapping[str, float], large_error: float, pairs: int = 1
) -> EstimatedDifference:
    """A's mean gap minus B's. Questions that both have are paired, and the others still count.

    The interval is Bonferroni's: those of all `pairs` of systems hold together 95 times in 100.
    """
    n = min(len(a), len(b))
    difference = float(np.mean([*a.values()]) - np.mean([*b.values()])) if n else math.nan
    stderr = math.nan
    if n > 1:
        first, second = _shares_of_error(a), _shares_of_error(b)
        variance = sum((first.get(q, 0) - second.get(q, 0)) ** 2 for q in first | second)
        stderr = math.sqrt(max(variance, _variance_floor(large_error, n)))
    margin = _margin(stderr, n, pairs)
    low, high = difference - margin, difference + margin
    return EstimatedDifference(n=n, mean=difference, stderr=stderr, ci_low=low, ci_high=high)


def _shares_of_error(gaps: Mapping[str, float]) -> dict[str, float]:
    """Their squares add up to the variance of the mean."""
    n, mean = len(gaps), sum(gaps.values()) / len(gaps)
    return {question: (gap - mean) / math.sqrt(n * (n - 1)) for question, gap in gaps.items()}


def _variance_floor(large_error: float, n: int) -> float:
    """The least variance that a mean of `n` gaps is given."""
    return 2 * large_error**2 / (n * (n - 1))


def _margin(stderr: float, n: int, intervals: int = 1) -> float:
    return float(special.stdtrit(n - 1, 1 - 0.025 / intervals)) * stderr
