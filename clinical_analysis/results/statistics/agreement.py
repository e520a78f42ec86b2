"""How two raters agree."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from clinical_evals.records import Record

_RESAMPLES = 2000


Ratings = Mapping[tuple[str, str], bool | None]
"""One rater's verdicts by question and item."""


class TwoByTwo(Record):
    """How many items each of two raters found met."""

    both: int
    only_a: int
    only_b: int
    neither: int


class RaterPair(Record):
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
    more_lenient: str | None
    sensitivity: float
    """Of the items that B found met, the share that A did too."""
    specificity: float
    """Of the items that B found not met, the share that A did too."""
    table: TwoByTwo


def rater_pair(
    a: tuple[str, Ratings], b: tuple[str, Ratings], penalties: frozenset[tuple[str, str]]
) -> RaterPair:
    """How two raters agree. A "met" on one of the `penalties` is the harsher verdict."""
    (name_a, first), (name_b, second) = a, b
    shared = [key for key in first if key in second]
    decided = [key for key in shared if first[key] is not None and second[key] is not None]
    questions = {question: n for n, question in enumerate(sorted({q for q, _ in decided}))}
    tables = np.zeros((len(questions), 2, 2))
    for key in decided:
        tables[questions[key[0]], int(bool(first[key])), int(bool(second[key]))] += 1
    total = tables.sum(axis=0)
    (neither, only_b), (only_a, both) = total
    low, high = _kappa_interval(tables)
    kinder = sum(
        (bool(first[key]) - bool(second[key])) * (-1 if key in penalties else 1) for key in decided
    )
    with np.errstate(invalid="ignore"):
        return RaterPair(
            a=name_a,
            b=name_b,
            n=len(decided),
            undecided=len(shared) - len(decided),
            kappa=float(_kappa(total)),
            kappa_low=low,
            kappa_high=high,
            f1=2 * both / (2 * both + only_a + only_b),
            agreement=total.trace() / total.sum(),
            more_lenient=None if kinder == 0 else name_a if kinder > 0 else name_b,
            sensitivity=both / (both + only_b),
            specificity=neither / (neither + only_a),
            table=TwoByTwo(both=both, only_a=only_a, only_b=only_b, neither=neither),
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
