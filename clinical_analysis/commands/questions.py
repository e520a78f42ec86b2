"""A task's questions as a file to fill in, which `saved_answers` then reads."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet.worksheet import Worksheet

from clinical_analysis.commands.tasks import planned
from clinical_analysis.output.files import free_path, put_text, write_csv, writing
from clinical_evals.tasks.benchmark import Benchmark

_HEADER = ("question_id", "question", "answer")
_INSTRUCTIONS = (
    "Ask each question in a new conversation. Put the whole answer, with its references, in the "
    "yellow cell beside it.",
    "Double-click the cell before you paste. Otherwise the answer's lines are spread over the "
    "rows below it.",
    "An empty cell counts as unanswered.",
    "If the product shows its sources apart from the answer, add a column called 'sources', with "
    "one link or reference on each line of the cell.",
    "A cell holds at most 32,767 characters. For longer answers, use a .jsonl file.",
)


def questions(task: str, output: str | Path, task_args: Mapping[str, Any] | None = None) -> int:
    """Write the questions with an empty `answer` and no rubric, and return how many there are."""
    path = free_path(output, [".xlsx", ".csv", ".jsonl"])
    kind = path.suffix.lower()
    plan = planned(task, task_args)
    rows = [(str(sample.id), str(sample.input), "") for sample in plan.questions.asked]
    if kind == ".xlsx":
        _write_xlsx(path, rows, plan.benchmark)
    elif kind == ".csv":
        write_csv(path, [_HEADER, *rows])
    else:
        _write_lines(path, rows)
    return len(rows)


def _write_lines(path: Path, rows: Sequence[Sequence[str]]) -> None:
    entries = (dict(zip(_HEADER, row, strict=True)) for row in rows)
    text = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
    with writing(path):
        path.write_text(text, encoding="utf-8", errors="backslashreplace")


def _write_xlsx(path: Path, rows: Sequence[Sequence[str]], benchmark: Benchmark) -> None:
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Answers", "A2"
    _fill(sheet, [_HEADER, *rows], widths=(14, 60, 110))
    for cell in sheet[1]:
        cell.font, cell.fill = Font("Calibri", 11, bold=True), PatternFill("solid", "DDE8F0")
    for cell in sheet["C"][1:]:
        cell.fill, cell.border = PatternFill("solid", "FFF9DB"), Border(bottom=Side("hair"))
    notes = [*_INSTRUCTIONS, f"The questions are from {benchmark.credit}", benchmark.licence]
    _fill(book.create_sheet("How to fill it in"), [[note] for note in notes], widths=(110,))
    with writing(path):
        book.save(path)


def _fill(sheet: Worksheet, rows: Sequence[Sequence[str]], widths: Sequence[int]) -> None:
    for column, width in zip("ABC", widths, strict=False):
        sheet.column_dimensions[column].width = width
    for number, row in enumerate(rows, 1):
        for position, text in enumerate(row, 1):
            cell = sheet.cell(number, position)
            if text:
                put_text(cell, text)
            cell.number_format = "@"  # or a spreadsheet would make a typed "=..." a formula
            cell.alignment = Alignment(wrap_text=True, vertical="top")
