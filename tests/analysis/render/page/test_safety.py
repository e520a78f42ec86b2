"""Text from users, models and sources stays text, and cannot swell the page."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import expect

from clinical_evals import saved_answers
from precision_evidence_task import precision_evidence_task
from precision_evidence_task.dataset import SAMPLE
from tests.analysis.commands.sheets import send_back
from tests.analysis.render.page.reading import unpacked
from tests.needs import needs_browser
from tests.running import GRADER, command, grade, run, try_by_jury, write_lines

SCRIPT = "</template></script><script>window.ran=1</script>"


@needs_browser
def test_the_page_runs_nothing_else_fetches_nothing_and_fits(providers, registries, visit):
    width = 380
    url = f"{registries.url}/trials/leak"
    markup = (
        f'**Bold.** <img src="{url}" onerror="window.ran=1"> ![x]({url})'
        " [x](javascript:window.ran=1)"
        f' </div></details><iframe src="{url}"></iframe><svg onload="window.ran=1"> {"wide" * 99}'
    )

    def reply(request):
        listed = [{"id": id, "rationale": SCRIPT, "met": False} for id in request.ids]
        return json.dumps({"verdicts": listed} if listed else {"claims": [SCRIPT + markup]})

    providers.reply = reply
    system = f"$a_$ \x07 模型 {SCRIPT}"
    grade([(SCRIPT, 10)], answers=[markup], system=system, task={"fact_check": True})
    grade([(SCRIPT, 10)], answers=["Another."], system="other")
    try_by_jury((markup, [{"title": SCRIPT, "url": url}]))
    command("report", "logs")

    tab = visit(width=width)
    assert {*tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)")} == {True}
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    links = tab.locator(".questions tbody a").all()
    assert len(links) == 2
    for link in links:
        link.click()
        expect(tab.locator("dialog[open] .answer strong")).to_have_text("Bold.")
        assert SCRIPT in tab.inner_text("dialog")
        assert tab.locator("iframe, svg, dialog :is(img, a)").count() == 0
        assert tab.locator("script").count() == 1
        assert tab.evaluate("document.querySelector('dialog').scrollWidth") <= width
        tab.keyboard.press("Escape")
    assert tab.evaluate("window.ran") is None
    assert registries.calls == []


@needs_browser
def test_names_ids_and_columns_stay_text_in_tables_links_and_figures(providers, registries, visit):
    text = '_"><i>&amp;#?% $x$'
    shutil.copy(SAMPLE / "rubric.json", ".")
    questions = [{"question_id": name, "question": name, "topic": name} for name in (text, "Plain")]
    rows = [{"question_id": id, "answer": "No evidence."} for id in (text, "Plain")]
    for system in (text, "other"):
        run(
            precision_evidence_task(send_back("mine.csv", questions), check_judges=False),
            solver=saved_answers(write_lines("answers.jsonl", rows), system),
            model_roles={"jurors": GRADER},
        )
    command("report", "logs", "--svg", "figures")
    figures = list(Path("figures").glob("*.svg"))
    assert len(figures) == 3
    for figure in figures:
        lines = ElementTree.parse(figure).iterfind(".//{*}text")
        assert text in " ".join(line.text for line in lines), figure

    tab = visit("report.html")
    expect(tab.locator(".finding")).to_contain_text(text)
    tab.locator('[aria-label="Ratings"] a').first.click()
    tab.locator("[name=group]").select_option(label=text)
    tab.locator(".questions tbody a:visible").click()
    expect(tab.locator("dialog h2")).to_have_text(text)
    tab.get_by_label("First system", exact=True).select_option(text)
    tab.reload()
    expect(tab.locator(".picker b").first).to_have_text(text)
    expect(tab.locator("dialog h2")).to_have_text(text)
    assert tab.locator("i").count() == 0


@needs_browser
def test_a_script_that_was_changed_does_not_run(report, visit):
    page = report.read_text(encoding="utf-8")
    changed = page.replace('"use strict";', '"use strict"; window.ran = 1;')
    Path("changed.html").write_text(changed, encoding="utf-8")
    tab = visit("changed.html")
    assert tab.evaluate("window.ran") is None
    expect(tab.locator(".without-script")).to_be_visible()


def test_an_answer_of_wide_tables_makes_a_small_page(providers):
    table = "|a" * 700 + "|\n" + "|-" * 700 + "|\n" + "x\n" * 700 + "\n"
    command("report", grade([10], answers=[table * 14]).location)
    assert len(unpacked()) < 500_000
    assert unpacked().count("|a|a") >= 14
