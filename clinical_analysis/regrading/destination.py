"""Where the new log goes."""

import contextlib
import re
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

import filelock
import fsspec
from inspect_ai.log import EvalLog, write_eval_log

from clinical_analysis.runs.runs import Location
from clinical_evals.errors import InputError
from clinical_evals.records import fingerprint
from clinical_evals.scoring.redaction import redact

_TIMED_JSON = r"\d{4}-\d\d-\d\dT\d\d[:-]\d\d[:-]\d\d.*\.json"  # 2026-01-31T09-30-00_run.json


@contextlib.contextmanager
def reserved_destination(log: str, output: Location | None) -> Iterator[str]:
    """A free place that can be written, and that no other regrading on this machine can take."""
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
    """Inspect gives a log its name only once it is whole."""
    try:
        write_eval_log(redact(run), destination)
    except OSError as error:
        raise InputError(
            f"{destination} cannot be written ({error}). Make room, or give another --output, and "
            "run the command again: it goes on from the verdicts that it had."
        ) from None
