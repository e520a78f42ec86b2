"""Grids of cells: finding the header, reading CSV text, and naming cells by their column."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from clinical_evals.limits import FILE_BYTES, TABLE_COLUMNS
from clinical_evals.problems import InputError

HEADER_WITHIN = 30
"""How many rows are searched for the header, since a title or notes may stand above it."""

Formatting = Literal["hidden", "struck out", "merged"]
"""What a spreadsheet shows about a cell that may change its meaning."""

_LONGEST_HEADING = 100
_CELL_LIMIT = 32_767
_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|(?:VALUE|REF|DIV/0|NUM|ERROR)!)|Err:5\d\d")


class GridRow(NamedTuple):
    place: str
    cells: list[Any]
    formatting: Mapping[int, Formatting] = {}
    """By the cell's position."""


Grid = Iterator[GridRow]
"""A table's rows from its header on."""


class Formula(str):
    """A formula with no saved value, as in an xlsx file that a script wrote."""


class Hyperlink(str):
    """The text of a spreadsheet's cell that links to a web address."""

    address: str


class Header:
    """The columns that a table must have. "a|b" asks for either."""

    def __init__(self, required: Sequence[str], name: Callable[[object], str]) -> None:
        self.name = name
        self._choices = [choice.split("|") for choice in required]
        self.required = {column for choice in self._choices for column in choice}

    def matches(self, cells: Iterable[object]) -> bool:
        present = {self.name(cell) for cell in cells if cell and len(str(cell)) < _LONGEST_HEADING}
        return not any(present.isdisjoint(choice) for choice in self._choices)

    def columns(self, place: str, cells: Sequence[Any]) -> list[str]:
        """The column names in a header row, up to the last that has one."""
        names = [self.name(cell) for cell in cells]
        width = max(n for n, name in enumerate(names, 1) if name)
        if width > TABLE_COLUMNS:
            raise InputError(
                f"{place}: the header has {width:,} columns, and the limit is "
                f"{TABLE_COLUMNS:,}. Delete those that are not needed."
            )
        return unique_columns(place, names[:width])

    def __str__(self) -> str:
        """For messages. Of more than two names for a column, only the first is given."""
        return ", ".join(" or ".join(c) if len(c) == 2 else c[0] for c in self._choices)


def unique_columns(place: str, names: Iterable[str]) -> list[str]:
    columns = list(names)
    if len(set(columns)) < len(columns):
        for name, count in Counter(columns).items():
            if name and count > 1:
                raise InputError(f"{place}: two columns are called {name}. Rename or remove one.")
    return columns


def csv_grid(path: Path, text: str, header: Header) -> Grid:
    """Split CSV text at the delimiter with which the header is found."""
    csv.field_size_limit(FILE_BYTES)
    delimiters = ",;\t|"
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text, re.IGNORECASE):
        delimiters, text = declared[1], text[declared.end() :]
    for delimiter in delimiters:
        top = csv.reader(io.StringIO(text[:1_000_000]), delimiter=delimiter, skipinitialspace=True)
        if any(map(header.matches, itertools.islice(top, HEADER_WITHIN))):
            rows = _csv_rows(path, text, delimiter)
            return itertools.dropwhile(lambda row: not header.matches(row.cells), rows)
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
            yield GridRow(f"{path}, line {line}", cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: broken quoting ({error}). Put the whole cell in double "
            "quotes and double each quote inside it, or save the file as xlsx."
        ) from None


def name_cells(
    grid: Grid, header: Header
) -> Iterator[tuple[str, dict[str, Any], dict[str, Formatting]]]:
    """Give each row's place, cells and formatting by column, but no blank row or second header."""
    place, headings, _ = next(grid)
    columns = header.columns(place, headings)
    rows = [row for row in grid if row.cells != headings]
    # Short rows are padded, but not out to optional columns that no row reaches.
    widest = max((len(row.cells) for row in rows), default=0)
    columns = [name for n, name in enumerate(columns) if n < widest or name in header.required]
    for place, raw, formatting in rows:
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
            if damage := _describe_damage(cell, name in header.required):
                raise InputError(f"{place}, column {name}: {damage}")
        yield place, named, {columns[n]: how for n, how in formatting.items() if n < len(columns)}


def _describe_damage(cell: object, is_required: bool) -> str | None:
    """What a spreadsheet did to a cell's text, and how to mend it."""
    if not isinstance(cell, str):
        return None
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
