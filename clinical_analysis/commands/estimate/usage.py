"""Adding up and pricing calls, whether a trial made them or a dry run only counted them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from inspect_ai.model import ModelUsage

from clinical_analysis.runs.prices import Prices
from clinical_analysis.runs.usage import price_usage
from clinical_evals.judging.call import CHARACTERS_PER_TOKEN
from clinical_evals.judging.panel import model_name
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.records import Record


class CountedCall(NamedTuple):
    """One call to a model, and what it used."""

    scorer: str | None
    """None for the system's own calls, and for the judges' trial calls."""
    role: str
    seat: str
    """The model's name, with "#2" for its second seat on a panel."""
    characters: int
    usage: ModelUsage
    times: float = 1
    """How many calls of the whole run it stands for."""


class Count(NamedTuple):
    """A run's calls in each mode of grading, with the mode that it would use first."""

    calls: Mapping[GradingMode, Sequence[CountedCall]]
    assumptions: Sequence[str]


class Total(Record):
    """Calls, tokens and US dollars."""

    calls: int
    input_tokens: int
    cacheable_tokens: int
    """The part of the input that a provider could read from its cache, or in a trial did."""
    output_tokens: int
    cost: float | None
    """The cost with no caching, or None unless every model has a price."""
    cached_cost: float | None
    """The cost if all that is cacheable is read from the cache."""


class RoleUsage(Total):
    """The total of one model in one role."""

    role: str
    model: str
    input_characters: int
    reasoning_tokens: int
    """The part of the output that is reasoning."""


def usage_by_seat(calls: Iterable[CountedCall], prices: Prices) -> list[RoleUsage]:
    """Add up each seat's calls, in the order in which the seats were first called."""
    by_seat = defaultdict(list)
    for call in calls:
        by_seat[call.role, call.seat].append(call)
    return [_add_up(own, prices) for own in by_seat.values()]


def total(usages: Sequence[RoleUsage]) -> Total:
    """Add up the seats. A sum is unknown if any of its parts is."""
    columns = {field: [getattr(used, field) for used in usages] for field in Total.model_fields}
    sums: dict[str, Any] = {field: None if None in v else sum(v) for field, v in columns.items()}
    return Total(**sums)


def tokens(characters: int) -> int:
    """Guess how many tokens a text of this length has."""
    return math.ceil(characters / CHARACTERS_PER_TOKEN)


def _add_up(calls: Sequence[CountedCall], prices: Prices) -> RoleUsage:
    def scaled(field: str) -> int:
        return round(sum(call.times * (getattr(call.usage, field) or 0) for call in calls))

    model = model_name(calls[0].seat)
    counts = {field: scaled(field) for field in ModelUsage.model_fields if "tokens" in field}
    used = ModelUsage.model_validate(counts)
    cached = price_usage(used, prices.get(model))
    sent = round(cached.input_tokens or 0)
    uncached = ModelUsage(input_tokens=sent, output_tokens=used.output_tokens)
    return RoleUsage(
        role=calls[0].role,
        model=model,
        calls=round(sum(call.times for call in calls)),
        input_characters=round(sum(call.times * call.characters for call in calls)),
        input_tokens=sent,
        cacheable_tokens=counts["input_tokens_cache_read"],
        output_tokens=used.output_tokens,
        reasoning_tokens=counts["reasoning_tokens"],
        cost=price_usage(uncached, prices.get(model)).cost,
        cached_cost=cached.cost,
    )
