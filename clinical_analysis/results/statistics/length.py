"""What a paired difference would be if both answers were as long."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from clinical_evals.records import Record

_LEAST_OVERLAP = 0.1
_FEWEST_QUESTIONS = 3  # a line through two points has no error to estimate


class AtEqualLength(Record):
    difference: float
    stderr: float
    ci_low: float
    ci_high: float


def at_equal_length(
    gaps: Sequence[float], word_ratios: Sequence[float], limit: float = 100
) -> AtEqualLength | None:
    """The intercept of a least-squares line of the gaps on the log ratio of word counts.

    None if either side is the longer in under a tenth of the questions. Equal length then lies
    outside the data, and the intercept would be a guess. No figure is further from zero than
    `limit`.
    """
    n, logs = len(gaps), np.log(word_ratios)
    if n < _FEWEST_QUESTIONS or min((logs > 0).sum(), (logs < 0).sum()) / n < _LEAST_OVERLAP:
        return None
    (_, intercept), covariance = np.polyfit(logs, gaps, deg=1, cov=True)
    stderr = math.sqrt(covariance[1, 1])
    reach = special.stdtrit(n - 2, 0.975) * stderr
    low, centre, high = np.clip(intercept + np.array([-reach, 0, reach]), -limit, limit)
    return AtEqualLength(difference=centre, stderr=stderr, ci_low=low, ci_high=high)
