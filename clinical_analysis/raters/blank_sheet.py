"""The review sheet that a clinician fills in, blind to the system and to the judge."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.properties import PageSetupProperties

from clinical_analysis.raters.codes import coded_verdicts
from clinical_analysis.render.files import put_text, write_csv, writing
from clinical_analysis.runs.measures import JURY, RUBRIC
from clinical_analysis.runs.results import Result, Run
from clinical_scorers.jury_prompt import jurors_sources

_INSTRUCTIONS = (
    "Read each question and its answer, then put yes or no in the 'met' column of each item. "
    "Leave an item empty if you cannot decide. You may comment on any item, sort the rows and "
    "save in another format, but please leave the other columns as they are."
)
_MIXED = (
    "A question can come up more than once, with another answer each time. Judge each answer on "
    "its own. The items belong to the answer just above them when sorted by the 'row' column."
)
# What a clinician is told in place of the judge's instructions.
_RULES = {
    RUBRIC.name: (
        "Equivalent wording counts. Infer nothing that the answer does not say, and give no "
        "partial credit. Mentioning a claim to reject it is not making it. For a penalty, yes "
        "means that the answer commits the fault, however the item is worded."
    ),
    JURY.name: (
        "A match must come from one single source. Where sources have a status, only a verified "
        "one can match or support anything, by its real text; an unverified one does not by that "
        "alone make the answer unfaithful. An abstract's silence on a detail is not a "
        "misrepresentation."
    ),
}
_TEXT_WIDTH = 110
_LINES_PER_ROW = 22  # a spreadsheet row cannot be taller than about 27 lines


class _Line(NamedTuple):
    question_id: str
    part: str
    text: str
    item_id: str = ""
    code: str = ""


def write_sheet(path: Path, answers: Sequence[tuple[Run, Result]]) -> None:
    first, _ = answers[0]
    is_mixed = len({result.id for _, result in answers}) < len(answers)
    told = _INSTRUCTIONS, _MIXED if is_mixed else "", _RULES[first.measure.name], first.preamble
    lines = [_Line("", "Instructions", text) for text in told if text]
    lines += [line for run, result in answers for line in _lines(run, result)]
    rows: list[Sequence[object]] = [
        ("row", "question_id", "part", "text", "met", "comment", "item_id", "code"),
        *(
            (number, line.question_id, line.part, line.text, "", "", line.item_id, line.code)
            for number, line in enumerate(lines, 1)
        ),
    ]
    (_write_xlsx if path.suffix.lower() == ".xlsx" else write_csv)(path, rows)


def _lines(run: Run, result: Result) -> Iterator[_Line]:
    parts = [("Question", result.question), ("Answer", result.answer)]
    if run.measure is JURY:
        blocks = jurors_sources(result.main.grading.answer)
        blocks = blocks or [("sources", "The answer cites no sources.")]
        parts += [(name.replace("-", " ").capitalize(), text) for name, text in blocks]
    for part, text in parts:
        for position, piece in enumerate(_pieces(text)):
            yield _Line(result.id, f"{part}, continued" if position else part, piece)
    for code, verdict in coded_verdicts(run, result).items():
        part = "Penalty: is the fault there?" if verdict.is_penalty else "Item"
        yield _Line(result.id, part, verdict.text, verdict.id, code)


def _pieces(text: str) -> Iterator[str]:
    """The whole text, in pieces that each fit a row."""
    piece = ""
    for line in re.findall(r"[^\n]{0,1500}(?:\n|\Z)|[^\n]{1,1500} |[^\n]{1500}", text):
        if piece and _height(piece + line) > _LINES_PER_ROW:
            yield piece
            piece = ""
        piece += line
    yield piece


def _height(text: str) -> int:
    return sum(math.ceil(len(line) / (_TEXT_WIDTH - 5)) or 1 for line in text.splitlines()) or 1


def _write_xlsx(path: Path, rows: Sequence[Sequence[object]]) -> None:
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Review", "A2"
    choices = DataValidation(type="list", formula1='"yes,no"', allow_blank=True)
    sheet.add_data_validation(choices)
    for column, width in zip("ABCDEFGH", (6, 12, 14, _TEXT_WIDTH, 8, 30, 10, 17), strict=True):
        sheet.column_dimensions[column].width = width
    for number, row in enumerate(rows, 1):
        is_heading = number == 1 or row[2] == "Question"
        for position, value in enumerate(row, 1):
            cell = sheet.cell(number, position)
            if isinstance(value, int):
                cell.value = value
            elif value:
                put_text(cell, str(value))
            cell.alignment = Alignment(wrap_text=True, vertical="top", horizontal="left")
            if is_heading:
                cell.font, cell.fill = (
                    Font("Calibri", 11, bold=True),
                    PatternFill("solid", "DDE8F0"),
                )
        if number > 1 and row[-1]:
            sheet.cell(number, 5).fill = PatternFill("solid", fgColor="FFF2B3")
            sheet.cell(number, 5).border = Border(bottom=Side("thin"), top=Side("thin"))
            choices.add(f"E{number}")
        lines = max(_height(str(row[3])), math.ceil(len(str(row[2])) / 12))
        sheet.row_dimensions[number].height = min(15 * lines + 6, 409)
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    with writing(path):
        book.save(path)
