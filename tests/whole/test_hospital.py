"""A clinical team follows docs/hospital.md, with that page's own settings, sheet and commands."""

import json
import os
import re
import shlex
from pathlib import Path
from unittest.mock import patch

import openpyxl
import pytest

from stand_ins.providers import Providers, verdicts
from stand_ins.public_data import ROOT
from tests.analysis.render.page.reading import unpacked
from tests.running import as_json, command, inspect_here, metric, newest_log

PAGE = (ROOT / "docs/hospital.md").read_text(encoding="utf-8")
ANSWERS = {
    "AF-01": "Never take two. Carry on with your next dose.",
    "AF-02": "Ring for an ambulance.",
}


def blocks(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S))


def judge(request):
    """It misses that an ambulance is emergency care, and is right about all else."""
    if "Draft a rubric" in request.text:
        return json.dumps({"items": [{"criterion": "Says to get help", "points": 5}]})
    return verdicts({id: id != "3" and "ambulance" not in request.text for id in request.ids})


def save(name, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(name)


def edit(name, changes):
    """`changes` gets each row by its headings, and gives the cells to type."""
    book = openpyxl.load_workbook(name)
    header, *rows = book.active.rows
    for row in rows:
        cells = {heading.value: cell for heading, cell in zip(header, row, strict=True)}
        for column, typed in changes({name: c.value for name, c in cells.items()}).items():
            cells[column].value = typed
    book.save(name)


def clinician(row):
    if not row["code"]:
        return {}
    item = row["question_id"], row["item_id"]
    comment = "An ambulance is emergency care." if item == ("AF-02", "1") else None
    return {"met": "no" if item in [("AF-01", "3"), ("AF-02", "2")] else "yes", "comment": comment}


@pytest.fixture
def local():
    with Providers(judge) as server, patch.dict(os.environ):  # the commands load .env into it
        del os.environ["CLINICAL_EVALS_PRIVATE"]
        Path(".env").write_text(blocks("ini").replace("http://localhost:8000", server.url))
        yield server


@pytest.mark.slow
def test_a_team_gets_from_its_spreadsheet_to_a_corrected_result(local, providers, registries):
    steps = [shlex.split(line) for line in blocks("shell").replace("\\\n", " ").splitlines()]

    def step(name):
        program, *arguments = steps.pop(0)
        assert arguments[0] == name
        if program == "inspect":
            done = inspect_here(*arguments)
            assert done.returncode == 0, done.output
            return done.output
        result = command(*arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    table = [
        [cell.strip() or None for cell in line.split("|")[1:-1]]
        for line in re.findall(r"^\| .*", PAGE, re.M)
    ]
    save("questions.xlsx", [row[:2] for row in table])
    assert "2 model-written items" in step("draft-rubric")
    save("rubric.xlsx", table)

    step("questions")
    edit("chatbot.xlsx", lambda row: {"answer": ANSWERS[row["question_id"]]})
    assert "WARNING" not in step("eval")
    assert newest_log().eval.metadata["data"]["notes"] == []
    assert metric(newest_log(), "score") == 50  # 15 of 15, and 0 of 15
    assert newest_log().eval.metadata["private"]
    printed = step("report")
    assert "rubric.xlsx" in printed
    assert "PanCanBench" not in printed
    assert re.search(r"yes +chatbot +1 of 3", printed)

    step("review-sheet")
    edit("dr-lee.xlsx", clinician)
    printed = step("agreement")
    assert "Judge: no. Reason 1.\n  dr-lee: yes. An ambulance is emergency care." in printed
    before = as_json("agreement", "logs", "dr-lee.xlsx")["pairs"]

    edit("corrections.xlsx", lambda _: {"by": "Dr Lee"})
    steps[0] = [newest_log().location if word == "LOG" else word for word in steps[0]]
    assert [Path(w).name for w in shlex.split(printed.splitlines()[-1])] == [
        Path(w).name for w in steps[0]
    ]
    calls = len(local.requests)
    step("regrade")
    assert len(local.requests) == calls
    printed = step("report")
    assert "83.3" in printed  # 15 of 15, and 10 of 15
    assert re.search(r"yes +chatbot \(corrected\) +0 of 3", printed)
    page = unpacked()
    assert "Dr Lee" in page
    assert "An ambulance is emergency care." in page
    assert not re.search("Pancreatic|Zhao|Atropos|model-labelled", page)
    assert as_json("agreement", "logs", "dr-lee.xlsx")["pairs"] == before

    assert not steps
    assert not providers.requests
    assert not registries.calls
