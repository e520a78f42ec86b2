"""Judges as users name them on our command line: the way `--model-role` does."""

import re
from collections.abc import Sequence
from typing import Any

import yaml
from inspect_ai.model import GenerateConfig, ModelConfig

from clinical_evals.errors import InputError


def judge_configs(options: Sequence[str]) -> list[ModelConfig]:
    """Each option is `provider/model`, several with commas, or `{model: ..., max_tokens: ...}`."""
    configs: list[ModelConfig] = []
    for option in [options] if isinstance(options, str) else options:
        try:
            structured = option.lstrip().startswith(("{", "["))
            entries = yaml.safe_load(option) if structured else option.split(",")
            configs += map(_config, entries if isinstance(entries, list) else [entries])
        except (KeyError, TypeError, ValueError, yaml.YAMLError):
            shown = re.sub(r"(key\W+)[^\s,}]+", r"\1...", option)  # api_key: sk-123
            raise InputError(
                f"{shown!r} names no judge. Write provider/model, or "
                "'{model: provider/model, max_tokens: 4000}' with Inspect's generate settings."
            ) from None
    return configs


def _config(entry: object) -> ModelConfig:
    settings: dict[str, Any] = entry if isinstance(entry, dict) else {"model": str(entry).strip()}
    model, arguments = settings.pop("model"), settings.pop("model_args", {})
    if "/" not in model:
        raise ValueError(model)
    base_url = arguments.pop("base_url", None)
    return ModelConfig(
        model=model, base_url=base_url, args=arguments, config=GenerateConfig(**settings)
    )
