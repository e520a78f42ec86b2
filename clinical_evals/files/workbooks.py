"""Reading the table in an xlsx file."""

import io
import zipfile
from pathlib import Path
from typing import Any

from clinical_evals.errors import InputError, some
from clinical_evals.files.grids import Formula, Grid
from clinical_evals.files.header import HEADER_WITHIN, Header
from clinical_evals.files.text import plain_line_ends, read_bytes, refuse_if_large

_LAST_ROW = 1_048_576
# Formatting makes a row as wide as the sheet, so rows are read only this far past the header.
_SPARE_COLUMNS = 10


def is_workbook(path: Path) -> bool:
    """Goes by the first bytes, so that a truncated workbook is reported as a damaged one."""
    return read_bytes(path, 4) == b"PK\x03\x04"


def workbook_grid(path: Path, header: Header) -> Grid:
    """The table of the one sheet that has the header."""
    import openpyxl

    content = io.BytesIO(read_bytes(path))
    try:
        refuse_if_large(path, sum(part.file_size for part in zipfile.ZipFile(content).infolist()))
        # openpyxl gives either the formulas or their saved values, and we need both.
        formulas = openpyxl.load_workbook(content, read_only=True)
        values = openpyxl.load_workbook(content, read_only=True, data_only=True)
        tables = {
            sheet.title: rows
            for as_entered, sheet in zip(formulas, values, strict=True)
            if (rows := list(_sheet_grid(path, as_entered, sheet, header)))
        }
    except InputError:
        raise
    except Exception:  # damage surfaces as any error of zlib, the XML parser or openpyxl
        raise InputError(
            f"{path} is damaged, or is not an xlsx workbook. Open it in a spreadsheet and save "
            "it again as xlsx or CSV."
        ) from None
    if len(tables) != 1:
        found = f"the sheets {some(tables)} all have" if tables else "no sheet has"
        raise InputError(f"{path}: {found} the columns {header}. Exactly one should.")
    (rows,) = tables.values()
    return iter(rows)


def _sheet_grid(path: Path, formulas: Any, values: Any, header: Header) -> Grid:
    values.reset_dimensions()  # some writers get them wrong
    top = enumerate(values.iter_rows(max_row=HEADER_WITHIN, values_only=True), 1)
    first, headings = next(((n, cells) for n, cells in top if header.matches(cells)), (0, ()))
    if not headings:
        return
    place = f"{path}, sheet {values.title}"
    width = len(header.columns(f"{place}, row {first}", headings))
    area = {"min_row": first, "max_row": _LAST_ROW, "max_col": width + _SPARE_COLUMNS}
    rows = zip(formulas.iter_rows(**area, values_only=True), values.iter_rows(**area), strict=True)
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
