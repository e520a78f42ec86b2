"""Paired differences, and the correction for making many."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from clinical_evals.records import Record


class Difference(Record):
    n: int
    difference: float
    stderr: float
    ci_low: float
    ci_high: float
    p_value: float
    detectable: float
    """The smallest true gap that this sample would detect four times in five."""
    wins: int
    ties: int
    losses: int


def paired(a: Mapping[str, float], b: Mapping[str, float]) -> Difference:
    """A minus B over the questions that both have, with Student's interval."""
    gaps = np.array([a[question] - b[question] for question in a if question in b]).round(9)
    n = len(gaps)
    mean = float(gaps.mean()) if n else math.nan
    stderr = float(gaps.std(ddof=1)) / math.sqrt(n) if n > 1 else math.nan
    critical, power = special.stdtrit(n - 1, [0.975, 0.8])
    if stderr > 1e-12:
        p_value = 2 * special.stdtr(n - 1, -abs(mean) / stderr)
    else:  # with no spread there is no t, and the sign test is what is left
        p_value = min(1, 2 * 0.5**n) if mean else 1
    return Difference(
        n=n,
        difference=mean,
        stderr=stderr,
        ci_low=mean - critical * stderr,
        ci_high=mean + critical * stderr,
        p_value=p_value,
        detectable=(critical + power) * stderr if stderr > 1e-12 else math.nan,
        wins=int((gaps > 0).sum()),
        ties=int((gaps == 0).sum()),
        losses=int((gaps < 0).sum()),
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for being tested together."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        highest = max(highest, min(1, (len(p_values) - rank) * p_values[index]))
        corrected[index] = highest
    return corrected
