"""The one reader of users' tables: JSON, JSON Lines, CSV, TSV and xlsx."""

import datetime
import math
import re
import unicodedata
from collections.abc import Callable, Container, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from clinical_evals.files.grids import Formatting, Header, csv_grid, name_cells, unique_columns
from clinical_evals.files.text import json_values, read_text
from clinical_evals.files.workbooks import is_workbook, workbook_grid
from clinical_evals.problems import InputError, first_problem, join_truncated

M = TypeVar("M", bound=BaseModel)

_LONGEST_LABEL = 200
_MISSING = ("", "-", "n/a", "#n/a", "na", "<na>", "nan", "none", "null")
# 1,200 or 1.200 or 1 200, and then any decimals after the other mark.
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([\s,.'’])\d{3}(?:\2\d{3})*+)(?:(?!\2)[.,](\d++))?")
_PLAIN = re.compile(r"[+-]?(?:\d++[.,]?\d*+|[.,]\d++)(?:e[+-]?\d++)?")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_STARTS_AS_JSON = re.compile(r"""\s*(\{\s*["'}]|\[\s*[\[{\]])""")


class Row(NamedTuple):
    place: str
    """The file and the line or row, for messages."""
    cells: dict[str, Any]
    formatting: Mapping[str, Formatting] = {}
    """By column. Only an xlsx file has any."""

    def parse(self, record: type[M]) -> M:
        try:
            return record.model_validate(self.cells)
        except ValidationError as error:
            raise InputError(f"{self.place}: {first_problem(error)}.") from None

    def labels(self, besides: Container[str]) -> dict[str, str]:
        """The other cells that hold one short value, such as a topic, as text."""
        texts = {name: _label(cell) for name, cell in self.cells.items() if name not in besides}
        return {name: t for name, t in texts.items() if name and 0 < len(t) <= _LONGEST_LABEL}


def column_name(heading: object) -> str:
    """A heading in snake case: `Question ID` and `questionId` are both `question_id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", "" if heading is None else str(heading))
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def read_table(
    path: Path, required: Sequence[str], name: Callable[[object], str] = column_name
) -> list[Row]:
    """The rows of a table that has the `required` columns; "a|b" asks for either.

    `name` turns each heading into a column name. Empty cells of a spreadsheet are None.
    """
    header = Header(required, name)
    if is_workbook(path):
        rows = [Row(*row) for row in name_cells(workbook_grid(path, header), header)]
    elif _STARTS_AS_JSON.match(text := read_text(path)) or path.suffix.lower() in _JSON_SUFFIXES:
        rows = _json_rows(path, text, header)
    else:
        rows = [Row(*row) for row in name_cells(csv_grid(path, text, header), header)]
    if not rows:
        raise InputError(f"{path} has no rows. It needs some, with {header}.")
    return rows


def _json_rows(path: Path, text: str, header: Header) -> list[Row]:
    values = json_values(path, text)
    entries = [(f"{path}, line {line}", value) for line, value in values]
    if len(values) == 1:
        whole = values[0][1]
        if isinstance(whole, dict):
            whole = _unwrap_rows(whole, header)
        if isinstance(whole, list):
            entries = [(f"{path}, entry {n}", entry) for n, entry in enumerate(whole, 1)]
    rows = [json_row(place, entry, header.name) for place, entry in entries]
    for row in rows:
        if not header.matches(row.cells):
            raise InputError(
                f"{row.place}: needs the fields {header}, but has {join_truncated(row.cells)}."
            )
    return rows


def _unwrap_rows(whole: dict[str, Any], header: Header) -> object:
    """The rows in {"run": 7, "answers": [...]}, or else the object itself, as the only row."""
    lists = [v for v in whole.values() if isinstance(v, list) and v and type(v[0]) is dict]
    tables = [entries for entries in lists if header.matches(entries[0])]
    found = tables or ([] if header.matches(whole) else lists)
    return found[0] if len(found) == 1 else whole


def json_row(place: str, entry: Any, name: Callable[[object], str] = column_name) -> Row:
    if not isinstance(entry, Mapping):
        raise InputError(f"{place}: expected an object with named fields, found {entry!r:.40}.")
    columns = unique_columns(place, map(name, entry))
    return Row(place, dict(zip(columns, entry.values(), strict=True)))


def is_missing(value: object) -> bool:
    """Whether it is empty, or what people and their tools write for a missing value."""
    if isinstance(value, str | float | None):
        return str(value).strip().lower() in _MISSING
    return isinstance(value, list | dict) and not value


def plain_id(value: object) -> str:
    """An id as text, without the `.0` that spreadsheets and pandas add."""
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", "" if value is None else str(value).strip())


def question_key(value: object) -> str:
    """The form in which ids are compared: `Q12`, `q12`, `012` and `12.0` are all `12`."""
    text = unguarded(plain_id(value)).lower()
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), text)  # such as full-width digits
    number = re.fullmatch(r"q?\s?(\d+)", text)
    return (number[1].lstrip("0") or "0") if number else text


def unguarded(text: str) -> str:
    """Text without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return re.sub(r"^'(?=[=+@-])", "", text)


def read_number(cell: object, unit: str, is_count: bool = False) -> float:
    """A number as people type it, such as "2,5 points". `unit` is a pattern.

    Raises a ValueError that says what is wrong with any other cell.
    """
    typed = unguarded(unicodedata.normalize("NFKC", str(cell)).strip().lower())
    text = re.sub(rf"(?<![\w.,])(?:{unit})|(?:{unit})$", "", typed, count=1).strip()
    text = re.sub(r"^[-−–] ?", "-", text)
    grouped = _GROUPED.fullmatch(text) if isinstance(cell, str) else None
    if grouped and (is_count or not _PLAIN.fullmatch(text)):
        text = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    elif grouped and "," in text:
        raise ValueError(f"could be {text.replace(',', '')} or {text.replace(',', '.')}")
    if not _PLAIN.fullmatch(text) or not math.isfinite(number := float(text.replace(",", "."))):
        raise ValueError("is not a number")
    if is_count and not number.is_integer():
        raise ValueError("is not a whole number")
    return int(number) if is_count else number


def _label(cell: object) -> str:
    """The same text whether the cell was saved as JSON, CSV or xlsx."""
    if cell is None or cell != cell or isinstance(cell, dict | list):
        return ""
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    text = plain_id(cell)
    return text.lower() if text.lower() in ("true", "false") else text
