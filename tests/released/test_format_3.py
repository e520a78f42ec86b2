"""What was stored in format 3 still opens. These fixtures are never regenerated."""

import csv
import shutil
from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log

from stand_ins.public_data import ROOT
from tests.analysis.render.page.reading import unpacked
from tests.running import as_json, command, metric


@pytest.fixture(autouse=True)
def stored():
    shutil.copytree(ROOT / "tests/fixtures/format-3", ".", dirs_exist_ok=True)


def exported(log, rows):
    command("export", log, "--rows", rows, "--output", "rows.csv")
    return list(csv.DictReader(Path("rows.csv").read_text("utf-8-sig").splitlines()))


def test_a_precision_log_keeps_its_statements_their_quotes_and_its_usage():
    (board,) = as_json("report", "precision.eval")["leaderboards"]
    (standing,) = board["standings"]
    assert standing["mean"] == 1
    assert standing["confirmed_top_rating"] is None  # the older rule confirms nothing
    assert standing["usage"]["seconds"] == 3
    assert "Pain fell by 40% with rest" in unpacked()
    supports = [row["support"] for row in exported("precision.eval", "statement")]
    assert supports == ["full", "contradicted"]


def test_a_pancanbench_log_keeps_its_correction_and_its_fallback_vote(providers):
    first, second, _ = exported("pancanbench.eval", "verdict")
    assert first["corrected_by"] == "Reviewer A"
    assert second["judge"] == "anthropic/claude-sonnet-5"
    finished = read_eval_log(as_json("regrade", "pancanbench.eval")["log"])
    assert [request.ids for request in providers.judged] == [["3"]]
    assert metric(finished, "score") == 70
