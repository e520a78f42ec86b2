"""The cells of the tables in an xlsx file."""

import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from clinical_evals.errors import InputError
from clinical_evals.files.text import plain_line_ends, read_bytes, refuse_if_large

Grid = list[tuple[str, list[Any]]]
"""A table's rows from its header on, each with its place."""

HEADER_WITHIN = 30

_LAST_ROW = 1_048_576
_MOST_COLUMNS = 1_000
# Formatting makes a row as wide as the sheet, so rows are read only this far past the header.
_SPARE_COLUMNS = 10


class Formula(str):
    """A formula that no spreadsheet has worked out, as in a file that a script wrote."""


def is_workbook(path: Path) -> bool:
    """A file that is cut short has lost the index at its end, but still begins as a zip file."""
    return read_bytes(path, 4) == b"PK\x03\x04"


def tables_in(path: Path, is_header: Callable[[Sequence[Any]], bool]) -> dict[str, Grid]:
    """By sheet, the table of each sheet that has the header."""
    import openpyxl

    content = io.BytesIO(read_bytes(path))
    try:
        refuse_if_large(path, sum(part.file_size for part in zipfile.ZipFile(content).infolist()))
        typed = openpyxl.load_workbook(content, read_only=True)
        shown = openpyxl.load_workbook(content, read_only=True, data_only=True)
        return {
            sheet.title: grid
            for sheet in shown
            if (grid := list(_table(path, typed[sheet.title], sheet, is_header)))
        }
    except InputError:
        raise
    except Exception:  # damage surfaces as any error of zlib, the XML parser or openpyxl
        raise InputError(
            f"{path} is damaged, or is not an xlsx workbook. Open it in a spreadsheet and save "
            "it again as xlsx or CSV."
        ) from None


def _table(
    path: Path, typed: Any, shown: Any, is_header: Callable[[Sequence[Any]], bool]
) -> Iterator[tuple[str, list[Any]]]:
    shown.reset_dimensions()  # some writers get them wrong
    top = enumerate(shown.iter_rows(max_row=HEADER_WITHIN, values_only=True), 1)
    first, header = next(((n, cells) for n, cells in top if is_header(cells)), (0, ()))
    if not header:
        return
    place = f"{path}, sheet {shown.title}"
    width = max(n for n, name in enumerate(header, 1) if str(name or "").strip())
    if width > _MOST_COLUMNS:
        raise InputError(
            f"{place}, row {first}: the header has {width:,} columns, and the limit is "
            f"{_MOST_COLUMNS:,}. Delete those that are not needed."
        )
    area = {"min_row": first, "max_row": _LAST_ROW, "max_col": width + _SPARE_COLUMNS}
    rows = zip(typed.iter_rows(**area, values_only=True), shown.iter_rows(**area), strict=True)
    for number, (entered, cells) in enumerate(rows, first):
        if entered.count(None) < len(entered):
            yield f"{place}, row {number}", list(map(_value, entered, cells))


def _value(entered: Any, cell: Any) -> Any:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(entered, str) and entered.startswith(("==", "=>")) and not value:
        value = entered  # pandas saves "=== Summary" as a formula, which it cannot be
    elif isinstance(entered, str) and value is None and cell.data_type != "str":
        return Formula(entered)
    return plain_line_ends(unescape(value)) if isinstance(value, str) else value
