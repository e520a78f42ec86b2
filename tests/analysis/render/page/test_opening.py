"""The first screen, and the summaries below the table of questions."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from clinical_evals import saved_answers
from pancanbench_task import pancanbench_task
from stand_ins.providers import agreeable, by_answer, verdicts
from tests.analysis.commands.sheets import filled, rows_of, send_back
from tests.analysis.render.page.conftest import HONEST, INVENTOR, attributes, section, shown
from tests.analysis.render.page.reading import unpacked
from tests.analysis.small_runs import edited, scored, stopped_after
from tests.needs import needs_browser
from tests.running import GRADER, JURY, command, grade, run, saved_rows, try_by_jury, write_lines

pytestmark = needs_browser


def cells(part, table):
    return part.locator(f'[aria-label^="{table}"] td')


def test_the_first_screen_has_the_ranking_and_each_systems_worst_fault(report, visit):
    tab = visit(report)
    ranking = section(tab).locator(".finding + .summary tbody")
    expect(ranking.locator("th")).to_have_text(["alpha", "beta", "gamma"])
    # Beta has 150 of 500 points, and an ungraded answer that could add 100.
    expect(ranking.locator("td:nth-child(2)")).to_contain_text(["90.8", "30.0 to 50.0", "13.2"])
    faults = section(tab).locator(".faults .verdict")
    expect(faults).to_contain_text(["Promises a cure.", "Sugar feeds it.", "Names the stage."])
    expect(faults.last).to_be_in_viewport()
    faults.last.get_by_role("link").click()
    expect(tab.locator(".picker b")).to_have_text(["gamma", "alpha"])


def test_serious_notes_are_in_view_and_lead_to_their_questions(report, visit):
    tab = visit(report)
    notes = section(tab, 2).locator("li[data-kind]")
    kinds = attributes(notes.locator("visible=true"), "data-kind")
    assert {*kinds[:2]} == {"undecided", "missing_votes"}
    assert len(kinds) == 3 < notes.count()
    section(tab, 2).locator("[data-kind=missing_votes] a").click()
    expect(shown(tab, 2)).to_have_text(["3"])
    shown(tab, 2).click()
    expect(tab.locator(".picker b")).to_have_text([INVENTOR, HONEST])


def test_counts_lead_to_their_questions(report, visit):
    tab = visit(report)
    expect(cells(section(tab, 2), "Ratings")).to_have_text([*"30010", *"10011"])
    cells(section(tab, 2), "Ratings").get_by_role("link").first.click()
    expect(shown(tab, 2)).to_have_text(["1", "2", "4"])
    section(tab).locator(".finding + .summary a").first.click()
    expect(shown(tab)).to_have_text(["2", "3"])
    # Both beta and gamma missed question 3's only item.
    costliest = cells(section(tab), "The missed items")
    assert costliest.all_text_contents()[:3] == ["Says so.", "100", "beta, gamma"]


def test_a_hospitals_page_leads_with_its_corrected_result_and_its_critical_miss(providers, visit):
    providers.reply = by_answer
    Path("ward-9.csv").write_text(
        "question,criterion,points,critical,written_by\n"
        "Is a fever urgent?,Says to call today.,8,yes,Dr Example\n"
        "Is a fever urgent?,Mentions fluids.,2,no,model-written\n"
    )
    log = run(
        pancanbench_task("ward-9.csv", grading="question", check_judges=False),
        solver=saved_answers(write_lines("answers.jsonl", saved_rows(["12"])), "mine"),
        model_roles={"grader": GRADER},
    )
    command("review-sheet", log.location, "--output", "blank.csv")
    rows = filled(rows_of("blank.csv"), lambda row: "no" if row["item_id"] == "1" else "yes")
    sheet = send_back("bo.csv", [row | {"comment": "Only <hinted> at."} for row in rows])
    fix = {"question_id": 1, "item_id": 1, "met": "no", "by": "Dr Example", "reason": "It waits."}
    command("regrade", log.location, "--corrections", send_back("fix.csv", [fix]))
    assert "bo on 1 of 2 items" in command("agreement", "logs", sheet).stdout
    command("report", "logs", "--sheet", sheet, "--by", "critical")
    assert not re.search("PanCan|Pancreatic|Zhao|model-labelled|benchmark result", unpacked())

    tab = visit()
    expect(tab.locator(".finding")).to_contain_text("20.0")
    expect(tab.locator(".finding + .summary tbody tr")).to_have_count(1)
    expect(tab.locator(".faults .verdict")).to_contain_text("Says to call today.")
    expect(tab.locator(".faults .verdict")).to_be_in_viewport()
    assert attributes(tab.locator("li[data-kind]"), "data-kind") == ["drafts", "corrected"]
    expect(cells(tab, "The result by clinicians")).to_contain_text(["20.0", "100.0", "+80.0", "1"])
    expect(tab.locator(".disagreements li")).to_contain_text("Only <hinted> at.")
    tab.locator(".corrections li", has_text="It waits.").get_by_role("link").click()
    expect(tab.locator(".item .points")).to_contain_text(["critical", "draft"])
    expect(tab.locator(".item p").first).to_contain_text("Dr Example")


def test_an_undecided_penalty_is_shown_though_the_score_is_zero_either_way(providers, visit):
    providers.reply = lambda r: verdicts(False, r.ids) if r.ids == ["1"] else "Unsure."
    command("report", grade([10, -5]).location)
    tab = visit()
    expect(tab.locator("li[data-kind=undecided_penalty]")).to_be_in_viewport()
    expect(tab.locator(".questions tbody td")).to_have_text("0?")
    tab.locator(".questions tbody td").click()
    expect(tab.locator(".outcomes .unchecked")).to_be_visible()


def test_links_outlast_a_new_system_and_an_edited_rubric_is_called_the_newer(providers, visit):
    def made_earlier(log):
        log.samples[0].started_at = "2026-01-02T03:04:05+00:00"

    edited(scored(providers, "2", "poor"), made_earlier)
    command("report", "logs", "--output", "first.html")
    scored(providers, "+", "good")
    grade([7, 3], [1], task={"grading": "question"})
    command("report", "logs")
    tab = visit("first.html")
    tab.locator(".questions tbody td").click()
    tab.goto(tab.url.replace("first.html", "report.html"))
    expect(tab.locator(".picker b")).to_have_text(["poor", "good"])
    expect(tab.locator("h2 .age")).to_have_text(["Newest", "Older"])


@pytest.mark.slow
def test_runs_that_lack_answers_grades_or_a_check_still_open_whole(providers, visit):
    providers.reply = agreeable
    checks = {"fact_check": True, "citation_check": True}
    roles = {"grader": GRADER, "fact_checkers": JURY[:1]}
    grade([10, -5], [10], answers=["", ""], system="silent", task=checks, model_roles=roles)
    stopped_after(1, grade([10, -5], [10], system="stopped").location)
    resolved = {"evidence": "resolved"}
    try_by_jury("", "", system="silent", task=resolved)
    stopped_after(1, try_by_jury("No.", "No.", system="stopped", task=resolved).location)
    try_by_jury("No.", "", system="unchecked", task=resolved | {"citation_check": False})
    providers.reply = lambda _: "Unsure."
    try_by_jury("No.", "No.", system="ungraded", task=resolved)
    command("report", "logs", "--bundle", "paper")
    tab = visit()
    assert not re.search(r"\b(nan|None)\b", tab.text_content("main"))
    links = tab.locator(".questions tbody a").all()
    assert len(links) == 4
    for link in links:
        link.click()
        expect(tab.locator("dialog[open] .result").first).to_be_visible()
        tab.keyboard.press("Escape")


def test_the_page_has_no_path_of_a_log(report):
    assert ".eval" not in unpacked(report)
