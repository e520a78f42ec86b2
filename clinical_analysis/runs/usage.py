"""An answer's seconds, tokens and dollars."""

import itertools
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import yaml
from inspect_ai.event import Event, ModelEvent, SpanBeginEvent, SpanEndEvent
from inspect_ai.log import EvalSample
from inspect_ai.model import ModelCost, ModelUsage, compute_model_cost
from pydantic import TypeAdapter, ValidationError

from clinical_evals.files.text import read_text, user_path
from clinical_evals.problems import InputError, first_problem
from clinical_evals.records import Record

Prices = Mapping[str, ModelCost]
"""Dollars per million tokens, by model."""


def read_prices(file: str | Path | None) -> Prices:
    """Read the file that `--model-cost-config` names, if it names one."""
    if not file:
        return {}
    advice = (
        "In YAML or JSON, give each model its dollars per million tokens for "
        f"{', '.join(ModelCost.model_fields)}."
    )
    text = read_text(user_path(file)).expandtabs()
    try:
        prices = TypeAdapter(dict[str, ModelCost]).validate_python(yaml.safe_load(text))
    except ValidationError as error:
        raise InputError(f"{file}: {first_problem(error)}. {advice}") from None
    except (RecursionError, ValueError, yaml.YAMLError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{file}, line {mark.line + 1}" if mark else file
        raise InputError(f"{place} cannot be read. {advice}") from None
    for price in prices.values():  # a provider that charges no extra for a cache write lists 0
        price.input_cache_write = max(price.input_cache_write, price.input)
    return prices


class Usage(Record):
    """Seconds, tokens and US dollars. None is unknown."""

    seconds: float | None = None
    input_tokens: float | None = None
    """All that were sent, including those that the provider read from its cache."""
    output_tokens: float | None = None
    cost: float | None = None


def system_usage(sample: EvalSample, prices: Prices, saved_as: str | None) -> Usage:
    """What the answer took. `saved_as` names the system of a saved answer, which was not timed."""
    if saved_as is not None:
        return _add_cost(
            Usage.model_validate(sample.metadata.get("usage", {})), prices.get(saved_as)
        )
    calls = [call for scorer, call in model_calls(sample.events) if not scorer]
    is_timed = not any(call.cache == "read" or call.config.batch for call in calls)
    seconds = _solver_seconds(sample.events) if is_timed else None
    return total(_of_calls(calls, prices)).model_copy(update={"seconds": seconds})


def judges_usage(sample: EvalSample, prices: Prices) -> Usage | None:
    """What its scorers' calls took. None if no judge replied."""
    used = _of_calls([call for scorer, call in model_calls(sample.events) if scorer], prices)
    return total(used) if used else None


def total(parts: Sequence[Usage]) -> Usage:
    """Add usages up. A sum is unknown if any of its parts is."""
    return Usage(
        **{name: sum(v) for name, v in known_figures(parts).items() if len(v) == len(parts)}
    )


def mean(parts: Sequence[Usage]) -> Usage:
    """The mean of each figure, over the parts in which it is known."""
    return Usage(**{name: statistics.fmean(v) for name, v in known_figures(parts).items()})


def known_figures(parts: Sequence[Usage]) -> dict[str, list[float]]:
    """By the name of each figure that is known anywhere, its known values."""
    known = defaultdict(list)
    for name, value in itertools.chain(*parts):
        if value is not None:
            known[name].append(value)
    return known


def model_calls(events: Sequence[Event]) -> Iterator[tuple[str | None, ModelEvent]]:
    """Each call with the scorer that made it, or with None if the system under test did."""
    return ((scorer, event) for scorer, event in by_scorer(events) if event.event == "model")


def by_scorer(events: Sequence[Event]) -> Iterator[tuple[str | None, Event]]:
    """Each event with its scorer, if it has one. Inspect runs each in a span of its name."""
    scorers: dict[str | None, str | None] = {}
    for event in events:
        if event.event == "span_begin":
            inherited = scorers.get(event.parent_id)
            scorers[event.id] = event.name if event.type == "scorer" else inherited
        span = event.id if isinstance(event, SpanBeginEvent | SpanEndEvent) else event.span_id
        yield scorers.get(span), event


def price_usage(used: ModelUsage | None, price: ModelCost | None) -> Usage:
    """Tokens and their cost. Without a price, that is what the run itself recorded, if anything."""
    if not used or not (used.input_tokens or used.output_tokens):
        return Usage()
    cached = (used.input_tokens_cache_read or 0) + (used.input_tokens_cache_write or 0)
    return Usage(
        input_tokens=used.input_tokens + cached,
        output_tokens=used.output_tokens,
        cost=compute_model_cost(price, used) if price else used.total_cost,
    )


def _of_calls(calls: Iterable[ModelEvent], prices: Prices) -> list[Usage]:
    replied = (call for call in calls if not call.error and not call.pending)
    return [price_usage(call.output.usage, prices.get(call.model)) for call in replied]


def _add_cost(saved: Usage, price: ModelCost | None) -> Usage:
    """Price a saved answer that brings its tokens and no cost."""
    sent, received = saved.input_tokens, saved.output_tokens
    if saved.cost is not None or sent is None or received is None or not price:
        return saved
    used = ModelUsage(input_tokens=round(sent), output_tokens=round(received))
    return saved.model_copy(update={"cost": compute_model_cost(price, used)})


def _solver_seconds(events: Sequence[Event]) -> float | None:
    """The solver's working time, which leaves out waiting for a connection or a retry."""
    begun = next((e for e in events if e.event == "span_begin" and e.type == "solvers"), None)
    ended = next((e for e in events if begun and e.event == "span_end" and e.id == begun.id), None)
    seconds = ended.working_start - begun.working_start if begun and ended else 0
    return seconds if seconds > 0 else None
