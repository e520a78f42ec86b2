"""regrade --corrections."""

import shutil
from pathlib import Path

import openpyxl
import pytest
from inspect_ai.log import read_eval_log

from stand_ins.providers import KEYS, by_answer, verdicts
from stand_ins.public_data import ROOT
from tests.analysis.commands.sheets import filled, rows_of, send_back
from tests.running import as_json, command, grade, metric, try_by_jury, values

HEADER = "question_id,item_id,met,by,reason"


@pytest.fixture(autouse=True)
def judge(providers):
    providers.reply = by_answer


def corrections(*rows, header=HEADER):
    Path("fix.csv").write_text("\n".join([header, *rows]))
    return "fix.csv"


def corrected(log, *rows, **header):
    result = command("regrade", log.location, "--corrections", corrections(*rows, **header))
    assert "Wrote" in result.stdout, result.stderr
    return read_eval_log(result.stdout.splitlines()[0].removeprefix("Wrote "))


def scores(log):
    return [value["score"] for value in values(log)]


def first_score(log):
    return next(iter(log.samples[0].scores.values()))


def test_a_correction_changes_the_score_with_no_judge_and_no_key(providers, monkeypatch):
    log = grade([6, 4], [10], answers=["1", "1"])
    providers.requests.clear()
    for key in KEYS:
        monkeypatch.delenv(key)
    new = corrected(log, "Q1,2,Yes,Dr Lee,It is *implied*.")
    assert (scores(new), metric(new, "score")) == ([100, 100], 100)
    assert scores(read_eval_log(log.location)) == [60, 100]
    assert not providers.requests
    assert first_score(new).answer == "2 of 2 met, corrected"
    assert r"Corrected by Dr Lee. It is \*implied\*." in first_score(new).explanation
    assert "openai/grader, no: *Reason 2.*" in first_score(new).explanation


def test_the_export_has_the_judges_vote_and_who_overruled_it():
    new = corrected(grade([6, 4], answers=["1"]), "1,2,yes,Lee,Implied.")
    command("export", new.location, "--rows", "verdict", "-o", "all.csv")
    columns = "panel_met", "met", "reason", "corrected_by", "correction_reason"
    found = [rows_of("all.csv")[1][column] for column in columns]
    assert found == ["1", "0", "Reason 2.", "Lee", "Implied."]


def test_only_the_named_epoch_changes():
    log = grade([6, 4], answers=["1"], epochs=2)
    assert scores(corrected(log, "1,2,yes,Lee,,2", header=f"{HEADER},epoch")) == [60, 100]
    refused = command("regrade", log.location, "--corrections", corrections("1,2,yes,Lee"))
    assert "fix.csv, line 2" in refused.stderr


def test_a_jurys_item_goes_by_its_id_or_its_label_and_changes_the_rating(providers):
    providers.reply = lambda r: verdicts({id: "full" not in id for id in r.ids})
    log = try_by_jury(*[("It works [1].", [{"title": "A study"}])] * 2)
    new = corrected(log, "sample-1,full pico,yes,Lee", "sample-2,faithful_to_sources,no,Lee")
    assert [value["rating"] for value in values(log)] == [4, 4]
    assert [value["rating"] for value in values(new)] == [5, 1]
    assert metric(new, "top_rating") == 0.5
    assert "openai/c, no: *Reason" in first_score(new).explanation


def test_correcting_again_keeps_the_judges_verdict_and_can_withdraw_a_correction():
    once = corrected(grade([5, 3, 2], answers=["1"]), "1,2,yes,Lee", "1,3,yes,Lee")
    twice = corrected(once, "1,2,yes,Kim,Agreed.", "1,3,no,Kim")
    assert scores(twice) == [80]
    assert [v.get("correction") for v in first_score(twice).metadata["verdicts"]] == [
        None,
        {"by": "Kim", "reason": "Agreed.", "was": False},
        None,
    ]


@pytest.mark.parametrize("judge_option", [(), ("--judge", "openai/other")])
def test_a_correction_outlasts_a_regrading_and_is_never_the_judges(providers, judge_option):
    new = corrected(grade([6, 4], answers=["?"]), "1,1,yes,Lee")
    providers.reply = lambda r: verdicts(False, r.ids)
    regraded = read_eval_log(as_json("regrade", new.location, *judge_option)["log"])
    assert scores(regraded) == [60]
    assert first_score(regraded).metadata["verdicts"][0]["correction"]["was"] is False


def test_a_correction_outlasts_a_regrading_that_was_interrupted(providers, monkeypatch):
    def ctrl_c(work):
        raise KeyboardInterrupt

    new = corrected(grade([6, 4], answers=["?"]), "1,1,yes,Lee")
    with monkeypatch.context() as patched:
        patched.setattr("clinical_analysis.regrading.asking.wait_for", ctrl_c)
        unfinished = as_json("regrade", new.location, "--judge", "openai/other")["log"]
    providers.reply = lambda r: verdicts(False, r.ids)
    assert scores(read_eval_log(as_json("regrade", unfinished)["log"])) == [60]


def test_disagreements_become_corrections_that_leave_the_judges_agreement_alone():
    log = grade([6, 4], [6, 4], answers=["1", "1"], epochs=2).location
    command("review-sheet", log, "-o", "out.csv")
    rows = [row | {"comment": "- implied"} for row in filled(rows_of("out.csv"), lambda _: "yes")]
    sheet = send_back("lee.csv", rows)
    before = as_json("agreement", log, sheet, "-o", "fix.xlsx")
    unsigned = command("regrade", log, "--corrections", "fix.xlsx")
    assert "fix.xlsx, sheet Corrections, row 2" in unsigned.stderr

    book = openpyxl.load_workbook("fix.xlsx")
    book.active["K2"] = "Dr Lee"
    book.active.delete_rows(3)
    book.save("fix.xlsx")
    new = as_json("regrade", log, "--corrections", "fix.xlsx")
    assert new["corrected"] == 1
    assert sorted(scores(read_eval_log(new["log"]))) == [60, 60, 60, 100]
    after = as_json("agreement", new["log"], sheet)
    assert after["pairs"] == before["pairs"]
    for field in ("gap", "corrected"):
        assert after["systems"][0][field] == before["systems"][0][field]
    assert [(d["judge_met"], d["correction"]) for d in after["disagreements"]] == [
        (False, {"by": "Dr Lee", "reason": "- implied", "was": False}),
        (False, None),
    ]


def test_a_run_beside_its_correction_is_reviewed_once():
    new = corrected(grade([6, 4], answers=["1"]), "1,2,yes,Lee")
    command("review-sheet", "logs", "-o", "out.csv")
    rows = filled(rows_of("out.csv"), lambda _: "yes")
    assert [row["item_id"] for row in rows if row["code"]] == ["1", "2"]
    result = as_json("agreement", "logs", send_back("lee.csv", rows))
    (system,) = result["systems"]
    assert (system["system"], system["judged"], system["log"]) == ("mine", 60, new.location)
    assert len(result["disagreements"]) == 1
    command("report", "logs", "--sheet", "lee.csv", "--bundle", "paper")
    assert len(rows_of(next(Path("paper").glob("*corrected.csv")))) == 1


def test_each_system_takes_only_its_own_rows_of_a_mixed_sheet():
    a, b, other = (grade([6, 4], answers=[n], system=n).location for n in ("1", "2", "12"))
    command("review-sheet", a, b, "-o", "out.csv")
    sheet = send_back("lee.csv", filled(rows_of("out.csv"), lambda _: "no"))
    command("agreement", a, b, sheet, "-o", "found.csv")
    send_back("fix.csv", [row | {"by": "Lee"} for row in rows_of("found.csv")])
    for log in (a, b):
        result = command("regrade", log, "--corrections", "fix.csv")
        assert "people: 1" in result.stdout
        assert "fix.csv, line" in result.stderr
    assert "another run's answers" in command("regrade", other, "--corrections", "fix.csv").stderr


@pytest.mark.parametrize("format", ["format-1", "format-2"])
@pytest.mark.parametrize("name", ["pancanbench", "precision"])
def test_a_log_of_an_earlier_format_can_be_corrected(format, name, providers):
    old = read_eval_log(shutil.copy(ROOT / f"tests/fixtures/{format}/{name}.eval", "."))
    item = first_score(old).metadata["verdicts"][0]
    new = corrected(old, f"{old.samples[0].id},{item['id']},{not item['met']},Lee")
    assert first_score(new).metadata["verdicts"][0]["met"] is not item["met"]
    assert values(new)[0] != values(old)[0]
    assert values(new)[1:] == values(old)[1:]
    assert as_json("report", new.location)["leaderboards"]
    assert not providers.requests


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("9,1,no,Lee", "line 3: the log has no question '9'. Use its ids: 1, 2."),
        ("1,7,no,Lee", "line 3: that question has no item '7'. Use one of 1, 2."),
        ("1,2,maybe,Lee", "line 3: met is 'maybe'. Write yes or no"),
        ("1,2,,Lee", "line 3: met is empty. Write yes or no, or remove the row."),
        ("1,2,yes,", "line 3: by is empty. Name who corrects it"),
        ("1,1,yes,Kim", "line 3: fix.csv, line 2 has that item too. Keep one row."),
        ("2,1,yes,Lee", "line 3: that question has no graded answer. Remove the row."),
    ],
)
def test_a_bad_row_is_named_and_no_log_is_written(row, message):
    log = grade([6, 4], [10], answers=["1", ""]).location
    result = command("regrade", log, "--corrections", corrections("1,1,no,Lee", row))
    assert result.exit_code == 2
    assert f"fix.csv, {message}" in result.stderr
    assert len(list(Path("logs").iterdir())) == 1


def test_a_file_that_changes_nothing_is_refused():
    log = grade([10], answers=["1"]).location
    result = command("regrade", log, "--corrections", corrections("1,1,yes,Lee"))
    assert (result.exit_code, len(list(Path("logs").iterdir()))) == (2, 1)
