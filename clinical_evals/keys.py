"""Keeping keys out of all that we print, log or publish."""

import functools
import os
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.model import Model

_Logged = TypeVar("_Logged", EvalLog, EvalSample)

REMOVED = "REMOVED"

SHORTEST_KEY = 8  # a shorter one may be a word of an answer
# A value such as "postgres" or "relevance_score" is also a word in other people's text.
_PLAIN_WORD = re.compile(r"[A-Za-z_]{0,20}")
# HF_TOKEN or AWS_BEARER_TOKEN_BEDROCK, but not max_tokens.
_NAMES_A_KEY = re.compile(r"(key|token|secret|passw(or)?d|authorization)$|bearer", re.I)
_MAY_HOLD_A_KEY = re.compile(r"(auth|credentials?|headers?|cookies?)$", re.I)
# As in "{model: openai/gpt-5.5, model_args: {api_key: sk-123}}".
_WRITTEN_OUT = re.compile(r"""(api_key['"]?\s*[:=]\s*['"]?)[\w.~+/=-]{8,}""")
# OpenAI's and Anthropic's keys can be told by their shape, whoever gave them.
_PROVIDERS_KEY = re.compile(r"sk-(?<![\w/-]sk-)[\w-]{20,}")
# As in "Bearer abc", "sk-abcdefgh", "https://me:pw@host" or "https://host/ask?sig=abc".
_LOOKS_SECRET = re.compile(r"\bBearer \S|\bsk-[\w-]{8}|://[^\s/]*@|://\S*\?\S*=")
# A reply's schema holds no key, and is slow to write out for every call.
_SCHEMAS = {"events": {"__all__": {"config": {"response_schema"}}}}
_given_keys: set[str] = set()


def without_keys(text: str) -> str:
    """The text with each key's name in its place. Services echo keys in their errors."""
    keys = dict.fromkeys(_given_keys, "api_key") | _keys_in(os.environ)
    for key in sorted(keys, key=len, reverse=True):  # one key may be part of another
        text = text.replace(key, f"[{keys[key]}]")
    return _PROVIDERS_KEY.sub("[api_key]", _WRITTEN_OUT.sub(r"\1[api_key]", text))


def remember_keys_of(model: Model) -> None:
    given = {"api_key": model.api.api_key, "headers": model.config.extra_headers}
    remember_keys(model.model_args | given)


def remember_keys(arguments: Mapping[str, object]) -> None:
    """Have `without_keys` know the keys among a model's or a solver's arguments."""
    _given_keys.update(_keys_in(arguments))
    for value in arguments.values():
        if isinstance(value, Mapping):
            remember_keys(value)


def names_a_secret(name: object) -> bool:
    """Whether a field's name is like api_key, authToken or extra_headers."""
    return bool(_names_a_key(name) or _MAY_HOLD_A_KEY.search(str(name)))


def publishable(value: Any) -> Any:
    """The value with REMOVED in place of whatever may be a key."""
    if isinstance(value, Mapping):
        return {
            name: REMOVED if inner and names_a_secret(name) else publishable(inner)
            for name, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [publishable(inner) for inner in value]
    if isinstance(value, str) and (without_keys(value) != value or _LOOKS_SECRET.search(value)):
        return REMOVED
    return value


def holds_a_key(part: _Logged) -> bool:
    """Whether a log's header or a sample has a key in it, as a provider's error may."""
    text = part.model_dump_json(exclude=_SCHEMAS)
    return without_keys(text) != text


def redact(log: EvalLog) -> EvalLog:
    """A copy of the log with each key's name in place of the key."""
    header = _redact_part(log.model_copy(update={"samples": None}))
    header.samples = log.samples and [_redact_part(sample) for sample in log.samples]
    return header


def _redact_part(part: _Logged) -> _Logged:
    return type(part).model_validate(_scrub(part.model_dump())) if holds_a_key(part) else part


def _scrub(value: Any) -> Any:
    if isinstance(value, str):
        return without_keys(value)
    if isinstance(value, list | tuple):
        return [_scrub(item) for item in value]
    if not isinstance(value, dict):
        return value
    cleaned = {name: _scrub(item) for name, item in value.items()}
    if "traceback_ansi" in value:  # it wraps lines, and with them keys, so it cannot be searched
        cleaned["traceback_ansi"] = cleaned.get("traceback")
    return cleaned


@functools.cache  # every reply is searched for every variable's key
def _names_a_key(name: object) -> bool:
    return bool(_NAMES_A_KEY.search(str(name)))


def _keys_in(named: Mapping[str, object]) -> dict[str, str]:
    """Each key, with its name. An error quotes one that ends in a line break without that break."""
    keys = {
        value.strip().removeprefix("Bearer "): name
        for name in filter(_names_a_key, named)
        if isinstance(value := named[name], str)
    }
    return {
        key: name
        for key, name in keys.items()
        if len(key) >= SHORTEST_KEY and not _PLAIN_WORD.fullmatch(key)
    }
