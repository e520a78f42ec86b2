"""The judges' settings as canonical text, for checking that two runs are comparable."""

import json
from collections.abc import Iterable, Iterator, Mapping

from inspect_ai.model import ModelConfig
from pydantic import JsonValue

from clinical_evals.judging.panel import model_name
from clinical_evals.judging.settings import reply_settings
from clinical_evals.scoring.stored import Grading

_DEFAULT = "default"

_Settings = tuple[str, Mapping[str, JsonValue]]
"""A model's name, and its settings."""


def described_settings(
    gradings: Iterable[Grading], seated: ModelConfig | list[ModelConfig]
) -> Iterator[str]:
    """For each grading, words like "openai/gpt-5.5 with temperature=0.5".

    Format 1 has the settings only among the header's models for the role, which are `seated`.
    """
    configs = seated if isinstance(seated, list) else [seated]
    in_header = [(config.model, reply_settings(config.config)) for config in configs]
    for grading in gradings:
        if grading.judge_settings is None:
            yield _described(judge for judge in in_header if judge[0] in grading.judges)
        else:
            yield _described((model_name(name), s) for name, s in grading.judge_settings.items())


def _described(judges: Iterable[_Settings]) -> str:
    def listed(settings: Mapping[str, JsonValue]) -> str:
        values = {name: json.dumps(value, sort_keys=True) for name, value in settings.items()}
        return " ".join(f"{name}={values[name]}" for name in sorted(values))

    changed = [f"{model} with {listed(settings)}" for model, settings in judges if settings]
    return ", ".join(sorted(changed)) or _DEFAULT
