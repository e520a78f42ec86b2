import csv
import json
from pathlib import Path

import pytest

from pancanbench_task.published import PUBLISHED
from stand_ins.public_data import DATA
from tests.needs import needs_browser, needs_data
from tests.running import command, grade, try_by_jury

pytestmark = pytest.mark.usefixtures("providers", "registries")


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
    assert {
        row["system"]: (float(row["mean"]), float(row["stderr"])) for row in rows
    } == PUBLISHED.scores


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
