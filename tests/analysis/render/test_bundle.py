"""report --bundle."""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from inspect_ai.model import GenerateConfig, get_model

from clinical_evals import evidence_rag, saved_answers
from clinical_scorers.citations_prompt import statement_hash
from pancanbench_task import pancanbench_task
from stand_ins.providers import agreeable
from stand_ins.public_data import ROOT
from tests.analysis.small_runs import checked, edited, scored
from tests.running import BIN, as_json, command, grade, run, try_by_jury, write_rubric

pytestmark = pytest.mark.usefixtures("providers", "registries")

KEY = "made-up-key-12345"


def rows_of(name):
    with Path("paper", name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def only(pattern):
    (file,) = Path("paper").glob(pattern)
    return file.read_text(encoding="utf-8")


def asked_here(providers, **options):
    """A model with settings and a key of its own, on two of three questions."""
    providers.reply = lambda r: "An answer." if r.model == "tested" else agreeable(r)
    config = GenerateConfig(temperature=0.25, extra_headers={"X-Pass": KEY})
    return run(
        pancanbench_task(write_rubric([10], [5, -5], [10]), check_judges=False),
        model="openai/tested",
        model_roles={
            "grader": get_model("openai/grader", config=config, api_key=KEY, memoize=False)
        },
        model_args={"api_key": KEY},
        top_p=0.5,
        limit=2,
        **options,
    )


def test_the_tables_hold_the_reports_figures_and_a_rewritten_bundle_keeps_nothing_stale(providers):
    good, _ = scored(providers, "+++", "=good"), scored(providers, "+8.", "poor")
    assert command("report", "logs", "--bundle", "paper").exit_code == 0
    board = rows_of("1-leaderboard.csv")
    assert [row["system"] for row in board] == ["'=good", "poor"]
    assert [float(board[1][key]) for key in ("headline.mean", "mean")] == pytest.approx([60, 90])
    (comparison,) = rows_of("1-comparisons.csv")
    assert float(comparison["difference"]) == pytest.approx(40)
    assert (len(rows_of("questions.csv")), len(rows_of("verdicts.csv"))) == (6, 12)

    Path("paper/mine.txt").write_text("My own notes.")
    assert command("report", good, "--bundle", "paper").exit_code == 0
    assert {file.name for file in Path("paper").rglob("[!.]*.*")} == {
        *("1-leaderboard.csv", "1-scores.svg", "questions.csv", "verdicts.csv", "methods.txt"),
        *("repeat.sh", "1-1-good.txt", "1-1-good.jsonl", "mine.txt"),
    }
    page = Path("report.html").read_bytes()
    Path("paper/methods.txt").write_text("Edited.")
    assert command("report", "logs", "--bundle", "paper").exit_code == 2
    assert (only("methods.txt"), Path("report.html").read_bytes()) == ("Edited.", page)


def test_a_precision_bundle_has_the_confirmed_rating_and_the_statements(providers, registries):
    checked(providers, registries, ["It matches [1].", "It matches, and invents [1]."])
    command("report", "logs", "--bundle", "paper")
    (row,) = rows_of("1-leaderboard.csv")
    assert (row["mean"], row["confirmed_top_rating.mean"]) == ("1.0", "0.5")
    assert [row["support"] for row in rows_of("statements.csv")] == ["full", "none"]
    assert re.findall(r"=== (\w+),", only("prompts/*.txt")) == ["pico_jury", "citation_check"]
    assert statement_hash() in only("methods.txt")
    for file in Path("paper").glob("*.csv"):
        assert "not clinical advice" in file.read_text(encoding="utf-8"), file


def test_no_table_has_the_folder_of_a_log(providers):
    scored(providers, "+?")
    command("report", "logs", "--bundle", "paper")
    assert "1 of 2" in rows_of("1-leaderboard.csv")[0]["notes"]
    assert str(Path.cwd()) not in only("1-leaderboard.csv")


def test_the_commands_carry_no_address_to_which_a_key_would_go(providers):
    def elsewhere(log):
        log.eval.model_args = {"client": {"endpoint": f"{providers.url}/elsewhere"}, "size": 7}

    command("report", edited(scored(providers, "+"), elsewhere), "--bundle", "paper")
    assert "{client: {endpoint: REMOVED}, size: 7}" in only("repeat.sh")


def test_a_private_run_is_repeated_in_private(monkeypatch):
    monkeypatch.setenv("CLINICAL_EVALS_PRIVATE", "1")
    grade([10])
    command("report", "logs", "--bundle", "paper")
    assert "\nenv CLINICAL_EVALS_PRIVATE=1 inspect eval " in only("repeat.sh")


def test_by_breaks_the_report_and_its_tables_down():
    Path("stages.csv").write_text("question_id,answer,Stage\n1,A.,early\n2,B.,late\n3,C.,late\n")
    task = pancanbench_task(write_rubric(*[[10]] * 3), check_judges=False)
    run(task, solver=saved_answers("stages.csv"), model_roles={"grader": "openai/grader"})
    (board,) = as_json("report", "logs", "--by", "stage", "--bundle", "paper")["leaderboards"]
    assert board["standings"][0]["groups"]["late"]["n"] == 2
    groups = [(row["group"], row["n"]) for row in rows_of("1-groups.csv")]
    assert groups == [("early", "1"), ("late", "2")]
    assert command("report", "logs", "--by", "age").exit_code == 2


def test_the_prompts_are_those_that_were_sent(providers):
    asked_here(providers)
    command("report", "logs", "--bundle", "paper")
    calls = [json.loads(line) for line in only("prompts/*.jsonl").splitlines()]
    judged = [call["messages"][0]["text"] for call in calls if call["caller"] == "pancan_rubric"]
    assert sorted(judged) == sorted(request.text for request in providers.judged)
    asked = [call["messages"][-1]["text"] for call in calls if call["caller"] == "system"]
    assert asked == ["Question 1?", "Question 2?"]
    assert re.findall(r"=== (\w+),", only("prompts/*.txt")) == ["system", "pancan_rubric"]


def test_an_old_logs_prompts_have_its_own_wording():
    command("report", ROOT / "tests/fixtures/format-1/precision.eval", "--bundle", "paper")
    examples = only("prompts/*.txt")
    assert "unverified: it could not be checked, which is no sign that it is invented." in examples


@pytest.mark.slow
def test_the_commands_repeat_the_runs_and_no_file_holds_a_key(providers):
    Path("papers, 2026.csv").write_text("title,abstract\nA trial,It helped.\n")
    asked_here(providers, solver=evidence_rag("papers, 2026.csv", turns=2), epochs=2)
    try_by_jury("A.", "B.", system="it's: $(mine)")
    first = as_json("report", "logs", "--bundle", "paper")["leaderboards"]
    files = [file for file in Path("paper").rglob("*") if file.is_file()]
    assert [file for file in files if KEY in file.read_text(encoding="utf-8")] == []
    methods = only("methods.txt")
    sent = sorted(request.text for request in providers.requests)

    providers.requests.clear()
    shutil.rmtree("logs")
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "paper/repeat.sh"], env=os.environ | path, check=True, timeout=600)
    again = as_json("report", "logs/repeat", "--bundle", "paper")["leaderboards"]
    assert [board["settings"] for board in again] == [board["settings"] for board in first]
    assert sorted(request.text for request in providers.requests) == sent
    assert without_times(only("methods.txt")) == without_times(methods)


def without_times(text):
    return re.sub(r"( to)? \d{4}-\d\d-\d\d", "", text)
