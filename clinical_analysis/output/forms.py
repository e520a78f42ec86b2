"""Workbooks for people to fill in: a table with one yellow column, and a sheet of instructions."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from clinical_analysis.output.files import put_text, write_csv, writing

Rows = Sequence[Sequence[str | int]]

_OTHER_WIDTHS = 20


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


def _fill(sheet: Worksheet, rows: Rows, widths: Sequence[int]) -> None:
    columns = itertools.zip_longest(range(1, len(rows[0]) + 1), widths, fillvalue=_OTHER_WIDTHS)
    for position, width in columns:
        sheet.column_dimensions[get_column_letter(position)].width = width
    for number, row in enumerate(rows, 1):
        for position, value in enumerate(row, 1):
            cell = sheet.cell(number, position)
            cell.alignment = Alignment(wrap_text=True, vertical="top")
            if isinstance(value, int):
                cell.value = value
                continue
            cell.number_format = "@"  # or a spreadsheet would make a typed "=..." a formula
            if value:
                put_text(cell, value)
