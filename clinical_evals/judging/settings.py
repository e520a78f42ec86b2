"""What a model's settings decide: how it replies, and where its calls and its key go."""

import os
import re

from inspect_ai.model import GenerateConfig, ModelConfig, get_model
from pydantic import JsonValue

from clinical_evals.files.text import Place, json_nodes
from clinical_evals.keys import names_a_secret

_CHANGE_REPLIES = {
    *("temperature", "top_p", "top_k", "seed", "best_of"),
    *("frequency_penalty", "presence_penalty", "logit_bias", "stop_seqs"),
    *("effort", "reasoning_effort", "reasoning_mode", "reasoning_tokens", "verbosity"),
    *("system_message", "fallback_models", "extra_body"),
}
_NAMES_AN_ADDRESS = re.compile(r"(ur[li]|base|host|endpoint|proxy|address)s?$", re.I)
_AN_ADDRESS = re.compile(r"://|^[\w.-]+\.[a-z]{2,}([:/?#]|$)|(\d+\.){3}\d", re.I)
# Some SDKs make a host's name from these, so anything but a plain word can lead elsewhere.
_PART_OF_A_HOST = re.compile(r"location|region|resource", re.I)
# Making one of these models starts a server, or loads its weights.
_LOCAL = ("hf/", "sglang/", "nnterp/", "transformer_lens/")


def reply_settings(config: GenerateConfig) -> dict[str, JsonValue]:
    """The settings that change a judge's replies, and so what its scores can be compared with.

    `max_tokens` is not among them, since a reply that was cut off is asked again.
    """
    settings = config.model_dump(mode="json", include=_CHANGE_REPLIES, exclude_none=True)
    return {name: value for name, value in _without_access(settings).items() if value != {}}


def foreign_addresses(model: ModelConfig) -> list[str]:
    """The addresses in a model's settings, besides the one that it has on this machine anyway."""
    settings = [model.args, model.config.extra_headers, model.config.extra_body]
    found = [value for place, value in json_nodes(settings) if _is_address(place, value)]
    if model.base_url and model.base_url.rstrip("/") != _own_address(model.model).rstrip("/"):
        found.insert(0, model.base_url)
    return found


def _without_access(settings: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """Drop keys and addresses, as in an `extra_body` of {"api_key": ..., "api_base": ...}."""
    return {
        name: _without_access(value) if isinstance(value, dict) else value
        for name, value in settings.items()
        if not (names_a_secret(name) or name.lower().endswith(("url", "base")))
    }


def _is_address(place: Place, value: object) -> bool:
    if not isinstance(value, str) or not value:
        return False
    name = next((key for key in reversed(place) if isinstance(key, str)), "")
    bends_a_host = _PART_OF_A_HOST.search(name) and not re.fullmatch(r"[\w-]+", value)
    return bool(bends_a_host or _NAMES_AN_ADDRESS.search(name) or _AN_ADDRESS.search(value))


def _own_address(model: str) -> str:
    """The address that the environment gives a model, or else its provider's default."""
    named = os.environ.get(f"{model.partition('/')[0].upper()}_BASE_URL", "")
    if named or model.startswith(_LOCAL):
        return named
    try:
        return get_model(model, api_key="unused", memoize=False).api.base_url or ""
    except Exception:  # Inspect's error for a missing address is private
        return ""
