"""The Inspect model behind a judge: connecting to it, and what its settings decide."""

import contextvars
import os
import re
import shlex
from collections.abc import Collection, Iterable
from typing import Any, Literal

from inspect_ai.model import GenerateConfig, Model, ModelConfig, get_model
from inspect_ai.tool import Tool, web_search
from pydantic import JsonValue

from clinical_evals.files.text import Place, json_nodes
from clinical_evals.keys import names_a_secret
from clinical_evals.problems import InputError

# These providers' SDKs retry and wait in silence, unless a client is made with max_retries=0.
_SDK_RETRIES = {"anthropic", "openai", "openai-api", "openrouter"}
# A second client for these is cheap. For a local model it would load the weights again.
_HOSTED = {*_SDK_RETRIES, "google", "grok", "together"}

_Search = Literal["anthropic", "gemini", "grok", "mistral", "openai", "openrouter", "perplexity"]
_SEARCHES: dict[_Search, str] = {
    "anthropic": r"anthropic/(?!bedrock/)",
    "gemini": r"google/(vertex/)?gemini-",
    "grok": r"grok/(?!grok-[23])",
    "mistral": r"mistral/(?!.*voxtral)",
    "openai": r"openai/(azure/)?(gpt-([5-9]|4o|4\.1)|o3|o4-mini)",
    "openrouter": r"openrouter/",
    "perplexity": r"perplexity/",
}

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


def load(judge: ModelConfig, role: str | None = None, **client_options: Any) -> Model:
    """Make a new model, whose calls Inspect logs under `role`."""
    # In the run's own context, Inspect would return the model that is bound to the role.
    return contextvars.Context().run(
        lambda: get_model(
            judge.model,
            role=role,
            config=judge.config,
            base_url=judge.base_url,
            memoize=False,
            **judge.args | client_options,
        )
    )


def connect(judge: ModelConfig | Model, role: str, for_batches: bool) -> Model:
    """Give a judge a client of its own, for batches or for single calls.

    They cannot share one: once OpenAI's or Gemini's has sent a batch, it batches every call.
    """
    config = config_of(judge)
    provider = config.model.partition("/")[0]
    if isinstance(judge, Model) and provider not in _HOSTED:
        return judge
    if provider in _SDK_RETRIES and not for_batches:
        return load(config, role, max_retries=0)
    return load(config, role)


def config_of(judge: ModelConfig | Model) -> ModelConfig:
    """All that it takes to make the model again, including a key that it was given."""
    if isinstance(judge, ModelConfig):
        return judge
    arguments = judge.model_args | {"api_key": judge.api.initial_api_key}
    return ModelConfig(
        model=str(judge), config=judge.config, base_url=judge.api.base_url, args=arguments
    )


def run_config() -> GenerateConfig:
    """The command line's settings, which Inspect gives to the model under test."""
    try:
        return get_model().config
    except Exception:  # outside a run there is no such model
        return GenerateConfig()


def own_search(model: ModelConfig) -> Tool | None:
    """The web search that the model's provider runs, told from its name so that it needs no key.

    To any other model Inspect would offer a function that nobody runs, or it would raise.
    """
    chat_only = model.model.startswith("openai/") and model.args.get("responses_api") is False
    turned_off = (
        chat_only
        or model.config.internal_tools is False
        or model.args.get("conversation_api") is False
        or model.args.get("emulate_tools")
    )
    for provider, name in _SEARCHES.items():
        if re.match(name, model.model) and not turned_off:
            return web_search(provider)
    return None


def reply_settings(config: GenerateConfig) -> dict[str, JsonValue]:
    """The settings that change a judge's replies, and so what its scores can be compared with.

    `max_tokens` is not among them, since a reply that was cut off is asked again.
    """
    settings = config.model_dump(mode="json", include=_CHANGE_REPLIES, exclude_none=True)
    return {name: value for name, value in _without_access(settings).items() if value != {}}


def _without_access(settings: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """Drop keys and addresses, as in an `extra_body` of {"api_key": ..., "api_base": ...}."""
    return {
        name: _without_access(value) if isinstance(value, dict) else value
        for name, value in settings.items()
        if not (names_a_secret(name) or name.lower().endswith(("url", "base")))
    }


def refuse_foreign_addresses(models: Iterable[ModelConfig], named: Collection[str]) -> None:
    """Refuse to send a key to an address that only a log names, since anyone can write a log."""
    foreign = {url: m.model for m in models for url in foreign_addresses(m) if url not in named}
    if foreign:
        listed = "".join(f"\n- {model} at {address}" for address, model in foreign.items())
        options = " ".join(f"--allow-address {shlex.quote(address)}" for address in foreign)
        raise InputError(
            "Going on would send your API key to an address that only the log names. Nothing has "
            f"been sent.{listed}\nIf you trust it, use `clinical-evals regrade LOG` with: {options}"
        )


def foreign_addresses(model: ModelConfig) -> list[str]:
    """The addresses in a model's settings, besides the one that it has on this machine anyway."""
    settings = [model.args, model.config.extra_headers, model.config.extra_body]
    found = [value for place, value in json_nodes(settings) if _is_address(place, value)]
    if model.base_url and model.base_url.rstrip("/") != _own_address(model.model).rstrip("/"):
        found.insert(0, model.base_url)
    return found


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
