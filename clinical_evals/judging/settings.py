"""The settings of a judge that change its replies, and so what its scores can be compared with."""

from inspect_ai.model import GenerateConfig
from pydantic import JsonValue

from clinical_evals.keys import names_a_secret

_CHANGE_REPLIES = {
    *("temperature", "top_p", "top_k", "seed", "best_of"),
    *("frequency_penalty", "presence_penalty", "logit_bias", "stop_seqs"),
    *("effort", "reasoning_effort", "reasoning_mode", "reasoning_tokens", "verbosity"),
    *("system_message", "fallback_models", "extra_body"),
}
# In `extra_body`, as in {"api_key": ..., "api_base": ..., "chat_template_kwargs": ...}.
_ADDRESS = ("url", "base")


def reply_settings(config: GenerateConfig) -> dict[str, JsonValue]:
    """Only those that are set. `max_tokens` is left out, since a cut reply is asked again."""
    settings = config.model_dump(mode="json", include=_CHANGE_REPLIES, exclude_none=True)
    return {name: value for name, value in _without_access(settings).items() if value != {}}


def _without_access(settings: dict[str, JsonValue]) -> dict[str, JsonValue]:
    return {
        name: _without_access(value) if isinstance(value, dict) else value
        for name, value in settings.items()
        if not (names_a_secret(name) or name.lower().endswith(_ADDRESS))
    }
