"""report --bundle."""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from inspect_ai import Epochs
from inspect_ai.model import GenerateConfig, get_model

from clinical_evals import evidence_rag, saved_answers
from pancanbench_task import pancanbench_task
from stand_ins.providers import agreeable, findings, verdicts
from stand_ins.public_data import ROOT
from tests.analysis.small_runs import scored
from tests.running import BIN, as_json, command, grade, run, try_by_jury, write_lines, write_rubric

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


def test_the_tables_hold_the_reports_figures(providers):
    providers.reply = lambda r: verdicts({id: "Good" in r.text or id == "1" for id in r.ids})
    grade(*[[6, 4]] * 3, answers=["Good."] * 3, system="=good")
    grade(*[[6, 4]] * 3, answers=["Good.", "Poor.", ""], system="poor")
    assert command("report", "logs", "--bundle", "paper").exit_code == 0
    board = rows_of("1-leaderboard.csv")
    assert [(row["system"], float(row["mean"])) for row in board] == [("'=good", 100), ("poor", 80)]
    assert {row["caveat"] for row in board} == {"not a benchmark result"}
    (comparison,) = rows_of("1-comparisons.csv")
    assert float(comparison["difference"]) == pytest.approx(140 / 3)
    assert len(rows_of("questions.csv")) == 6
    assert len(rows_of("verdicts.csv")) == 12
    assert "<svg" in only("1-scores.svg")
    assert "ranked by their worst case" in only("methods.txt")


def test_a_precision_bundle_has_the_confirmed_rating_its_prompt_and_the_cards_block(providers):
    def reply(request):
        if request.statements:
            return findings(request, "partial" if "99%" in request.block("answer") else "full")
        return agreeable(request)

    providers.reply = reply
    study = {"title": "Our study", "abstract": "Aspirin helped 40% of the patients."}
    answers = [(f"It helped {n}% [1].", [{"title": "Our study"}]) for n in (40, 99)]
    library = write_lines("library.jsonl", [study])
    try_by_jury(*answers, task={"evidence": "resolved", "library": library})
    command("report", "logs", "--bundle", "paper")
    (row,) = rows_of("1-leaderboard.csv")
    assert (row["mean"], row["confirmed_top_rating.mean"]) == ("1.0", "0.5")
    assert [row["support"] for row in rows_of("statements.csv")] == ["full", "partial"]
    assert only("prompts/*.txt").count("You are checking an answer against its sources.") == 1
    assert "clinical-evals): 50.0%" in only("1-card-1-mine.md")
    for file in [*Path("paper").glob("*.csv"), *Path("paper").glob("1-card-*")]:
        text = file.read_text(encoding="utf-8")
        for words in ("Precision Evidence Bench", "sample, unofficial", "not clinical advice"):
            assert words in text, file


def test_the_answers_table_gives_the_leaderboards_mean_and_inspects_other_figure_is_noted(
    providers,
):
    replies = iter([True, False])
    providers.reply = lambda request: verdicts(next(replies), request.ids)
    grade([10], epochs=Epochs(2, "min"))
    command("report", "logs", "--bundle", "paper")
    (row,) = rows_of("1-leaderboard.csv")
    assert sorted(answer["score"] for answer in rows_of("questions.csv")) == ["0", "100"]
    assert row["mean"] == "50.0"
    assert "differ from Inspect's, which used the reducer min" in row["notes"]


def test_no_table_has_the_folder_of_a_log(providers):
    scored(providers, "+?")
    command("report", "logs", "--bundle", "paper")
    assert "clinical-evals regrade" in only("1-leaderboard.csv")
    assert str(Path.cwd()) not in only("1-leaderboard.csv")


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
    assert "Choose from stage" in command("report", "logs", "--by", "age").stderr


def test_the_prompts_are_those_that_were_sent(providers):
    asked_here(providers)
    command("report", "logs", "--bundle", "paper")
    calls = [json.loads(line) for line in only("prompts/*.jsonl").splitlines()]
    judged = [call["messages"][0]["text"] for call in calls if call["caller"] == "pancan_rubric"]
    assert sorted(judged) == sorted(request.text for request in providers.judged)
    asked = [call["messages"][-1]["text"] for call in calls if call["caller"] == "system"]
    assert asked == ["Question 1?", "Question 2?"]
    examples = only("prompts/*.txt")
    assert examples.count("You are answering a patient") == 1
    assert examples.count("You are grading an answer") == 1


def test_an_old_logs_prompts_have_its_own_wording():
    command("report", ROOT / "tests/fixtures/format-1/precision.eval", "--bundle", "paper")
    examples = only("prompts/*.txt")
    assert "unverified: it could not be checked, which is no sign that it is invented." in examples
    assert "======== citation_check ========" in examples
    assert "The answers were made elsewhere" in examples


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
    return re.sub(r"(on|between \S+ and) \S+ \(UTC\)|[\d.]+ seconds", "", text)


def test_the_checklist_leaves_to_the_authors_what_these_logs_cannot_say(providers):
    def dates_row(log):
        command("report", log.location, "--bundle", "paper")
        return next(line for line in only("chart.md").splitlines() if line.startswith("| 6b"))

    assert dates_row(grade([10])).endswith("|  | All, for answers that were made elsewhere |")
    assert dates_row(asked_here(providers)).endswith("| methods.txt: dates | The place |")
