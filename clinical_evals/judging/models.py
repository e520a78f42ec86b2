"""The Inspect model behind a judge: connecting to it, and what its provider offers."""

import contextvars
import re
from typing import Any, Literal

from inspect_ai.model import GenerateConfig, Model, ModelConfig, get_model
from inspect_ai.tool import Tool, web_search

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
