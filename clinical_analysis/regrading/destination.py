"""What a regrading writes: the new log, and a checkpoint while it is unfinished."""

import contextlib
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock
import fsspec
from inspect_ai.log import EvalLog, write_eval_log
from inspect_ai.model import cache_path

from clinical_analysis.output.terminal import warn
from clinical_analysis.runs.reading import Location
from clinical_evals.errors import InputError
from clinical_evals.keys import redact
from clinical_evals.records import fingerprint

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
    destination = _free_destination(log, output)
    name = fingerprint(fsspec.url_to_fs(destination)[1])[:16]
    lock = filelock.FileLock(Path(tempfile.gettempdir(), f"clinical-evals-{name}.lock"), mode=0o666)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(
            f"Another regrading is about to write {destination}. Wait for it, or give another "
            "--output."
        ) from None
    try:
        yield _free_destination(log, destination)  # the other may have ended a moment ago
    finally:
        lock.release()


def is_listed(location: str) -> bool:
    """Whether Inspect finds a log of this name in its folder. A JSON log must begin with a time."""
    name = location.replace("\\", "/").rpartition("/")[2]
    return name.endswith(".eval") or bool(re.fullmatch(_TIMED_JSON, name))


def _free_destination(log: str, output: Location | None) -> str:
    if output and not is_listed(str(output)):
        raise InputError(
            f"{output}: neither `report` nor Inspect would find a log of this name in its folder. "
            "Give --output a name that ends in .eval. `inspect log convert` makes JSON of it."
        )
    stem = re.sub(r"(-regraded(-\d+)?)?\.\w+$", "", log)
    choices = [f"{stem}-regraded.eval", *(f"{stem}-regraded-{n}.eval" for n in range(2, 1000))]
    for choice in [str(output)] if output else choices:
        files, path = fsspec.url_to_fs(choice)
        if not files.exists(path):
            trial = f"{path}.{uuid.uuid4().hex}"  # after a kill, it must not pass for a log
            try:
                files.makedirs(path.rpartition("/")[0], exist_ok=True)
                files.touch(trial)
                files.rm(trial)
            except OSError as error:
                raise InputError(f"{choice} cannot be written ({error}). Give --output.") from None
            return choice
    raise InputError(f"{choice} exists already, and no log is overwritten. Give another --output.")


def write(run: EvalLog, destination: str) -> None:
    """Write the log without keys. Inspect gives it its name only once it is whole."""
    try:
        write_eval_log(redact(run), destination)
    except OSError as error:
        raise InputError(
            f"{destination} cannot be written ({error}). Make room, or give another --output, and "
            "run the command again: it goes on from the verdicts that it had."
        ) from None
