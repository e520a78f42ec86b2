"""Writing the files that commands make."""

import contextlib
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from clinical_evals.errors import InputError

# What XML cannot hold. Text from a PDF often has U+FFFE, and a cut-off emoji leaves a surrogate.
_NOT_IN_XLSX = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def free_path(output: str | Path, kinds: Sequence[str]) -> Path:
    """The path for a file that people will fill in. An existing file is refused."""
    path = output_path(output, kinds)
    if path.exists():
        raise InputError(f"{output} exists, and may be filled in. Move it, or change --output.")
    return path


def output_path(output: str | Path, kinds: Sequence[str]) -> Path:
    """The path that the user gave, which must have one of these endings."""
    path = Path(output).expanduser()
    if path.suffix.lower() not in kinds:
        endings = f"{', '.join(kinds[:-1])} or {kinds[-1]}"
        raise InputError(f"{output}: the name should end in {endings}. Change --output.")
    return path


@contextlib.contextmanager
def writing(output: str | Path) -> Iterator[Path]:
    """Make the output's folder, and turn a failure to write into a message."""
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
    with (
        writing(output) as path,
        path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        csv.writer(file).writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cell, str) and (
        cell.lstrip().startswith(tuple("=+-@")) or cell[:1] in ("\t", "\r")
    ):
        return f"'{cell}"
    return cell


def put_text(cell: Any, text: str) -> None:
    """Put text in a workbook's cell, so that it stays text."""
    cell.value = _NOT_IN_XLSX.sub("\ufffd", text)
    cell.data_type = "s"  # or openpyxl would make "=..." a formula
