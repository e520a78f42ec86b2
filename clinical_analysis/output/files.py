"""Writing the files that commands make."""

import contextlib
import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from clinical_evals.errors import InputError


@contextlib.contextmanager
def writing(output: str | Path) -> Iterator[Path]:
    path = Path(output).expanduser()
    if path.suffix == ".eval":
        raise InputError(f"{output} is a log's name. Choose another with --output.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path
    except OSError as error:
        raise InputError(
            f"{output} cannot be written ({error.strerror}). Choose another."
        ) from None


def write_csv(output: str | Path, rows: Iterable[Sequence[object]]) -> None:
    # Excel reads UTF-8 only after a byte-order mark.
    with writing(output) as path, path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cell, str) and (
        cell.lstrip().startswith(tuple("=+-@")) or cell[:1] in ("\t", "\r")
    ):
        return f"'{cell}"
    return cell
