"""Settings that give way to the command line's, and which models have a search of their own."""

import copy
import re
from typing import Literal

from inspect_ai.model import GenerateConfig, Model, ModelConfig
from inspect_ai.tool import Tool, web_search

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


def with_defaults(model: Model, defaults: GenerateConfig) -> Model:
    """A copy that shares the model's client. Settings given with a call would win over all."""
    copied = copy.copy(model)
    copied.config = defaults.merge(model.config)
    return copied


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
