"""What happens as one of our tasks starts and ends. Other tasks' logs are left alone."""

import asyncio
import functools
import logging
import signal
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FrameType

from inspect_ai.hooks import Hooks, RunEnd, SampleEnd, TaskEnd, TaskStart, hooks
from inspect_ai.log import (
    EvalLog,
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

from clinical_evals.keys import holds_a_key, redact
from clinical_evals.problems import Note
from clinical_evals.scoring.metrics import count_unscored
from clinical_evals.scoring.run_notes import SCORER_LABELS, RunTally
from clinical_evals.scoring.stored import scores_in
from clinical_evals.tasks.provenance import is_our_log, provenance_of, system_name

logger = logging.getLogger(__name__)

_SAMPLES_IN_MEMORY = 25
_BULKY = {"messages", "events", "store", "attachments"}
_said: set[tuple[str, str]] = set()

solver_plans: dict[str, EvalPlan] = {}
"""By `eval_id`, for the preflight. Its spec names no solver that was given by `task_with`."""


class _SeenSamples:
    """What a task's samples hold. They are noted as they end, since reading a log back is slow."""

    def __init__(self) -> None:
        self.tally, self.has_key = RunTally(), False
        self.seen: set[tuple[int | str, int]] = set()

    def add(self, sample: EvalSample) -> None:
        self.has_key = self.has_key or holds_a_key(sample)
        self.seen.add((sample.id, sample.epoch))  # only now, in case the search failed
        if scores := scores_in(sample):
            self.tally.add(str(sample.id), scores)

    async def add_the_rest(self, location: str) -> None:
        """Read the samples that did not end in this attempt, such as those that a retry kept."""
        summaries = await read_eval_log_sample_summaries_async(location)
        ids = [(s.id, s.epoch) for s in summaries if (s.id, s.epoch) not in self.seen]
        for start in range(0, len(ids), _SAMPLES_IN_MEMORY):
            batch = ids[start : start + _SAMPLES_IN_MEMORY]
            for sample in await read_eval_log_samples_by_id_async(location, batch):
                self.add(sample)


class _Hooks(Hooks):
    def __init__(self) -> None:
        self._samples: dict[str, _SeenSamples] = {}
        self._is_terminated = False
        self._earlier_handler: Callable[[int, FrameType | None], object] | int | None = None

    async def on_task_start(self, data: TaskStart) -> None:
        if not is_our_log(data.spec):
            return
        solver_plans[data.eval_id], self._samples[data.eval_id] = data.plan, _SeenSamples()
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGTERM) not in (self._terminate, signal.SIG_IGN):
            self._earlier_handler = signal.signal(signal.SIGTERM, self._terminate)

    async def on_sample_end(self, data: SampleEnd) -> None:
        if samples := self._samples.get(data.eval_id):
            samples.add(data.sample)

    async def on_task_end(self, data: TaskEnd) -> None:
        if (samples := self._samples.pop(data.eval_id, None)) and data.log.location:
            await _finish(data.log.location, samples)

    async def on_run_end(self, data: RunEnd) -> None:
        if signal.getsignal(signal.SIGTERM) == self._terminate:
            signal.signal(signal.SIGTERM, self._earlier_handler)
        if self._is_terminated:
            self._is_terminated = False
            signal.raise_signal(signal.SIGTERM)

    def _terminate(self, *_: object) -> None:
        """Put SIGTERM off until the run has stopped as for Ctrl-C, and its logs have no keys."""
        self._is_terminated = True
        signal.signal(signal.SIGTERM, self._earlier_handler)  # a second one is not put off
        # Not by raising SIGINT, which a job in the background ignores.
        loop = asyncio.get_running_loop()
        loop.call_soon_threadsafe(signal.default_int_handler, signal.SIGINT, None)


@functools.cache
def register_hooks() -> None:
    """Register the hooks. Done at import, that would announce them in everyone's runs."""
    hooks("clinical_evals", "Notes what clinical-evals logs lack, and takes keys out.")(_Hooks)


async def _finish(location: str, samples: _SeenSamples) -> None:
    """Take out any keys, count unscored samples, tag the log with its system, and give notes."""
    log = await read_eval_log_async(location, header_only=True)
    if not log.results or len(samples.seen) < log.results.total_samples:
        await samples.add_the_rest(location)
    if samples.has_key or holds_a_key(log):
        log = redact(await read_eval_log_async(location))
        await write_eval_log_async(log, location)
    if is_partial := samples.tally.answers and _needs_recount(log):
        log = await read_eval_log_async(location, exclude_fields=_BULKY)
        count_unscored(log)
    # The viewer lists a log under its model, which says nothing of a solver or of saved answers.
    # It cuts a tag short, so the solver comes first.
    system, model = system_name(log.eval), log.eval.model
    solver = system.removeprefix(f"{model} + ")
    tag = system if solver == system else f"{solver} + {model}"
    if needs_tag := tag not in (model, *log.tags):
        by_us = ProvenanceData(author="clinical-evals", reason="The system under test.")
        log = edit_eval_log(log, [TagsEdit(tags_add=[tag])], by_us)
    if is_partial or needs_tag:
        await write_eval_log_async(log, location, header_only=True)
    if not log.error:  # which says what to do, as after a refused retry
        warn_once(log.eval, samples.tally.notes(location.removeprefix(f"{Path.cwd()}/")))


def _needs_recount(log: EvalLog) -> bool:
    """Whether one of our scorers' metrics leave out samples, as in a run that was stopped."""
    if not log.results or log.eval.config.log_samples is False:
        return False
    scorers = {provenance_of(log.eval).scorer, *SCORER_LABELS}  # `task_with` may add a check
    ours = (score for score in log.results.scores if score.scorer in scorers)
    return any((score.scored_samples or 0) < log.results.total_samples for score in ours)


def warn_once(spec: EvalSpec, notes: Iterable[Note | str]) -> None:
    for message in map(str, notes):
        if is_first_time(message, spec):
            logger.warning(message)


def is_first_time(message: str, spec: EvalSpec) -> bool:
    """Whether this command has yet to say it, however many tasks and retries the command has."""
    is_new = (said := (message, spec.eval_set_id or spec.run_id)) not in _said
    _said.add(said)
    return is_new
