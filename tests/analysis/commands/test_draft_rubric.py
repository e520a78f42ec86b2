import csv
import json
import os
import re
import signal
from pathlib import Path

import openpyxl
import pytest

from pancanbench_task import pancanbench_task
from stand_ins.providers import KEYS, Reply, error
from stand_ins.public_data import ROOT
from tests.running import command

ITEMS = [("Says to call now", 10), ("Advises waiting", -5)]


def rubric(items=ITEMS):
    return json.dumps({"items": [{"criterion": c, "points": p} for c, p in items]})


def draft(output="r.csv", model="openai/writer"):
    return command("draft-rubric", "q.csv", "--model", model, "-o", output)


def read(output="r.csv"):
    samples = pancanbench_task(output).dataset
    return {s.id: [(item.text, item.points) for item in s.metadata["rubric"]] for s in samples}


def asked(providers):
    return sorted(request.block("question") for request in providers.requests)


@pytest.fixture(autouse=True)
def questions(providers):
    Path("q.csv").write_text("Question\nFever?\nRash?\nCough?\n")
    providers.reply = lambda request: rubric()


@pytest.mark.parametrize("output", ["r.csv", "new/r.xlsx"])
def test_the_sheet_reads_straight_back_as_drafts(providers, output):
    done = draft(output)
    assert done.exit_code == 0
    assert read(output) == {1: ITEMS, 2: ITEMS, 3: ITEMS}
    task = pancanbench_task(output)
    assert task.dataset[0].metadata["draft_items"] == ["1", "2"]
    assert [note["kind"] for note in task.metadata["data"]["notes"]] == ["drafts"]
    assert [(r.model, "json_schema" in str(r.body)) for r in providers.requests] == [
        ("writer", True)
    ] * 3
    assert (draft(output).exit_code, len(providers.requests)) == (2, 3)


@pytest.mark.parametrize("output", ["r.csv", "r.xlsx"])
def test_text_stays_text_and_ids_and_columns_are_carried_over(providers, output):
    texts = ["=HYPERLINK(A1)", "- Says rest; then fluids (10)", "@once ≥ 38 °C", 'Says "no", too']
    providers.reply = lambda request: rubric([(text, 1) for text in texts])
    Path("q.csv").write_text(
        'ID,Question,Topic,Expected sources,Critical\nBC-01,"=1+1\n- why?",Skin,PMID 7,x\n'
    )
    draft(output)
    (sample,) = pancanbench_task(output).dataset
    assert (sample.id, sample.input) == ("BC-01", "=1+1\n- why?")
    assert [item.text for item in sample.metadata["rubric"]] == texts
    assert sample.metadata["columns"] == {"topic": "Skin", "critical_question": "yes"}
    assert sample.metadata["expected_sources"] == ["PMID 7"]
    if output == "r.csv":
        assert ",'=HYPERLINK" in Path(output).read_text()
    else:
        assert openpyxl.load_workbook(output).active["D2"].data_type == "s"


def test_a_name_ends_a_rows_draft_status_and_leaves_the_hash_alone():
    draft("r.xlsx")
    before = pancanbench_task("r.xlsx").metadata["data"]
    book = openpyxl.load_workbook("r.xlsx")
    book.active["G2"], book.active["F3"], book.active["G4"] = "AB", "CD", "pending"
    book.active["G5"] = "AB"
    book.save("r.xlsx")
    task = pancanbench_task("r.xlsx")
    assert [s.metadata.get("draft_items") for s in task.dataset] == [None, ["1"], ["1", "2"]]
    assert task.metadata["data"]["sha256"] == before["sha256"]


@pytest.mark.parametrize(
    ("failure", "calls", "reason"),
    [
        (error(400, f"Bad key {KEYS['OPENAI_API_KEY']}"), 2, "Bad key"),
        ("I cannot help.", 3, "no criterion that earns points"),
        (rubric([("Advises waiting", -5)]), 3, "no criterion that earns points"),
        (rubric([*ITEMS, ("Says rest", 500)]), 3, "has 500 points"),
        (rubric([("...", 5)]), 3, "empty"),
        (rubric()[:-20], 3, "not whole"),
        (Reply(rubric(), stop="cut"), 3, "cut off"),
    ],
    ids=["refused", "prose", "only a penalty", "points", "no words", "broken", "cut off"],
)
def test_a_failed_call_costs_only_its_own_question(providers, failure, calls, reason):
    providers.reply = lambda r: failure if r.block("question") == "Rash?" else rubric()
    done = draft()
    assert done.exit_code == 1
    assert "No draft for question 2: " in done.output
    assert reason in done.output
    assert KEYS["OPENAI_API_KEY"] not in done.output
    assert asked(providers).count("Rash?") == calls
    assert read() == {1: ITEMS, 3: ITEMS}


def test_an_outage_is_retried_only_so_often_and_leaves_no_sheet(providers):
    providers.reply = lambda request: error(500, "Broken")
    done = draft(model="{model: openai/writer, max_retries: 0}")
    assert done.exit_code == 1
    assert "question 1, 2, 3" in done.output
    assert "Broken" in done.output
    assert not list(Path().glob("r.*"))


@pytest.mark.parametrize("output", ["r.csv", "r.xlsx"])
def test_running_again_asks_only_for_what_is_missing(providers, output):
    providers.reply = lambda r: error(400) if r.block("question") == "Rash?" else rubric()
    draft(output)
    providers.requests.clear()
    providers.reply = lambda request: rubric([("Names shingles", 3)])
    assert draft(output, "openai/other").exit_code == 0
    assert asked(providers) == ["Rash?"]
    assert list(read(output).items()) == [(1, ITEMS), (2, [("Names shingles", 3)]), (3, ITEMS)]
    authors = [
        s.metadata["item_columns"]["1"]["written_by"] for s in pancanbench_task(output).dataset
    ]
    assert authors[:2] == ["model-written (openai/writer)", "model-written (openai/other)"]


def test_ctrl_c_keeps_the_drafts_that_have_come(providers):
    def reply(request):
        if len(providers.requests) == 2:
            os.kill(os.getpid(), signal.SIGINT)
        return rubric() if len(providers.requests) == 1 else error(400)

    providers.reply = reply
    done = draft(model="{model: openai/writer, max_connections: 1}")
    assert done.exit_code == 1
    assert "interrupted" in done.output
    assert list(read().values()) == [ITEMS]


@pytest.mark.parametrize("changed", ["r.csv", "q.csv"])
def test_an_unfinished_sheet_is_left_alone_once_it_or_the_questions_change(providers, changed):
    providers.reply = lambda r: error(400) if r.block("question") == "Rash?" else rubric()
    draft()
    Path(changed).write_bytes(Path(changed).read_bytes().replace(b"Fever", b"Chills"))
    sheet, calls = Path("r.csv").read_bytes(), len(providers.requests)
    assert draft().exit_code == 2
    assert (Path("r.csv").read_bytes(), len(providers.requests)) == (sheet, calls)


def test_a_file_saved_while_the_model_writes_is_not_overwritten(providers):
    providers.reply = lambda request: Path("r.csv").write_text("mine") and rubric()
    said = draft().output
    (other,) = Path().glob("r-*.csv")
    assert Path("r.csv").read_text() == "mine"
    assert f"Wrote {other}" in said
    with other.open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "r.docx"}, "should end in .xlsx or .csv"),
        ({"output": "q.csv"}, "exists"),
        ({"output": "q.csv/r.csv"}, "cannot be written"),
        ({"model": "openai/a,openai/b"}, "Give one"),
        ({"model": "nobody/a"}, "cannot be used"),
    ],
)
def test_bad_usage_is_refused_before_any_call(providers, options, message):
    done = draft(**options)
    assert (done.exit_code, providers.requests) == (2, [])
    assert message in done.output


def test_a_missing_key_is_named_without_inspects_markup(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    done = draft()
    assert done.exit_code == 2
    assert "OPENAI_API_KEY" in done.output
    assert "[blue]" not in done.output


def test_the_command_in_the_docs_runs():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "Question", "Fever?"
    book.save("questions.xlsx")
    page = (ROOT / "docs/data.md").read_text()
    command(*re.search(r"^clinical-evals (draft-rubric .*)", page, re.M)[1].split())
    assert read("rubric.xlsx") == {1: ITEMS}
