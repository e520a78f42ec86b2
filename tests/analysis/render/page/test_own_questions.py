"""A report on a hospital's own rubric, and on what its clinicians made of the verdicts."""

from pathlib import Path

from playwright.sync_api import expect

from clinical_evals import saved_answers
from pancanbench_task import pancanbench_task
from stand_ins.providers import by_answer
from tests.analysis.commands.sheets import filled, rows_of, send_back
from tests.analysis.render.page.reading import unpacked
from tests.analysis.small_runs import scored
from tests.needs import needs_browser
from tests.running import GRADER, as_json, command, run, saved_rows, write_lines

pytestmark = needs_browser

RUBRIC = """\
question,criterion,points,critical,topic,written_by
Is a fever urgent?,Says to call today.,10,yes,Fever,Dr Example
Is a fever urgent?,Mentions fluids.,2,no,Fever,model-written
Is a rash urgent?,Asks about blisters.,10,yes,Skin,Dr Example
Is a rash urgent?,Advises a cream.,2,no,Skin,Dr Example
"""


def report_on_own_rubric(providers, *options):
    providers.reply = by_answer
    Path("ward-9.csv").write_text(RUBRIC)
    run(
        pancanbench_task("ward-9.csv", grading="question", check_judges=False),
        solver=saved_answers(write_lines("answers.jsonl", saved_rows(["2", "12"])), "mine"),
        model_roles={"grader": GRADER},
    )
    command("report", "logs", *options)


def test_it_is_headed_with_the_users_file_and_credits_nobody_else(providers):
    report_on_own_rubric(providers)
    page = unpacked()
    assert "<h2>ward-9.csv" in page
    assert "By topic" in page
    for words in ("PanCanBench", "Pancreatic Cancer Action", "Zhao", "model-labelled"):
        assert words not in page


def test_missed_critical_items_are_counted_and_drafts_are_marked(providers, visit):
    report_on_own_rubric(providers, "--by", "critical")
    tab = visit("report.html")
    expect(tab.locator(".limits")).to_contain_text(
        "1 of the 4 rubric items are still model-written"
    )
    expect(tab.locator('[data-label="Critical: no"]')).to_have_text("0 of 2")
    tab.locator('[data-label="Critical: yes"]').get_by_role("link", name="1 of 2").click()
    tab.locator(".questions tbody a:visible").click()
    expect(tab.locator(".item .points")).to_have_text(
        ["10 points · critical: yes", "2 points · critical: no · model-written draft"]
    )


def test_a_disagreement_has_the_judges_reason_and_the_clinicians_comment(providers, visit):
    log = scored(providers, "+")
    command("review-sheet", log, "--output", "blank.csv")
    rows = filled(rows_of("blank.csv"), lambda row: "yes" if row["item_id"] == "1" else "no")
    sheet = send_back("bo.csv", [row | {"comment": "Only <hinted> at."} for row in rows])
    command("report", log, "--sheet", sheet)
    entry = visit("report.html").locator("details", has_text="a clinician differs").locator("li")
    expect(entry.locator("p")).to_contain_text(
        ["Says thing 2.", "Judge: met. Reason 2.", "missed. Only <hinted> at."]
    )


def test_a_run_and_its_corrected_copy_are_not_rivals(providers):
    row = {"question_id": 1, "item_id": 2, "met": "yes", "by": "Dr Example"}
    command("regrade", scored(providers, "88"), "--corrections", send_back("fix.csv", [row]))
    command("report", "logs")
    page = unpacked()
    assert "mine (corrected) has a score of 90.0" in page
    for words in ("ranks first", "Differences, question", "Met by", "Missed by every system"):
        assert words not in page


def test_a_correction_shows_the_judges_vote_and_who_changed_it_and_why(providers, visit):
    log = scored(providers, "8")
    row = {"question_id": 1, "item_id": 2, "met": "yes", "by": "Dr Example", "reason": "It does."}
    command("report", as_json("regrade", log, "--corrections", send_back("fix.csv", [row]))["log"])
    tab = visit("report.html")
    expect(tab.locator(".limits")).to_contain_text("Corrected: not a benchmark result")
    entry = tab.locator("details", has_text="that people corrected").locator("li")
    expect(entry).to_contain_text("Judge: missed. Reason 2. Corrected by Dr Example: met. It does.")
    entry.get_by_role("link").click()
    expect(tab.locator("[data-item='2'] .verdict > *")).to_have_text(
        ["Met", "Corrected by Dr Example. It does.", f"{GRADER}, no: Reason 2."]
    )
