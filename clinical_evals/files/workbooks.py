"""Reading the table in an xlsx file."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

from clinical_evals.files.grids import (
    HEADER_WITHIN,
    Formatting,
    Formula,
    Grid,
    GridRow,
    Header,
    Hyperlink,
)
from clinical_evals.files.text import normalise_line_ends, read_bytes, refuse_if_large
from clinical_evals.problems import InputError, join_truncated

_LAST_ROW = 1_048_576
# Formatting makes a row as wide as the sheet, so rows are read only this far past the header.
_SPARE_COLUMNS = 10
_LINK_FORMULA = re.compile(r'=HYPERLINK\(\s*"([^"]+)"\s*[,;)]', re.IGNORECASE)


def is_workbook(path: Path) -> bool:
    """Whether the file begins as a workbook does, so that a truncated one is called damaged."""
    return read_bytes(path, 4) == b"PK\x03\x04"


def workbook_grid(path: Path, header: Header) -> Grid:
    """The table of the one sheet that has the header."""
    import openpyxl

    content = io.BytesIO(read_bytes(path))
    try:
        refuse_if_large(path, sum(part.file_size for part in zipfile.ZipFile(content).infolist()))
        # openpyxl gives either the formulas or their saved values, and we need both. Its
        # read-only mode does not give links, merged cells or hidden rows.
        entered = openpyxl.load_workbook(content, rich_text=True, keep_links=False)
        values = openpyxl.load_workbook(content, read_only=True, data_only=True)
        tables = {
            sheet.title: rows
            for sheet in values
            if (rows := list(_sheet_grid(path, entered[sheet.title], sheet, header)))
        }
    except InputError:
        raise
    except Exception:  # damage surfaces as any error of zlib, the XML parser or openpyxl
        raise InputError(
            f"{path} is damaged, or is not an xlsx workbook. Open it in a spreadsheet and save "
            "it again as xlsx or CSV."
        ) from None
    if len(tables) != 1:
        found = f"the sheets {join_truncated(tables)} all have" if tables else "no sheet has"
        raise InputError(f"{path}: {found} the columns {header}. Exactly one should.")
    (rows,) = tables.values()
    return iter(rows)


def _sheet_grid(path: Path, entered: Any, values: Any, header: Header) -> Grid:
    from openpyxl.cell.read_only import EMPTY_CELL

    values.reset_dimensions()  # some writers get them wrong
    top = enumerate(values.iter_rows(max_row=HEADER_WITHIN, values_only=True), 1)
    first, headings = next(((n, cells) for n, cells in top if header.matches(cells)), (0, ()))
    if not headings:
        return
    place = f"{path}, sheet {values.title}"
    columns = header.columns(f"{place}, row {first}", headings)
    optional = {n for n, name in enumerate(columns) if name not in header.required}
    # A merged cell holds for each of its rows, but a merged question or answer is still one.
    merged = {
        (row, span.min_col - 1): span.min_row
        for span in entered.merged_cells.ranges
        if span.min_row > first and span.min_col - 1 in optional
        for row in range(span.min_row + 1, span.max_row + 1)
    }
    hidden = [span for span in entered.column_dimensions.values() if span.hidden]
    area = {"min_row": first, "max_row": _LAST_ROW, "max_col": len(columns) + _SPARE_COLUMNS}
    read: dict[int, list[Any]] = {}
    for number, saved in enumerate(values.iter_rows(**area), first):
        cells: list[Any] = [None] * len(saved)
        formatting: dict[int, Formatting] = {}
        for n, cell in enumerate(saved):
            if cell is not EMPTY_CELL:
                own = entered.cell(number, n + 1)
                cells[n] = _value(own, cell)
                if cells[n] is not None and (how := _formatting(own, hidden)):
                    formatting[n] = how
        if cells.count(None) == len(cells):
            continue
        for n in optional:
            if cells[n] is None and (top_row := read.get(merged.get((number, n), 0))):
                cells[n], formatting[n] = top_row[n], "merged"
        read[number] = cells
        yield GridRow(f"{place}, row {number}", cells, formatting)


def _value(entered: Any, saved: Any) -> Any:
    from openpyxl.utils.escape import unescape

    value, formula = saved.value, entered.value if entered.data_type == "f" else None
    if isinstance(formula, str) and formula.startswith(("==", "=>")) and not value:
        value = formula  # pandas saves "=== Summary" as a formula, which it cannot be
    elif isinstance(formula, str) and value is None and saved.data_type != "str":
        return _with_link(Formula(formula), entered)
    if not isinstance(value, str):
        return value
    return _with_link(normalise_line_ends(unescape(value)), entered)


def _with_link(text: str, cell: Any) -> str:
    """The text, as a `Hyperlink` if its cell leads to a web address."""
    if cell.data_type == "f" and (formula := _LINK_FORMULA.match(str(cell.value))):
        address = formula[1]
    else:
        address = cell.hyperlink and cell.hyperlink.target
    if not address or not address.lower().startswith("http"):
        return text
    link = Hyperlink(address if isinstance(text, Formula) else text)
    link.address = address
    return link


def _formatting(cell: Any, hidden_columns: list[Any]) -> Formatting | None:
    row = cell.parent.row_dimensions.get(cell.row)
    if (row and row.hidden) or any(c.min <= cell.column <= c.max for c in hidden_columns):
        return "hidden"
    parts = [cell, *cell.value] if isinstance(cell.value, list) else [cell]  # a list is rich text
    if any(part.font.strike for part in parts if not isinstance(part, str) and part.font):
        return "struck out"
    return None
