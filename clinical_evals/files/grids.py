"""Grids of cells: reading one from CSV text, and naming its cells by its header."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clinical_evals.errors import InputError
from clinical_evals.files.header import HEADER_WITHIN, Header
from clinical_evals.limits import FILE_BYTES

Grid = Iterator[tuple[str, list[Any]]]
"""A table's rows from its header on, each with its place in the file."""

_CELL_LIMIT = 32_767
_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|(?:VALUE|REF|DIV/0|NUM|ERROR)!)|Err:5\d\d")


class Formula(str):
    """A formula with no saved value, as in an xlsx file that a script wrote."""


def csv_grid(path: Path, text: str, header: Header) -> Grid:
    """The delimiter is the one with which the header is found."""
    csv.field_size_limit(FILE_BYTES)
    delimiters = ",;\t|"
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text, re.IGNORECASE):
        delimiters, text = declared[1], text[declared.end() :]
    for delimiter in delimiters:
        top = csv.reader(io.StringIO(text[:1_000_000]), delimiter=delimiter, skipinitialspace=True)
        if any(map(header.matches, itertools.islice(top, HEADER_WITHIN))):
            rows = _csv_rows(path, text, delimiter)
            return itertools.dropwhile(lambda row: not header.matches(row[1]), rows)
    first = text.strip().partition("\n")[0]
    raise InputError(
        f"{path}: no header row with the columns {header}. "
        f"The file begins {first[:80]!r}. Add or rename the columns or, if that looks garbled, "
        "save the file as UTF-8."
    )


def _csv_rows(path: Path, text: str, delimiter: str) -> Grid:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield f"{path}, line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: broken quoting ({error}). Put the whole cell in double "
            "quotes and double each quote inside it, or save the file as xlsx."
        ) from None


def named_cells(grid: Grid, header: Header) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's place and its cells by column, without blank rows and repeats of the header."""
    place, headings = next(grid)
    columns = header.columns(place, headings)
    rows = [(place, cells) for place, cells in grid if cells != headings]
    # Short rows are padded, but not out to optional columns that no row reaches.
    widest = max((len(cells) for _, cells in rows), default=0)
    columns = [name for n, name in enumerate(columns) if n < widest or name in header.required]
    for place, raw in rows:
        cells = [None if isinstance(cell, str) and not cell.strip() else cell for cell in raw]
        if all(cell is None for cell in cells):
            continue
        if any(cell is not None for cell in cells[len(columns) :]):
            raise InputError(
                f"{place}: more cells than the header has columns. Put text that holds the "
                "separator in double quotes, or name the extra column."
            )
        named = {name: cell for name, cell in itertools.zip_longest(columns, cells) if name}
        for name, cell in named.items():
            if isinstance(cell, str) and (damage := _damage(cell, name in header.required)):
                raise InputError(f"{place}, column {name}: {damage}")
        yield place, named


def _damage(cell: str, is_required: bool) -> str | None:
    """What a spreadsheet did to this text, and how to mend it."""
    if _SPREADSHEET_ERROR.fullmatch(cell):
        return (
            f"{cell} shows that a spreadsheet took text for a formula. "
            "Enter it again in a cell formatted as text."
        )
    if is_required and isinstance(cell, Formula):
        return (
            f"{cell!r:.60} is saved as a formula, with no value. If it is text, save the table as "
            "CSV or JSON Lines in the first place. If not, open it in a spreadsheet and save it."
        )
    # Excel counts an emoji as two characters, and a line end may have been two.
    units = len(cell.encode("utf-16-le", "surrogatepass")) // 2
    if _CELL_LIMIT in (len(cell), units, units + cell.count("\n")):
        return (
            f"the cell has exactly {_CELL_LIMIT:,} characters, so the spreadsheet has cut it. "
            "Save the original text as JSON Lines."
        )
    return None
