"""Code of ours at the start and end of a run."""

import os
from collections.abc import Mapping
from typing import Protocol

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSpec
from inspect_ai.scorer import SampleScore, Score
from pydantic import JsonValue

from clinical_evals.errors import InputError


class Watcher(Protocol):
    async def start(self, spec: EvalSpec) -> None: ...
    def count(self, scores: Mapping[str, Score]) -> None: ...
    def end(self) -> None: ...


class Hooks:
    """Goes in `Task(early_stopping=)`, though it stops no sample.

    That is the one hook that runs once for a task, survives `--solver`, and can fail the run
    while a crashed solver does not.
    """

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    async def start_task(self, task: EvalSpec, samples: list[Sample], epochs: int) -> str:
        try:
            await self._watcher.start(task)
        except InputError as error:
            _rich_traceback_guard = True  # Inspect then shows the message without a traceback
            raise InputError(error.message) from None
        return "clinical-evals"

    async def schedule_sample(self, id: str | int, epoch: int) -> None:
        return None

    async def complete_sample(
        self, id: str | int, epoch: int, scores: Mapping[str, SampleScore]
    ) -> None:
        self._watcher.count({name: scored.score for name, scored in scores.items()})

    async def complete_task(self) -> dict[str, JsonValue]:
        self._watcher.end()
        return {}


def add_to_header(spec: EvalSpec, metadata: Mapping[str, object]) -> None:
    """The spec that the hook is handed is the very one that Inspect writes to the log."""
    spec.metadata = (spec.metadata or {}) | dict(metadata)


def show_as_model(spec: EvalSpec, system: str) -> None:
    """Have the viewer's list of logs name a system that is no model of Inspect's.

    Inspect's `none` provider takes any name, so the log can still be retried and scored.
    """
    # An eval set finds its logs by their model, and so does a run whose file is named after it.
    # There the name is a tag, which a retry inherits.
    named_by_model = "{model}" in os.environ.get("INSPECT_EVAL_LOG_FILE_PATTERN", "")
    tags = spec.tags or []
    if system in tags:
        return
    if spec.eval_set_id or named_by_model:
        spec.tags = [*tags, system]
    else:
        spec.model, spec.model_args, spec.model_base_url = f"none/{system}", {}, None
