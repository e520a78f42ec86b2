"""Taking keys out of a log. Inspect records providers' errors and replies in full."""

from typing import Any, TypeVar

from inspect_ai.log import EvalLog, EvalSample

from clinical_evals.keys import without_keys

_Logged = TypeVar("_Logged", EvalLog, EvalSample)


def holds_a_key(part: _Logged) -> bool:
    text = part.model_dump_json()
    return without_keys(text) != text


def redact(log: EvalLog) -> EvalLog:
    """A copy of the log with each key's name in place of the key."""
    header = _redacted(log.model_copy(update={"samples": None}))
    header.samples = log.samples and [_redacted(sample) for sample in log.samples]
    return header


def _redacted(part: _Logged) -> _Logged:
    return type(part).model_validate(_cleaned(part.model_dump())) if holds_a_key(part) else part


def _cleaned(value: Any) -> Any:
    if isinstance(value, str):
        return without_keys(value)
    if isinstance(value, list | tuple):
        return [_cleaned(item) for item in value]
    if not isinstance(value, dict):
        return value
    cleaned = {name: _cleaned(item) for name, item in value.items()}
    if "traceback_ansi" in value:  # it wraps lines, and with them keys, so it cannot be searched
        cleaned["traceback_ansi"] = cleaned.get("traceback")
    return cleaned
