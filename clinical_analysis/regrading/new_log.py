"""What a regrading writes: the new log, and a checkpoint while it is unfinished."""

import contextlib
import itertools
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import filelock
import fsspec
from inspect_ai.log import (
    EvalLog,
    ProvenanceData,
    invalidate_samples,
    recompute_metrics,
    write_eval_log,
)
from inspect_ai.model import cache_path

from clinical_analysis.output.terminal import warn
from clinical_analysis.regrading.stopped_runs import answered
from clinical_analysis.runs.reading import Location, first_task_id
from clinical_analysis.runs.run import planned_samples
from clinical_evals.keys import redact
from clinical_evals.problems import Cause, InputError
from clinical_evals.records import fingerprint
from clinical_evals.scoring.metrics import count_unscored
from clinical_evals.scoring.stored import scores_in

_TIMED_JSON = r"\d{4}-\d\d-\d\dT\d\d[:-]\d\d[:-]\d\d.*\.json"  # 2026-01-31T09-30-00_run.json


class Checkpoint:
    """Lets an interrupted regrading find its replies in Inspect's cache, and no other regrading.

    Replies are cached under a random scope. Until the work is done, a folder of that name holds
    an empty file for each command that would go on with it.
    """

    def __init__(self, eval_id: str, judges: Sequence[str]) -> None:
        self._command = fingerprint(eval_id, list(judges))
        unfinished = cache_path("unfinished-regradings")
        found = next(unfinished.glob(f"*/{self._command}"), None)
        self._folder = found.parent if found else unfinished / uuid.uuid4().hex

    def open(self, for_log: str | None = None) -> str:
        """Return the cache's scope. With `for_log`, regrading that log goes on from here too."""
        if not for_log and self._folder.exists():
            warn("An earlier regrading was interrupted, and this one goes on from its replies.")
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / (fingerprint(for_log, []) if for_log else self._command)).touch()
        return self._folder.name

    def close(self) -> None:
        """End it, so that the same command asks afresh."""
        shutil.rmtree(self._folder, ignore_errors=True)


@contextlib.contextmanager
def reserve_destination(log: str, output: Location | None) -> Iterator[str]:
    """Find a free place for the new log, and keep other regradings on this machine from it."""
    stem = re.sub(r"(-regraded(-\d+)?)?\.\w+$", "", log)
    names = (f"{stem}-regraded{f'-{n}' if n > 1 else ''}.eval" for n in itertools.count(1))
    destination = str(output or next(name for name in names if not _exists(name)))
    if not is_listed(destination):
        raise InputError(
            f"{output}: neither `report` nor Inspect would find a log of this name in its folder. "
            "Give --output a name that ends in .eval. `inspect log convert` makes JSON of it."
        )
    files, path = fsspec.url_to_fs(destination)
    lock = Path(tempfile.gettempdir(), f"clinical-evals-{fingerprint(path)[:16]}.lock")
    try:
        held = filelock.FileLock(lock, mode=0o666).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(
            f"Another regrading is about to write {destination}. Wait, or give another --output."
        ) from None
    with held:
        if _exists(destination):
            raise InputError(f"{destination} exists, and no log is overwritten. Change --output.")
        try:
            files.makedirs(path.rpartition("/")[0], exist_ok=True)
            files.touch(trial := f"{path}.{uuid.uuid4().hex}")  # no log's name, in case of a kill
            files.rm(trial)
        except OSError as error:
            raise InputError(f"{destination} cannot be written ({error}). Give --output.") from None
        yield destination


def is_listed(location: str) -> bool:
    """Whether Inspect finds a log of this name in its folder. A JSON log must begin with a time."""
    name = location.replace("\\", "/").rpartition("/")[2]
    return name.endswith(".eval") or bool(re.fullmatch(_TIMED_JSON, name))


def _exists(location: str) -> bool:
    files, path = fsspec.url_to_fs(location)
    return bool(files.exists(path))


def write_new_log(run: EvalLog, destination: str, replaces_verdicts: bool) -> EvalLog:
    """Write the log as a new one, without keys. Inspect gives it its name only once it is whole.

    `eval-set` keeps one log for each task id and deletes the others. So this one keeps the old id
    only where it goes on with an unfinished run and holds all that the old log does. The sweep
    then resumes from it, and pays for no answer twice.
    """
    spec = run.eval
    lineage = {"regraded_from": spec.eval_id, "first_task_id": first_task_id(spec)}
    spec.metadata, spec.eval_id = (spec.metadata or {}) | lineage, uuid.uuid4().hex
    if replaces_verdicts or run.status == "success":
        spec.task_id = uuid.uuid4().hex
    run = _finalize(run)
    try:
        write_eval_log(redact(run), destination)
    except OSError as error:
        raise InputError(
            f"{destination} cannot be written ({error}). Make room, or give another --output, and "
            "run the command again: it goes on from the verdicts that it had."
        ) from None
    return run


def _finalize(run: EvalLog) -> EvalLog:
    """Give the log its metrics, and the status that tells `eval-retry` what is left to do."""
    recompute_metrics(run)
    count_unscored(run)
    errors = [sample.error for sample in run.samples or [] if sample.error]
    run.stats.completed_at = datetime.now(UTC).isoformat()
    if len(answered(run)) >= planned_samples(run):
        run.status, run.error = ("error", errors[0]) if errors else ("success", None)
    elif run.status == "started":
        run.status = "cancelled"
    # `eval-retry` asks again only after an error, and an outage that met the time limit is none.
    timed_out = [
        sample.uuid
        for sample in answered(run)
        if sample.uuid and Cause.OUTAGE_UNTIL_LIMIT in (s.cause for s in scores_in(sample).values())
    ]
    why = ProvenanceData(author="clinical-evals", reason="The model's provider was down.")
    return invalidate_samples(run, timed_out, why) if timed_out else run
