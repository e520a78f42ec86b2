"""Inspect's metrics, made to say NaN where they would say 0 about nothing."""

import math
from collections.abc import Iterable, Sequence
from typing import cast

from inspect_ai.scorer import (
    Metric,
    MetricProtocol,
    SampleScore,
    Score,
    Value,
    ci,
    ci_wilson,
    krippendorff_alpha,
    mean,
    metric,
    stderr,
)

from clinical_evals.registration import component

_TOP_RATING = 5


def with_interval(*keys: str, proportion: bool = True) -> dict[str, list[Metric]]:
    return {key: [mean(), stderr(), ci95(proportion)] for key in keys}


def means(*keys: str) -> dict[str, list[Metric]]:
    return {key: [mean()] for key in keys}


@metric
@component
def overview(labels: dict[str, str]) -> Metric:
    """These keys' means in one block, since the terminal cuts a long key's name short."""

    def compute(scores: list[SampleScore]) -> Value:
        means = {}
        for key, label in labels.items():
            values = (score.score.as_dict()[key] for score in scores)
            known = [v for v in values if isinstance(v, int | float) and not math.isnan(v)]
            means[label] = sum(known) / len(known) if known else math.nan
        return means

    return compute


@metric
@component
def ci95(proportion: bool) -> Metric:
    """Wilson's interval for a proportion, or Student's for a score from 0 to 100."""

    def compute(scores: list[SampleScore]) -> Value:
        low, high = _interval(scores, proportion)
        return {"lower": low, "upper": high}

    return compute


def interval(values: Sequence[float], proportion: bool) -> tuple[float, float]:
    return _interval([SampleScore(score=Score(value=value)) for value in values], proportion)


def _interval(scores: list[SampleScore], proportion: bool) -> tuple[float, float]:
    if len(scores) < 2:
        return math.nan, math.nan
    method = cast(MetricProtocol, ci_wilson() if proportion else ci())
    ends = cast(dict[str, float], method(scores))
    return max(ends["lower"], 0.0), min(ends["upper"], 100.0)


@metric(scores="unreduced")
@component
def rated() -> Metric:
    """The share of graded answers at each rating."""

    def compute(scores: list[SampleScore]) -> Value:
        ratings = [score.score.as_int() for score in scores]
        return {
            str(rating): ratings.count(rating) / len(ratings) if ratings else math.nan
            for rating in range(_TOP_RATING, 0, -1)
        }

    return compute


@metric(scores="unreduced")
@component
def jurors() -> Metric:
    """How far the jurors agree, over all items of all graded answers."""

    def compute(scores: list[SampleScore]) -> Value:
        return juror_agreement(
            [vote["met"] for vote in verdict["votes"]]
            for score in scores
            for verdict in (score.score.metadata or {}).get("verdicts", [])
        )

    return compute


def juror_agreement(ballots: Iterable[Sequence[bool | None]]) -> dict[str, float]:
    """The share of unanimous items, and Krippendorff's alpha.

    Unanimity counts only items on which the whole panel voted, and alpha any with two votes.
    """
    panels = [ballot for ballot in ballots if len(ballot) > 1]
    full = [len(set(ballot)) == 1 for ballot in panels if None not in ballot]
    cast_votes = ([str(vote) for vote in ballot if vote is not None] for ballot in panels)
    votes = [ballot for ballot in cast_votes if len(ballot) > 1]
    varied = len({vote for ballot in votes for vote in ballot}) > 1
    alpha = cast(MetricProtocol, krippendorff_alpha())
    units = [SampleScore(score=Score(value=ballot)) for ballot in votes]
    return {
        "unanimous": sum(full) / len(full) if full else math.nan,
        "alpha": cast(float, alpha(units)) if varied else math.nan,
    }
