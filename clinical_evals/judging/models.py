"""Setting up an Inspect model as a judge. Only our own copies of a model are changed."""

import copy
import re
from collections.abc import Callable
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
_CLAUDE_BUDGETS = {
    "minimal": 2048,
    "low": 4096,
    "medium": 10_000,
    "high": 16_000,
    "xhigh": 32_000,
    "max": 32_000,
}


def with_defaults(model: Model, defaults: GenerateConfig) -> Model:
    """A copy that shares the model's client. Settings given with a call would win over all."""
    copied = copy.copy(model)
    copied.config = defaults.merge(model.config)
    return copied


def unbatched(model: Model, raises_at_once: Callable[[BaseException], bool]) -> Model:
    """A copy for single calls, which hands some errors to its caller in place of retrying them.

    Inspect ignores Retry-After, and the SDKs under it retry and wait in silence.
    """
    copied = copy.copy(model)
    if hasattr(getattr(model.api, "client", None), "with_options"):
        copied.api = copy.copy(model.api)
        parts = vars(copied.api)
        parts["client"] = parts["client"].with_options(max_retries=0)
        # Once an OpenAI model has a batcher, every call goes through it.
        parts |= {name: None for name in parts if name.endswith("_batcher")}
    # Inspect is asked first, because that is how it learns to open fewer connections.
    vars(copied)["should_retry"] = lambda e: model.should_retry(e) and not raises_at_once(e)
    return copied


def thinking_budget(model: Model) -> int:
    """The tokens that `max_tokens` must exceed. For Claude, Inspect makes an effort into these."""
    effort = model.config.reasoning_effort if "claude" in model.name.lower() else None
    return model.config.reasoning_tokens or _CLAUDE_BUDGETS.get(effort or "", 0)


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
