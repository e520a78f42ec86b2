"""The one reader of users' tables: JSON, JSON Lines, CSV, TSV and xlsx."""

import csv
import datetime
import io
import itertools
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from clinical_evals.errors import InputError, first_problem, some
from clinical_evals.files.text import json_values, read_text
from clinical_evals.files.workbooks import HEADER_WITHIN, Formula, is_workbook, tables_in
from clinical_evals.limits import FILE_BYTES

M = TypeVar("M", bound=BaseModel)

_LONGEST_LABEL = 200
_CELL_LIMIT = 32_767
_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|(?:VALUE|REF|DIV/0|NUM|ERROR)!)|Err:5\d\d")


class Row(NamedTuple):
    place: str
    cells: dict[str, Any]

    def parse(self, record: type[M]) -> M:
        try:
            return record.model_validate(self.cells)
        except ValidationError as error:
            raise InputError(f"{self.place}: {first_problem(error)}.") from None

    def labels(self, besides: Container[str]) -> dict[str, str]:
        """The other cells that hold one short value, such as a topic, as text."""
        texts = {name: _label(cell) for name, cell in self.cells.items() if name not in besides}
        return {name: t for name, t in texts.items() if name and 0 < len(t) <= _LONGEST_LABEL}


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    """The rows of a table that has the `required` columns; "a|b" asks for either.

    Column names come back in snake case, and empty cells of a spreadsheet as None.
    """
    if is_workbook(path):
        rows = _workbook_rows(path, required)
    elif re.match(r'\s*(\{\s*["\'}]|\[\s*[\[{\]])', text := read_text(path)) or (
        path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    ):
        rows = _json_rows(path, text, required)
    else:
        rows = _delimited_rows(path, text, required)
    if not rows:
        raise InputError(f"{path} has no rows. It needs some, with {_wanted(required)}.")
    return rows


def json_row(place: str, entry: Any) -> Row:
    if not isinstance(entry, Mapping):
        raise InputError(f"{place}: expected an object with named fields, found {entry!r:.40}.")
    return Row(place, dict(zip(_columns(place, entry), entry.values(), strict=True)))


def plain_id(value: object) -> str:
    """An id as text, without the `.0` that spreadsheets and pandas add."""
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", "" if value is None else str(value).strip())


def question_key(value: object) -> str:
    """What makes `Q12`, `q12`, `12` and `12.0` one id."""
    text = re.sub(r"^'(?=[=+@-])", "", plain_id(value))  # our CSV files guard "-1" as "'-1"
    return re.sub(r"^q?\s?0*(\d+)$", r"\1", text.lower())


def _label(cell: object) -> str:
    """The same text whether the cell was saved as JSON, CSV or xlsx."""
    if cell is None or cell != cell or isinstance(cell, dict | list):
        return ""
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    text = plain_id(cell)
    return text.lower() if text.lower() in ("true", "false") else text


def column_name(name: object) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", "" if name is None else str(name))
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def _columns(place: str, names: Iterable[object]) -> list[str]:
    columns = [column_name(name) for name in names]
    if len(set(columns)) < len(columns):
        for name, same in itertools.groupby(sorted(filter(None, columns))):
            if len(list(same)) > 1:
                raise InputError(f"{place}: two columns are called {name}. Rename or remove one.")
    return columns


def _has(names: Iterable[object], required: Sequence[str]) -> bool:
    present = {column_name(name) for name in names if len(str(name)) < 100}
    return all(present & set(choice.split("|")) for choice in required)


def _wanted(required: Sequence[str]) -> str:
    """Of many names for one column, the first is the one to ask for."""
    choices = [choice.split("|") for choice in required]
    return ", ".join(" or ".join(names) if len(names) == 2 else names[0] for names in choices)


def _json_rows(path: Path, text: str, required: Sequence[str]) -> list[Row]:
    values = json_values(path, text)
    entries = [(f"{path}, line {line}", value) for line, value in values]
    if len(values) == 1:
        whole = values[0][1]
        if isinstance(whole, dict):
            whole = _unwrapped(whole, required)
        if isinstance(whole, list):
            entries = [(f"{path}, entry {n}", entry) for n, entry in enumerate(whole, 1)]
    rows = [json_row(place, entry) for place, entry in entries]
    for row in rows:
        if not _has(row.cells, required):
            raise InputError(
                f"{row.place}: needs the fields {_wanted(required)}, but has {some(row.cells)}."
            )
    return rows


def _unwrapped(whole: dict[str, Any], required: Sequence[str]) -> object:
    """The rows in {"run": 7, "answers": [...]}, or else the object itself, as the only row."""
    lists = [v for v in whole.values() if isinstance(v, list) and v and type(v[0]) is dict]
    tables = [entries for entries in lists if _has(entries[0], required)]
    found = tables or ([] if _has(whole, required) else lists)
    return found[0] if len(found) == 1 else whole


def _delimited_rows(path: Path, text: str, required: Sequence[str]) -> list[Row]:
    csv.field_size_limit(FILE_BYTES)
    delimiters = ",;\t|"
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text, re.IGNORECASE):
        delimiters, text = declared[1], text[declared.end() :]
    for delimiter in delimiters:
        top = csv.reader(io.StringIO(text[:1_000_000]), delimiter=delimiter, skipinitialspace=True)
        if any(_has(cells, required) for cells in itertools.islice(top, HEADER_WITHIN)):
            return _under_header(_csv_grid(path, text, delimiter), required)
    first = text.strip().partition("\n")[0]
    raise InputError(
        f"{path}: no header row with the columns {_wanted(required)}. "
        f"The file begins {first[:80]!r}. Add or rename the columns."
    )


def _csv_grid(path: Path, text: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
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


def _workbook_rows(path: Path, required: Sequence[str]) -> list[Row]:
    tables = tables_in(path, lambda cells: _has(filter(None, cells), required))
    if len(tables) != 1:
        found = f"the sheets {some(tables)} all have" if tables else "no sheet has"
        raise InputError(f"{path}: {found} the columns {_wanted(required)}. Exactly one should.")
    (grid,) = tables.values()
    return _under_header(grid, required)


def _under_header(grid: Iterable[tuple[str, list[Any]]], required: Sequence[str]) -> list[Row]:
    lines = itertools.dropwhile(lambda line: not _has(line[1], required), grid)
    place, header = next(lines)
    columns = _columns(place, header)
    last_named = max(n for n, name in enumerate(columns) if name)
    needed = {name for choice in required for name in choice.split("|")}
    rows = []
    for place, raw in lines:
        cells = [None if isinstance(cell, str) and not cell.strip() else cell for cell in raw]
        if all(cell is None for cell in cells) or raw == header:
            continue
        if any(cell is not None for cell in cells[last_named + 1 :]):
            raise InputError(
                f"{place}: more cells than the header has columns. Put text that holds the "
                "separator in double quotes, or name the extra column."
            )
        named = {name: cell for name, cell in itertools.zip_longest(columns, cells) if name}
        for name, cell in named.items():
            if isinstance(cell, str) and (harm := _spreadsheet_harm(cell, name in needed)):
                raise InputError(f"{place}, column {name}: {harm}")
        rows.append(Row(place, named))
    return rows


def _spreadsheet_harm(cell: str, is_needed: bool) -> str | None:
    """What a spreadsheet did to this text, and how to mend it."""
    if _SPREADSHEET_ERROR.fullmatch(cell):
        return (
            f"{cell} shows that a spreadsheet took text for a formula. "
            "Enter it again in a cell formatted as text."
        )
    if is_needed and isinstance(cell, Formula):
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
