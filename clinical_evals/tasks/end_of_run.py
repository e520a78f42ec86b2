"""What happens to one of our logs once Inspect has finished it. Other tasks' are left alone."""

import functools
import logging
from collections.abc import AsyncIterator
from pathlib import Path

from inspect_ai.hooks import Hooks, TaskEnd, hooks
from inspect_ai.log import (
    EvalSample,
    ProvenanceData,
    TagsEdit,
    edit_eval_log,
    read_eval_log_async,
    read_eval_log_sample_summaries_async,
    read_eval_log_samples_by_id_async,
    write_eval_log_async,
)

from clinical_evals.scoring.redaction import holds_a_key, redact
from clinical_evals.scoring.run_notes import RunTally
from clinical_evals.scoring.stored import scores_in
from clinical_evals.tasks.provenance import is_our_log, system_name

logger = logging.getLogger(__name__)

_SAMPLES_IN_MEMORY = 25


class _EndOfRun(Hooks):
    async def on_task_end(self, data: TaskEnd) -> None:
        if is_our_log(data.log.eval) and data.log.location:
            await _finish(data.log.location)


@functools.cache
def register_end_of_run() -> None:
    """Not at import, or Inspect would announce the hook in everyone's runs."""
    hooks("clinical_evals", "Reports gaps in clinical-evals logs, and takes keys out.")(_EndOfRun)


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
    if needs_tag := (system := system_name(log.eval)) not in (log.eval.model, *log.tags):
        by_us = ProvenanceData(author="clinical-evals", reason="The system under test.")
        log = edit_eval_log(log, [TagsEdit(tags_add=[system])], by_us)
    if has_key or needs_tag:
        await write_eval_log_async(log, location, header_only=not has_key)
    if log.results:  # or its error says what to do, as after a refused retry
        for note in tally.notes(location.removeprefix(f"{Path.cwd()}/")):
            logger.warning(note)


async def _samples(location: str) -> AsyncIterator[EvalSample]:
    ids = [(s.id, s.epoch) for s in await read_eval_log_sample_summaries_async(location)]
    for start in range(0, len(ids), _SAMPLES_IN_MEMORY):
        some = ids[start : start + _SAMPLES_IN_MEMORY]
        for sample in await read_eval_log_samples_by_id_async(location, some):
            yield sample
