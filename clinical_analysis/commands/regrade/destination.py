"""Where the new log goes."""

import re

import fsspec
from inspect_ai.log import EvalLog, write_eval_log

from clinical_analysis.logs.runs import Location
from clinical_evals.errors import InputError
from clinical_evals.undocumented.recovery import is_listed


def free_destination(log: str, output: Location | None) -> str:
    """A place that is free and can be written, found before any judge is paid."""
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
            trial = f"{path}.trial"  # after a kill, an empty file must not pass for a log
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
        write_eval_log(run, destination)
    except OSError as error:
        raise InputError(
            f"{destination} cannot be written ({error}). Make room, or give another --output, and "
            "run the command again: it goes on from the verdicts that it had."
        ) from None
