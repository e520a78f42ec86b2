"""What was stored in format 1 still opens. These fixtures are never regenerated."""

import shutil

import anyio
import pytest
from inspect_ai.log import read_eval_log

from clinical_evals.lookup.resolve import resolve
from clinical_evals.sources.source import Citation
from stand_ins.public_data import ROOT
from tests.analysis.render.page.reading import unpacked
from tests.running import as_json, command, grade, metric

pytestmark = pytest.mark.usefixtures("providers", "registries")


@pytest.fixture(autouse=True)
def stored(providers, registries):
    shutil.copytree(ROOT / "tests/fixtures/format-1", ".", dirs_exist_ok=True)


def test_logs_open_whole():
    boards = as_json("report", "pancanbench.eval", "precision.eval")["leaderboards"]
    pancan, precision = (b["standings"][0] for b in boards)
    assert pancan["mean"] == 50
    assert pancan["graded"] == 1
    assert pancan["has_error"]["mean"] == 1
    assert precision["mean"] == 1
    assert precision["faults"]["citations"]["found"] == 1
    page = unpacked()
    assert all(text in page for text in ("Rest and drink.", "Reason 1.", "An invented paper"))
    assert command("export", "precision.eval", "--output", "all.csv").exit_code == 0


def test_an_unfinished_log_can_still_be_finished(providers):
    finished = read_eval_log(as_json("regrade", "pancanbench.eval")["log"])
    assert metric(finished, "score") == 75
    assert len(providers.judged) == 1


def test_a_review_sheet_still_comes_back():
    (pair,) = as_json("agreement", "pancanbench.eval", "review.xlsx")["pairs"]
    assert pair["n"] == 2
    assert pair["undecided"] == 1
    assert pair["agreement"] == 0.5


def test_the_source_cache_is_still_read(monkeypatch):
    monkeypatch.setenv("CLINICAL_EVALS_PUBMED_URL", "http://127.0.0.1:9")
    (found,) = anyio.run(resolve, [Citation(pmid="7")])
    assert found.status == "verified"
    assert found.real_text == "It helped."


def test_an_old_pancanbench_run_is_comparable_with_a_new_one():
    old = as_json("regrade", "pancanbench-with-sources.eval")["log"]
    new = grade([10, -5], task={"grading": "question"}).location
    gap = as_json("compare", new, old)
    assert gap["differing_settings"] == {}
    assert gap["n"] == 1
