import csv
import json
from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log

from clinical_analysis.methods import PUBLISHED
from tests.conftest import needs_browser
from tests.running import as_json, command, grade, try_by_jury, values
from tests.shared import DATA, needs_data
from tests.stand_ins.providers import verdicts


def test_the_demo_needs_no_service_shows_every_rating_and_ends_with_the_report(
    providers, registries
):
    result = command("demo")
    assert (result.exit_code, providers.requests, registries.calls) == (0, [], [])
    assert result.stdout.endswith("logs/demo/report.html\n")
    logs = [read_eval_log(str(file)) for file in Path("logs/demo").glob("*.eval")]
    assert [log.eval.metadata["benchmark_result"] for log in logs] == [False] * 6
    assert {value.get("rating") for log in logs for value in values(log)} == {None, 1, 2, 3, 4, 5}
    assert any(value.get("penalties") for log in logs for value in values(log))
    assert Path("logs/demo/report.html").read_text().count("Not a benchmark result") == 2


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
    assert (standing["mean"], standing["without_own_provider"]["mean"]) == (1, 0)
    assert "Without the juror from its own provider" in Path("report.html").read_text()


def test_published_scores_appear_only_for_the_current_release():
    command("report", grade([10]).location)
    assert "published scores" not in Path("report.html").read_text()
    command("report", grade(*[[1] * 13] * 255, *[[1] * 12] * 27, limit=1).location)
    page = Path("report.html").read_text()
    assert all(text in page for text in ("82.19", "not claude-opus-5", "its own judge call"))


@needs_data
def test_published_scores_are_the_authors():
    with (DATA / "pancanbench/published_scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["system"]: (float(row["mean"]), float(row["stderr"])) for row in rows} == PUBLISHED


@needs_browser
@pytest.mark.parametrize("width", [1280, 380])
def test_the_page_runs_nothing_fetches_nothing_and_fits(providers, registries, page, width):
    url = f"{registries.url}/trials/leak"
    attack = (
        f'**Bold.** <img src="{url}" onerror="window.ran=1"> ![x]({url})'
        " [x](javascript:window.ran=1)"
        f' </div></details><iframe src="{url}"></iframe><svg onload="window.ran=1"> {"wide" * 99}'
    )
    script = "<script>window.ran=1</script>"

    def reply(request):
        listed = [{"id": id, "rationale": script, "met": False} for id in request.ids]
        return json.dumps({"verdicts": listed} if listed else {"claims": [script + attack]})

    providers.reply = reply
    grade([(script, 10)], answers=[attack], system=f"$a_$ {script}", task={"fact_check": True})
    try_by_jury((attack, [{"title": script, "url": url}]))
    command("report", "logs")

    def look(tab):
        fetched = []
        tab.on("request", lambda request: fetched.append(request.url.partition(":")[0]))
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(Path("report.html").absolute().as_uri())
        tab.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert set(fetched) <= {"file", "data"}
        assert tab.evaluate("window.ran") is None
        assert tab.locator("script, iframe, svg, .answer img, .answer a").count() == 0
        assert tab.locator(".answer strong").all_inner_texts() == ["Bold."] * 2
        assert tab.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 4
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert f"Wrong claim {script}" in tab.inner_text("body")

    page(look)
    assert registries.calls == []
