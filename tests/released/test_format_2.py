"""What was stored in format 2 still opens. These fixtures are never regenerated."""

import csv
import shutil
from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log

from stand_ins.public_data import ROOT
from tests.analysis.render.page.reading import unpacked
from tests.running import as_json, command, metric, try_by_jury


@pytest.fixture(autouse=True)
def stored():
    shutil.copytree(ROOT / "tests/fixtures/format-2", ".", dirs_exist_ok=True)


def test_a_pancanbench_log_keeps_its_columns_and_its_judges_settings():
    (board,) = as_json("report", "pancanbench.eval", "--by", "stage")["leaderboards"]
    groups = board["standings"][0]["groups"]
    assert board["settings"]["judge_settings"] == "openai/grader with temperature=0.5"
    assert groups["early"]["mean"] == 50
    assert groups["late"]["best_case"] == 100


def test_a_precision_log_keeps_its_rules_and_its_sources():
    (board,) = as_json("report", "precision.eval")["leaderboards"]
    assert board["standings"][0]["lost"]["no source"] == 1
    assert "No source is cited, so none can match." in unpacked()
    command("export", "precision.eval", "--rows", "source", "--output", "sources.csv")
    rows = csv.DictReader(Path("sources.csv").read_text("utf-8-sig").splitlines())
    found = [(row["use"], row["status"]) for row in rows]
    assert found == [("cited", "verified"), ("cited", "verified"), ("listed", "not_found")]


def test_an_unfinished_log_can_still_be_finished(providers):
    finished = read_eval_log(as_json("regrade", "pancanbench.eval")["log"])
    (request,) = providers.judged
    assert metric(finished, "score") == 75
    assert request.body["temperature"] == 0.5


def test_a_review_sheet_still_comes_back():
    (pair,) = as_json("agreement", "pancanbench.eval", "review.xlsx")["pairs"]
    assert pair["n"] == 3
    assert pair["undecided"] == 1


def test_a_precision_run_is_comparable_with_a_new_one_once_it_is_regraded(providers, registries):
    task = {"evidence": "resolved", "library": "library.jsonl"}
    new = try_by_jury("No.", "No.", task=task).location
    assert command("compare", new, "precision.eval").exit_code == 1
    gap = as_json("compare", new, as_json("regrade", "precision.eval")["log"])
    assert gap["differing_settings"] == {}
    assert gap["n"] == 2
    assert providers.answered == []
