"""Paired differences, and the correction for making many."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import special

from clinical_evals.records import Record

SIGNIFICANT = 0.05
_FEWEST_FOR_SIGNS = 6
"""Five questions all go one way by chance in 1 run of 16, which is not significant."""
_ROUNDS = 50

_Differences = NDArray[np.float64]


class Difference(Record):
    n: int
    difference: float
    stderr: float
    ci_low: float
    ci_high: float
    p_value: float
    test: Literal["paired t test", "sign test", "McNemar's exact test"]
    detectable: float
    """The smallest true gap that this sample would detect four times in five."""
    wins: int
    ties: int
    losses: int


def paired(a: Mapping[str, float], b: Mapping[str, float], proportion: bool = False) -> Difference:
    """A minus B over the questions that both have.

    With `proportion`, a value is 0 or 1, or the mean of several epochs' such values.
    """
    return _tested(np.array([a[q] - b[q] for q in a if q in b]), proportion)


def most_significant_lead(ranges: Sequence[tuple[float, float]], proportion: bool) -> float:
    """The lowest p-value for a positive mean, if each gap may be anywhere in its range."""
    lows, highs = np.array(ranges, dtype=float).reshape(-1, 2).T
    if highs.sum() <= 0:
        return 1.0
    # A wide spread weakens t, so the best case need not be the most significant. t is greatest
    # when each gap is as near as it can be to one value: the sum of squares over the sum.
    steadiest = highs
    for _ in range(_ROUNDS):
        steadiest = np.clip((steadiest**2).sum() / steadiest.sum(), lows, highs)
    return min(_tested(gaps, proportion).p_value for gaps in (highs, steadiest))


def _tested(gaps: _Differences, proportion: bool) -> Difference:
    gaps = gaps.round(9)
    by_t = _by_t(gaps, limit=1 if proportion else 100)
    is_discrete = bool((gaps % 1 == 0).all()) or by_t.wins + by_t.losses < _FEWEST_FOR_SIGNS
    if proportion and by_t.n and is_discrete:
        return _for_proportions(gaps, by_t)
    return by_t if by_t.stderr > 1e-12 else _without_spread(by_t)


def _by_t(gaps: _Differences, limit: float) -> Difference:
    """No difference can be further from zero than `limit`."""
    n = len(gaps)
    mean = float(gaps.mean()) if n else math.nan
    stderr = float(gaps.std(ddof=1)) / math.sqrt(n) if n > 1 else math.nan
    critical, power = special.stdtrit(n - 1, [0.975, 0.8])
    return Difference(
        n=n,
        difference=mean,
        stderr=stderr,
        ci_low=np.maximum(mean - critical * stderr, -limit),
        ci_high=np.minimum(mean + critical * stderr, limit),
        p_value=2 * special.stdtr(n - 1, -abs(mean) / stderr) if stderr else math.nan,
        test="paired t test",
        detectable=(critical + power) * stderr,
        wins=int((gaps > 0).sum()),
        ties=int((gaps == 0).sum()),
        losses=int((gaps < 0).sum()),
    )


def _without_spread(gap: Difference) -> Difference:
    """When all gaps are equal there is no t. The sign test is left, with its interval if any."""
    end = gap.difference if gap.n >= _FEWEST_FOR_SIGNS else math.nan
    by_signs = {"p_value": _sign_test(gap), "test": "sign test", "detectable": math.nan}
    return gap.model_copy(update={"ci_low": end, "ci_high": end, **by_signs})


def _for_proportions(gaps: _Differences, gap: Difference) -> Difference:
    """Bonett and Price's interval (2012): Wald's, after adding one win and one loss."""
    padded = np.append(gaps, [1, -1])
    centre, stderr = float(padded.mean()), float(padded.std()) / math.sqrt(len(padded))
    critical, power = map(float, special.ndtri([0.975, 0.8]))
    return gap.model_copy(
        update={
            "ci_low": max(centre - critical * stderr, -1.0),
            "ci_high": min(centre + critical * stderr, 1.0),
            "p_value": _sign_test(gap),
            "test": "McNemar's exact test" if (gaps % 1 == 0).all() else "sign test",
            "detectable": (critical + power) * stderr,
        }
    )


def _sign_test(gap: Difference) -> float:
    """On values of 0 and 1, this is McNemar's exact test."""
    return min(1.0, 2 * float(special.bdtr(min(gap.wins, gap.losses), gap.wins + gap.losses, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for being tested together."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        highest = max(highest, min(1, (len(p_values) - rank) * p_values[index]))
        corrected[index] = highest
    return corrected
