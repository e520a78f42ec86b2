"""Paired differences, and the correction for making many.

An interval excludes zero exactly when its test is significant.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import special

from clinical_analysis.results.statistics.estimate import EstimatedDifference

SIGNIFICANT = 0.05
_POWER = 0.8
_FEWEST_FOR_T = 6
"""With fewer questions that differ, a t test on proportions is too quick to find a lead."""
_ROUNDS = 50
_MOST_QUESTIONS = 100_000
_LEAST_OVERLAP = 0.1
_FEWEST_QUESTIONS = 3  # a line through two points has no error to estimate

_Differences = NDArray[np.float64]


class Difference(EstimatedDifference):
    """A paired difference with its test."""

    p_value: float
    test: Literal["paired t test", "sign test", "McNemar's exact test"]
    alpha: float
    """The level of the test. The interval's confidence is one minus this."""
    detectable: float
    """The smallest true difference that this sample would detect four times in five."""
    wins: int
    ties: int
    losses: int

    @property
    def is_significant(self) -> bool:
        return self.p_value < self.alpha

    @property
    def shows_lead(self) -> bool:
        """Whether the first of the two is shown to be ahead."""
        return self.is_significant and self.mean > 0


def paired(
    a: Mapping[str, float],
    b: Mapping[str, float],
    proportion: bool = False,
    alpha: float = SIGNIFICANT,
) -> Difference:
    """A minus B over the questions that both have.

    With `proportion`, a value is 0 or 1, or the mean of several epochs' such values.
    """
    return _test(np.array([a[q] - b[q] for q in a if q in b]), proportion, alpha)


def most_significant_lead(ranges: Sequence[tuple[float, float]], proportion: bool) -> float:
    """The lowest p-value for a positive mean, if each difference may be anywhere in its range."""
    lows, highs = np.array(ranges, dtype=float).reshape(-1, 2).T
    if highs.sum() <= 0:
        return 1.0
    # A wide spread weakens t, so the best case need not be the most significant. t is greatest
    # when each difference is as near as it can be to one value: the sum of squares over the sum.
    steadiest = highs
    for _ in range(_ROUNDS):
        steadiest = np.clip((steadiest**2).sum() / steadiest.sum(), lows, highs)
    return min(_test(values, proportion).p_value for values in (highs, steadiest))


def questions_needed(differences: Sequence[float], proportion: bool, margin: float) -> int | None:
    """About how many questions like these would put the interval's lower end above -`margin`.

    If their mean is itself below that, it is the number for two level runs that differ as much.
    None if no number would do.
    """
    values = np.array(differences, dtype=float)
    if values.mean() <= -margin:
        values = np.append(values, -values)
    values.sort()
    n = len(differences) + 1
    while n < _MOST_QUESTIONS:
        alike = values[((np.arange(n) + 0.5) * len(values) / n).astype(int)]
        if _test(alike, proportion).ci_low > -margin:
            return n
        n = math.ceil(1.05 * n)
    return None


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


def holm_levels(p_values: Sequence[float]) -> list[float]:
    """The level at which Holm's method tests each p-value, for 5% over them all.

    It stops at the first that is not significant, and the rest keep that one's level.
    """
    levels, remaining = [SIGNIFICANT] * len(p_values), len(p_values)
    for index in np.argsort(p_values):
        levels[index] = SIGNIFICANT / remaining
        remaining -= p_values[index] < levels[index]
    return levels


def _test(values: _Differences, proportion: bool, alpha: float = SIGNIFICANT) -> Difference:
    values = values.round(9)
    by_t = _by_t(values, 100 if proportion else 1, alpha)
    is_discrete = _are_whole(values) or by_t.wins + by_t.losses < _FEWEST_FOR_T
    if proportion and by_t.n and is_discrete:
        return _for_proportions(values, by_t)
    return by_t if by_t.stderr > 1e-12 else _without_spread(by_t)


def _by_t(values: _Differences, scale: int, alpha: float) -> Difference:
    n, limit = len(values), 100 / scale
    mean = float(values.mean()) if n else math.nan
    stderr = float(values.std(ddof=1)) / math.sqrt(n) if n > 1 else math.nan
    critical, power = special.stdtrit(n - 1, [1 - alpha / 2, _POWER])
    wins, losses = int((values > 0).sum()), int((values < 0).sum())
    return Difference(
        n=n,
        mean=mean,
        stderr=stderr,
        ci_low=np.maximum(mean - critical * stderr, -limit),
        ci_high=np.minimum(mean + critical * stderr, limit),
        scale=scale,
        p_value=2 * special.stdtr(n - 1, -abs(mean) / stderr) if stderr else math.nan,
        test="paired t test",
        alpha=alpha,
        detectable=(critical + power) * stderr,
        wins=wins,
        ties=n - wins - losses,
        losses=losses,
    )


def _without_spread(by_t: Difference) -> Difference:
    """When all differences are equal there is no t, and the sign test is left.

    It has an interval only with enough questions for a significant result: six, at 5%.
    """
    end = by_t.mean if 2 * 0.5**by_t.n < by_t.alpha else math.nan
    by_signs = {"p_value": _sign_test(by_t), "test": "sign test", "detectable": math.nan}
    return by_t.model_copy(update={"ci_low": end, "ci_high": end, **by_signs})


def _for_proportions(values: _Differences, by_t: Difference) -> Difference:
    """Bonett and Price's interval (2012): Wald's, after adding one win and one loss.

    An end that is on the wrong side of zero for the exact test gives way to the test's own.
    """
    padded = np.append(values, [1, -1])
    centre, stderr = float(padded.mean()), float(padded.std()) / math.sqrt(len(padded))
    critical, power = map(float, special.ndtri([1 - by_t.alpha / 2, _POWER]))

    def lower_end(centre: float, wins: int, losses: int) -> float:
        usual = max(centre - critical * stderr, -1.0)
        # Clopper and Pearson's bound on the share of wins among the questions that differ.
        share = float(special.betaincinv(wins, losses + 1, by_t.alpha / 2)) if wins else 0
        exact = (2 * share - 1) * (wins + losses) / by_t.n
        return usual if (usual > 0) == (exact > 0) else exact

    return by_t.model_copy(
        update={
            "ci_low": lower_end(centre, by_t.wins, by_t.losses),
            "ci_high": -lower_end(-centre, by_t.losses, by_t.wins),
            "p_value": _sign_test(by_t),
            "test": "McNemar's exact test" if _are_whole(values) else "sign test",
            "detectable": (critical + power) * stderr,
        }
    )


def _are_whole(values: _Differences) -> bool:
    return bool(np.allclose(values, values.round()))


def _sign_test(counts: Difference) -> float:
    """On values of 0 and 1, this is McNemar's exact test."""
    fewer, differing = min(counts.wins, counts.losses), counts.wins + counts.losses
    return min(1.0, 2 * float(special.bdtr(fewer, differing, 0.5)))
