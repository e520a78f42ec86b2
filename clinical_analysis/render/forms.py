"""Workbooks for people to fill in: a table with one yellow column, and a sheet of instructions."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from clinical_analysis.render.files import put_text, write_csv, writing

Rows = Sequence[Sequence[str | int]]

_OTHER_WIDTHS = 20
_TALLEST_ROW = 409


def write_form(
    path: Path, title: str, rows: Rows, widths: Sequence[int], to_fill_in: str, notes: Sequence[str]
) -> None:
    """`rows` begin with the header, and `to_fill_in` is one of its headings. A CSV has no notes."""
    if path.suffix.lower() == ".csv":
        write_csv(path, rows)
        return
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = title, "A2"
    _fill(sheet, rows, widths)
    for cell in sheet[1]:
        cell.font, cell.fill = Font("Calibri", 11, bold=True), PatternFill("solid", "DDE8F0")
    for cell in sheet[get_column_letter(rows[0].index(to_fill_in) + 1)][1:]:
        cell.fill, cell.border = PatternFill("solid", "FFF9DB"), Border(bottom=Side("hair"))
    _fill(book.create_sheet("How to fill it in"), [[note] for note in notes], widths=(110,))
    with writing(path):
        book.save(path)


def _lines(value: str | int, width: int) -> int:
    return sum(len(textwrap.wrap(line, width)) or 1 for line in str(value).splitlines())


def _fill(sheet: Worksheet, rows: Rows, widths: Sequence[int]) -> None:
    widths = [*widths, *[_OTHER_WIDTHS] * (len(rows[0]) - len(widths))]
    for position, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(position)].width = width
    for number, row in enumerate(rows, 1):
        lines = max(map(_lines, row, widths))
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
                put_text(cell, value)
