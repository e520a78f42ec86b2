import io
import random
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.styles import Font

from clinical_evals import InputError
from clinical_evals.files.grids import Header
from clinical_evals.files.tables import column_name, read_table
from clinical_evals.files.workbooks import workbook_grid

HEADER = ["question_id", "answer"]


def workbook(*sheets, bold=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for place in bold:
            sheet[place].font = Font(bold=True)
    book.save(file)
    return file.getvalue()


def edited(content, old, new):
    """The workbook with a change to its XML."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as before, zipfile.ZipFile(file, "w") as after:
        assert any(old in before.read(name) for name in before.namelist())
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(old, new))
    return file.getvalue()


def answers(content):
    Path("a.xlsx").write_bytes(content)
    return [row.cells["answer"] for row in read_table(Path("a.xlsx"), HEADER)]


def test_a_workbook_is_read_from_the_sheet_that_has_the_table():
    rows = [["Answers"], [], ["Question ID", "Answer"], [1.0, "One_x000D_\ntwo"], [2, None]]
    assert answers(workbook([["Notes"]], rows)) == ["One\ntwo", None]


@pytest.mark.parametrize("text", ["=== Summary ===\nRest.", "=> Rest."])
def test_text_that_a_script_saved_as_a_formula_is_still_that_text(text):
    assert answers(workbook([HEADER, [1, text]])) == [text]


@pytest.mark.parametrize(("saved", "value"), [(b"<v>Rest.</v>", "Rest."), (b"<v></v>", None)])
def test_a_formula_gives_the_value_that_the_spreadsheet_saved(saved, value):
    content = edited(workbook([HEADER, [1, "=D1"]]), b'<c r="B2">', b'<c r="B2" t="str">' + saved)
    assert answers(content) == [value]


def test_a_formula_without_a_value_does_no_harm_in_another_column():
    assert answers(workbook([[*HEADER, "length"], [1, "Rest.", "=LEN(B2)"]])) == ["Rest."]


def test_a_cell_keeps_the_web_address_behind_its_text():
    address = "https://example.org/trial"
    book = openpyxl.Workbook()
    for row in [HEADER, [1, "A trial"], [2, f'=HYPERLINK("{address}","Link")'], [3, "A letter"]]:
        book.active.append(row)
    book.active["B2"].hyperlink, book.active["B4"].hyperlink = address, "file:///letter.doc"
    book.save(file := io.BytesIO())
    cells = answers(file.getvalue())
    assert cells == ["A trial", address, "A letter"]
    assert [getattr(cell, "address", None) for cell in cells] == [address, address, None]


def test_formatting_in_the_last_row_and_column_adds_no_cells():
    content = workbook([HEADER, [1, "Rest."]], bold=["XFD1", "XFD2", "A5000"])
    assert answers(content) == ["Rest."]
    grid = workbook_grid(Path("a.xlsx"), Header(HEADER, column_name))
    assert sum(len(row.cells) for row in grid) < 100


PLAIN = workbook([HEADER, [1, "Rest."]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (workbook([HEADER, [1, "x" * 40_000]]), "row 2, column answer: .*has cut it"),
        (workbook([HEADER, [1, "=D1&D2"]]), "row 2, column answer: .*formula, with no value"),
        (workbook([HEADER, [1, "a", "stray"]]), "row 2: more cells than the header"),
        (workbook([HEADER, [1, "a"]], [HEADER, [1, "b"]]), "Exactly one should"),
        (workbook([{"A": "question_id", "XFD": "answer"}]), "16,384 columns"),
        (PLAIN[:2000], "is damaged"),
        (edited(PLAIN, b"<v>1</v>", b"<v>one</v>"), "is damaged"),
        (edited(PLAIN, b"</sheetData>", b""), "is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_workbook_is_refused_with_its_place_and_cause(content, message):
    with pytest.raises(InputError, match=f"a.xlsx.*{message}"):
        answers(content)


def test_a_changed_byte_is_harmless_or_refused():
    for position in random.Random(0).sample(range(len(PLAIN)), 100):
        damaged = bytearray(PLAIN)
        damaged[position] ^= 0xFF
        try:
            assert answers(damaged) == ["Rest."]
        except InputError as error:
            assert "a.xlsx" in error.message
