"""The seconds, tokens and dollars of an answer, apart from those of its judges."""

from collections.abc import Iterable, Sequence

from inspect_ai.event import Event, ModelEvent
from inspect_ai.log import EvalSample
from inspect_ai.model import ModelCost, ModelUsage

from clinical_analysis.runs.model_calls import model_calls
from clinical_analysis.runs.prices import Prices, dollars
from clinical_evals.records import Record


class Usage(Record):
    """None is unknown. The cost is in US dollars."""

    seconds: float | None = None
    input_tokens: float | None = None
    """With those that the provider read from its cache."""
    output_tokens: float | None = None
    cost: float | None = None


def system_usage(sample: EvalSample, prices: Prices, saved_as: str | None) -> Usage:
    """What the answer took. `saved_as` names the system of a saved answer, which was not timed."""
    if saved_as is not None:
        return _priced(Usage.model_validate(sample.metadata.get("usage", {})), prices.get(saved_as))
    calls = [call for scorer, call in model_calls(sample.events) if not scorer]
    is_timed = not any(call.cache == "read" or call.config.batch for call in calls)
    seconds = _solver_seconds(sample.events) if is_timed else None
    return total(_of_calls(calls, prices)).model_copy(update={"seconds": seconds})


def judges_usage(sample: EvalSample, prices: Prices) -> list[Usage]:
    """One for each call that a scorer made."""
    return _of_calls([call for scorer, call in model_calls(sample.events) if scorer], prices)


def total(parts: Sequence[Usage]) -> Usage:
    """A sum is unknown if any of its parts is."""
    columns = {name: [getattr(part, name) for part in parts] for name in Usage.model_fields}
    return Usage(**{name: sum(v) for name, v in columns.items() if v and None not in v})


def _of_calls(calls: Iterable[ModelEvent], prices: Prices) -> list[Usage]:
    replied = (call for call in calls if not call.error and not call.pending)
    return [_of_call(call.output.usage, prices.get(call.model)) for call in replied]


def _of_call(used: ModelUsage | None, price: ModelCost | None) -> Usage:
    if not used or not (used.input_tokens or used.output_tokens):
        return Usage()
    read, written = used.input_tokens_cache_read or 0, used.input_tokens_cache_write or 0
    sent, received = used.input_tokens + read + written, used.output_tokens
    # Inspect records a cost if the run itself was given prices.
    cost = dollars(price, sent, received, written, read) if price else used.total_cost
    return Usage(input_tokens=sent, output_tokens=received, cost=cost)


def _priced(saved: Usage, price: ModelCost | None) -> Usage:
    sent, received = saved.input_tokens, saved.output_tokens
    if saved.cost is not None or sent is None or received is None:
        return saved
    return saved.model_copy(update={"cost": dollars(price, sent, received)})


def _solver_seconds(events: Sequence[Event]) -> float | None:
    """By Inspect's working time, which leaves out waiting for a connection or a retry."""
    begun = next((e for e in events if e.event == "span_begin" and e.type == "solvers"), None)
    ended = next((e for e in events if begun and e.event == "span_end" and e.id == begun.id), None)
    seconds = ended.working_start - begun.working_start if begun and ended else 0
    return seconds if seconds > 0 else None
