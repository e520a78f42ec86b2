"""Paired differences, multiple comparisons and agreement. The question is always the unit."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import special

from clinical_evals.records import Record

_RESAMPLES = 2000

Ratings = Mapping[tuple[str, str], bool | None]
"""One rater's verdicts by question and item."""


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


class Pair(Record):
    a: str
    b: str
    n: int
    undecided: int
    """Items put to both raters that at least one left without a verdict."""
    kappa: float
    kappa_low: float
    kappa_high: float
    f1: float
    agreement: float
    met_a: float
    met_b: float
    more_lenient: str | None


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


def rater_pair(
    a: tuple[str, Ratings], b: tuple[str, Ratings], penalties: frozenset[tuple[str, str]]
) -> Pair:
    """How two raters agree. A "met" on one of the `penalties` is the harsher verdict."""
    (name_a, first), (name_b, second) = a, b
    shared = [key for key in first if key in second]
    decided = [key for key in shared if first[key] is not None and second[key] is not None]
    questions = {question: n for n, question in enumerate(sorted({q for q, _ in decided}))}
    tables = np.zeros((len(questions), 2, 2))
    for key in decided:
        tables[questions[key[0]], int(bool(first[key])), int(bool(second[key]))] += 1
    total = tables.sum(axis=0)
    low, high = _kappa_interval(tables)
    kinder = sum(
        (bool(first[key]) - bool(second[key])) * (-1 if key in penalties else 1) for key in decided
    )
    with np.errstate(invalid="ignore"):
        return Pair(
            a=name_a,
            b=name_b,
            n=len(decided),
            undecided=len(shared) - len(decided),
            kappa=float(_kappa(total)),
            kappa_low=low,
            kappa_high=high,
            f1=2 * total[1, 1] / (2 * total[1, 1] + total[0, 1] + total[1, 0]),
            agreement=total.trace() / total.sum(),
            met_a=total[1].sum() / total.sum(),
            met_b=total[:, 1].sum() / total.sum(),
            more_lenient=None if kinder == 0 else name_a if kinder > 0 else name_b,
        )


def _kappa(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = tables / tables.sum(axis=(-2, -1), keepdims=True)
        chance = (shares.sum(axis=-1) * shares.sum(axis=-2)).sum(axis=-1)
        return np.asarray((np.trace(shares, axis1=-2, axis2=-1) - chance) / (1 - chance))


def _kappa_interval(tables: NDArray[np.float64]) -> tuple[float, float]:
    """Whole questions are resampled, because one answer's items are not independent."""
    if len(tables) < 2:
        return math.nan, math.nan
    draws = np.random.default_rng(0).integers(len(tables), size=(_RESAMPLES, len(tables)))
    kappas = _kappa(tables[draws].sum(axis=1))
    if np.isnan(kappas).all():
        return math.nan, math.nan
    low, high = np.nanquantile(kappas, [0.025, 0.975])
    return float(low), float(high)
