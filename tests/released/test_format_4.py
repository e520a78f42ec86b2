"""What was stored in format 4 still opens. These fixtures are never regenerated."""

import json
import shutil

import pytest
from inspect_ai.log import read_eval_log

from clinical_evals.scoring.stored import FORMAT, Grading
from clinical_evals.tasks.provenance import Provenance
from stand_ins.public_data import ROOT
from tests.released.test_format_3 import exported
from tests.running import as_json, metric


@pytest.fixture(autouse=True)
def stored():
    shutil.copytree(ROOT / "tests/fixtures/format-4", ".", dirs_exist_ok=True)


def test_a_precision_log_keeps_its_kinds_of_statement_and_the_sources_that_jurors_name():
    (board,) = as_json("report", "precision.eval")["leaderboards"]
    (standing,) = board["standings"]
    assert standing["mean"] == 1
    assert standing["confirmed_top_rating"]["mean"] == pytest.approx(0.5)
    found = [(row["kind"], row["support"]) for row in exported("precision.eval", "statement")]
    assert found == [("finding", "full"), ("other", ""), ("finding", "full"), ("claim", "none")]


def test_a_pancanbench_log_keeps_its_causes_and_can_be_finished(providers):
    causes = [row["cause"] for row in exported("pancanbench.eval", "question")]
    assert causes == ["", "undecided", "empty"]
    finished = read_eval_log(as_json("regrade", "pancanbench.eval")["log"])
    assert [request.ids for request in providers.judged] == [["2"]]
    assert metric(finished, "score") == pytest.approx(50 / 3)


def stored_fields():
    schemas = [record.model_json_schema() for record in (Provenance, Grading)]
    parts = [part for schema in schemas for part in (schema, *schema["$defs"].values())]
    return sorted(sorted(part["properties"]) for part in parts if "properties" in part)


def test_the_stored_fields_change_only_with_the_format():
    pinned = ROOT / f"tests/fixtures/format-{FORMAT}/fields.json"
    assert stored_fields() == json.loads(pinned.read_text())
