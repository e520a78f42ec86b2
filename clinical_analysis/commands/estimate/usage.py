"""Each model's estimated tokens and cost, by its provider's caching rule."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from inspect_ai.model import ModelConfig, ModelCost

from clinical_analysis.runs.prices import dollars
from clinical_evals.judging.call import CHARACTERS_PER_TOKEN
from clinical_evals.judging.prompt_caching import cache_rule
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.records import Record


class RoleUsage(Record):
    role: str
    model: str
    calls: int
    input_characters: int
    input_tokens: int
    cacheable_tokens: int
    """The part of the input that this model's provider can read from its cache."""
    output_tokens: int
    reasoning_tokens: int
    """The part of the output that is reasoning."""
    cost: float | None
    """With no caching."""
    cached_cost: float | None
    """If all that is cacheable is read from the cache."""


class Total(Record):
    calls: int
    input_tokens: int
    cacheable_tokens: int
    output_tokens: int
    cost: float | None
    """None unless every model has a price."""
    cached_cost: float | None


class UsageByMode(NamedTuple):
    """An estimate before its totals. `Estimate` describes the fields."""

    grading: dict[GradingMode, list[RoleUsage]]
    statement_check: RoleUsage | None
    assumptions: Sequence[str]


class Calls(NamedTuple):
    """Calls to one role that share a prefix. Lengths are in characters."""

    role: str
    prefix: int
    tails: Sequence[int]
    output_tokens: int
    first_seat_only: bool = False


def role_usage(
    role: str,
    model: ModelConfig,
    calls: Sequence[Calls],
    reasoning_per_call: int,
    price: ModelCost | None,
) -> RoleUsage:
    count = sum(len(shared.tails) for shared in calls)
    characters = sum(shared.prefix * len(shared.tails) + sum(shared.tails) for shared in calls)
    characters += count * len(model.config.system_message or "")
    reasoning = 0 if model.config.reasoning_effort == "none" else count * reasoning_per_call
    output = sum(shared.output_tokens for shared in calls) + reasoning
    written, read = _cached(model.model, calls)
    return RoleUsage(
        role=role,
        model=model.model,
        calls=count,
        input_characters=characters,
        input_tokens=tokens(characters),
        cacheable_tokens=read,
        output_tokens=output,
        reasoning_tokens=reasoning,
        cost=dollars(price, tokens(characters), output),
        cached_cost=dollars(price, tokens(characters), output, written, read),
    )


def total(usages: Sequence[RoleUsage]) -> Total:
    def summed(field: str) -> Any:
        values = [getattr(used, field) for used in usages]
        return None if None in values else sum(values)

    return Total(**{field: summed(field) for field in Total.model_fields})


def _cached(model: str, calls: Sequence[Calls]) -> tuple[int, int]:
    """The tokens that first calls write to the cache, and that later calls read from it."""
    written = read = 0
    if rule := cache_rule(model):
        for shared in calls:
            if later_calls := len(shared.tails) - 1:
                prefix = rule.cached(shared.prefix // CHARACTERS_PER_TOKEN)
                written += prefix
                read += prefix * later_calls
    return written, read


def caching_assumption(model: str) -> str:
    return f"{model} {cache_rule(model) or 'has no caching rule that we know, so none is counted'}."


def tokens(characters: int) -> int:
    return math.ceil(characters / CHARACTERS_PER_TOKEN)
