from pathlib import Path

import pytest

from stand_ins.providers import verdicts
from tests.running import as_json, grade, try_by_jury

pytestmark = pytest.mark.usefixtures("providers", "registries")


def test_systems_are_told_apart_only_after_the_correction(providers):
    providers.reply = lambda r: verdicts(r.block("answer") == "yes", r.ids)
    for system, right in {"best": 12, "next": 8, "worst": 0}.items():
        grade(*[[10]] * 12, answers=["yes"] * right + ["no"] * (12 - right), system=system)
    (board,) = as_json("report", "logs", "--svg", "figures")["leaderboards"]
    assert [(s["system"], s["not_told_apart_from"]) for s in board["standings"]] == [
        ("best", []),
        ("next", []),
        ("worst", []),
    ]
    # A second pair as close as best and next (p = 0.039) doubles their corrected p.
    grade(*[[10]] * 12, answers=["yes"] * 4 + ["no"] * 8, system="third")
    (board,) = as_json("report", "logs")["leaderboards"]
    assert board["standings"][0]["not_told_apart_from"] == ["next"]
    assert "<svg" in Path("figures/1-scores.svg").read_text()


def test_the_result_without_the_systems_own_juror_is_shown(providers):
    providers.reply = lambda request: verdicts(request.provider != "google", request.ids)
    try_by_jury("A.", "B.", jury=None, system="gpt-5")
    ((standing,),) = [board["standings"] for board in as_json("report", "logs")["leaderboards"]]
    assert standing["mean"] == 1
    assert standing["without_own_provider"]["mean"] == 0
    assert "Without the juror from its own provider" in Path("report.html").read_text()
