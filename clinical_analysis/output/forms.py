"""Workbooks for people to fill in: a table with one yellow column, and a sheet of instructions."""

import re
import textwrap
from collections.abc import Collection, Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from clinical_analysis.output.files import write_csv

Rows = Sequence[Sequence[str | int | None]]

_OTHER_WIDTHS = 20
_TALLEST_ROW = 409
# What XML cannot hold. Text from a PDF often has U+FFFE, and a cut-off emoji leaves a surrogate.
_NOT_IN_XLSX = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_form(
    path: Path,
    title: str,
    rows: Rows,
    widths: Sequence[int],
    to_fill_in: str,
    notes: Sequence[str] = (),
    *,
    choices: Sequence[str] = (),
    headings: Collection[int] = (),
) -> None:
    """Write a workbook or, by the path's ending, a CSV of the rows alone.

    Args:
        path: The file to write.
        title: The name of the table's sheet.
        rows: The header, and then the rows.
        widths: The width of each column, in characters.
        to_fill_in: The heading of the yellow column. A None in it is not to be filled in.
        notes: The paragraphs of a sheet of instructions.
        choices: What the yellow cells offer in a list.
        headings: The indexes of the rows that are set like the header.
    """
    if path.suffix.lower() == ".csv":
        write_csv(path, rows)
        return
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = title, "A2"
    _fill(sheet, rows, widths)
    for index in (0, *headings):
        for cell in sheet[index + 1]:
            cell.font, cell.fill = Font("Calibri", 11, bold=True), PatternFill("solid", "DDE8F0")
    offered = DataValidation(type="list", formula1=f'"{",".join(choices)}"', allow_blank=True)
    column = rows[0].index(to_fill_in)
    for number, row in enumerate(rows[1:], 2):
        if row[column] is not None:
            cell = sheet.cell(number, column + 1)
            cell.fill, cell.border = PatternFill("solid", "FFF2B3"), Border(bottom=Side("thin"))
            if choices:
                offered.add(cell.coordinate)
    if choices:
        sheet.add_data_validation(offered)
    if notes:
        _fill(book.create_sheet("How to fill it in"), [[note] for note in notes], widths=(110,))
    book.save(path)


def count_lines(value: object, width: int) -> int:
    """About how many lines a value takes in a column of this width."""
    return sum(len(textwrap.wrap(line, width)) or 1 for line in str(value).splitlines())


def _fill(sheet: Worksheet, rows: Rows, widths: Sequence[int]) -> None:
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    widths = [*widths, *[_OTHER_WIDTHS] * (len(rows[0]) - len(widths))]
    for position, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(position)].width = width
    for number, row in enumerate(rows, 1):
        lines = max(map(count_lines, row, widths))
        if lines > 1:  # LibreOffice would not make room
            sheet.row_dimensions[number].height = min(15 * lines + 6, _TALLEST_ROW)
        for position, value in enumerate(row, 1):
            cell = sheet.cell(number, position)
            cell.alignment = Alignment(wrap_text=True, vertical="top", horizontal="left")
            if isinstance(value, int):
                cell.value = value
                continue
            cell.number_format = "@"  # or a spreadsheet would make a typed "=..." a formula
            if value:
                cell.value = _NOT_IN_XLSX.sub("\ufffd", value)
                cell.data_type = "s"  # or openpyxl would
