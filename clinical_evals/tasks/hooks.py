"""What happens as one of our tasks starts and ends. Other tasks' logs are left alone."""

import functools
import logging
import signal
import threading
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

from inspect_ai.hooks import Hooks, RunEnd, TaskEnd, TaskStart, hooks
from inspect_ai.log import (
    EvalPlan,
    EvalSample,
    EvalSpec,
    ProvenanceData,
    TagsEdit,
    edit_eval_log,
    read_eval_log_async,
    read_eval_log_sample_summaries_async,
    read_eval_log_samples_by_id_async,
    write_eval_log_async,
)

from clinical_evals.notes import Note
from clinical_evals.scoring.redaction import holds_a_key, redact
from clinical_evals.scoring.run_notes import RunTally
from clinical_evals.scoring.stored import scores_in
from clinical_evals.tasks.provenance import is_our_log, system_name

logger = logging.getLogger(__name__)

_SAMPLES_IN_MEMORY = 25


solver_plans: dict[str, EvalPlan] = {}
"""By `eval_id`, for the preflight. Its spec names no solver that was given by `task_with`."""


class _Hooks(Hooks):
    def __init__(self) -> None:
        self._is_terminated = False

    async def on_task_start(self, data: TaskStart) -> None:
        if not is_our_log(data.spec):
            return
        solver_plans[data.eval_id] = data.plan
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            signal.signal(signal.SIGTERM, self._terminate)

    async def on_task_end(self, data: TaskEnd) -> None:
        if is_our_log(data.log.eval) and data.log.location:
            await _finish(data.log.location)

    async def on_run_end(self, data: RunEnd) -> None:
        if signal.getsignal(signal.SIGTERM) == self._terminate:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if self._is_terminated:
            signal.raise_signal(signal.SIGTERM)

    def _terminate(self, *_: object) -> None:
        """Stop as Ctrl-C does, so that logs are finished and lose their keys, and only then die."""
        self._is_terminated = True
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a second one ends the process at once
        interrupt = signal.getsignal(signal.SIGINT)
        (interrupt if callable(interrupt) else signal.default_int_handler)(signal.SIGINT, None)


@functools.cache
def register_hooks() -> None:
    """Not at import, or Inspect would announce the hook in everyone's runs."""
    hooks("clinical_evals", "Notes what clinical-evals logs lack, and takes keys out.")(_Hooks)


def warn_once(spec: EvalSpec, notes: Iterable[Note | str]) -> None:
    """Say each note once, however many tasks and retries a command has."""
    for note in notes:
        _warn(str(note), spec.eval_set_id or spec.run_id)


@functools.cache
def _warn(message: str, command: str) -> None:
    logger.warning(message)


async def _finish(location: str) -> None:
    """Take out any keys, tag the log with its system, and warn of what the metrics exclude."""
    log = await read_eval_log_async(location, header_only=True)
    tally, has_key = RunTally(), holds_a_key(log)
    async for sample in _samples(location):
        has_key = has_key or holds_a_key(sample)
        if scores := scores_in(sample):
            tally.add(str(sample.id), scores)
    if has_key:
        log = redact(await read_eval_log_async(location))
    # The viewer lists a log under its model, which says nothing of a solver or of saved answers.
    # It cuts a tag short, so the solver comes first.
    system, model = system_name(log.eval), log.eval.model
    solver = system.removeprefix(f"{model} + ")
    tag = system if solver == system else f"{solver} + {model}"
    if needs_tag := tag not in (model, *log.tags):
        by_us = ProvenanceData(author="clinical-evals", reason="The system under test.")
        log = edit_eval_log(log, [TagsEdit(tags_add=[tag])], by_us)
    if has_key or needs_tag:
        await write_eval_log_async(log, location, header_only=not has_key)
    if not log.error:  # which says what to do, as after a refused retry
        warn_once(log.eval, tally.notes(location.removeprefix(f"{Path.cwd()}/")))


async def _samples(location: str) -> AsyncIterator[EvalSample]:
    ids = [(s.id, s.epoch) for s in await read_eval_log_sample_summaries_async(location)]
    for start in range(0, len(ids), _SAMPLES_IN_MEMORY):
        batch = ids[start : start + _SAMPLES_IN_MEMORY]
        for sample in await read_eval_log_samples_by_id_async(location, batch):
            yield sample
