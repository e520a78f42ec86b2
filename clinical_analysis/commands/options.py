"""Tasks and judges as users name them on our command line: the way `inspect eval` does."""

import re
import runpy
from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from typing import Any

import yaml
from inspect_ai.model import GenerateConfig, Model, ModelConfig
from inspect_ai.util import registry_create

from clinical_evals.files.text import user_path
from clinical_evals.judging.failures import describe
from clinical_evals.judging.models import load
from clinical_evals.keys import remember_keys
from clinical_evals.problems import InputError
from clinical_evals.tasks.benchmark import Plan
from clinical_evals.tasks.build import plan_of


def task_plan(task: str, options: Mapping[str, Any] | None) -> Plan:
    """The plan of a task that is built as ours are: an installed one, or `FILE.py@NAME`."""
    for package in entry_points(group="inspect_ai"):
        package.load()  # Inspect finds a task or solver by its bare name only once it is imported
    file, _, name = task.rstrip("/").rpartition("@")
    if file:
        runpy.run_path(str(user_path(file)))  # which registers its tasks
    try:
        return plan_of(registry_create("task", name, **options or {}))
    except LookupError:
        raise InputError(
            f"There is no task {task}. Give pancanbench_task, precision_evidence_task or "
            "FILE.py@NAME."
        ) from None


def judge_configs(options: str | Sequence[str]) -> list[ModelConfig]:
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


def load_model(config: ModelConfig) -> Model:
    """Make the model, or say what it lacks, such as a key or a package."""
    try:
        return load(config)
    except Exception as error:  # Inspect's error for a missing key is private
        raise InputError(f"{config.model} cannot be used. {describe(error)}") from None


def _config(entry: object) -> ModelConfig:
    settings: dict[str, Any] = entry if isinstance(entry, dict) else {"model": str(entry).strip()}
    model, arguments = settings.pop("model"), dict(settings.pop("model_args", {}))
    if "/" not in model:
        raise ValueError(model)
    remember_keys(arguments)
    base_url = arguments.pop("base_url", None)
    return ModelConfig(
        model=model, base_url=base_url, args=arguments, config=GenerateConfig(**settings)
    )
