"""What a paired difference would be if both answers were as long."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from clinical_analysis.results.statistics.estimate import EstimatedDifference

_LEAST_OVERLAP = 0.1
_FEWEST_QUESTIONS = 3  # a line through two points has no error to estimate


def at_equal_length(
    differences: Sequence[float], word_ratios: Sequence[float], scale: int = 1
) -> EstimatedDifference | None:
    """The intercept of a least-squares line of the differences on the log ratio of word counts.

    None if either side is the longer in under a tenth of the questions. Equal length then lies
    outside the data, and the intercept would be a guess.
    """
    n, logs = len(differences), np.log(word_ratios)
    if n < _FEWEST_QUESTIONS or min((logs > 0).sum(), (logs < 0).sum()) / n < _LEAST_OVERLAP:
        return None
    (_, intercept), covariance = np.polyfit(logs, differences, deg=1, cov=True)
    stderr = math.sqrt(covariance[1, 1])
    reach = special.stdtrit(n - 2, 0.975) * stderr
    limit = 100 / scale
    low, centre, high = np.clip(intercept + np.array([-reach, 0, reach]), -limit, limit)
    return EstimatedDifference(
        n=n, mean=centre, stderr=stderr, ci_low=low, ci_high=high, scale=scale
    )
