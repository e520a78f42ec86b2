"""What the page says above and below the table of questions."""

import csv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pancanbench_task.published import PUBLISHED
from stand_ins.providers import by_answer
from stand_ins.public_data import DATA
from tests.needs import needs_browser, needs_data
from tests.running import command, grade


def page_of(providers, **answers):
    providers.reply = by_answer
    for system, own in answers.items():
        grade(*[[6, 4]] * len(own), answers=own, system=system, task={"grading": "question"})
    command("report", "logs")
    return Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("ours", "theirs", "said"),
    [
        (["12"] * 4, ["1", "1", "2", "2"], "It leads the next, theirs, by 50.0 points"),
        (["12", "1"], ["1", "1"], "It cannot be told apart from theirs."),
        (["12"] * 4, ["1", "", "2", "2"], "with unanswered questions as zero."),
        (["1"] * 9, ["2"] * 6 + ["?"] * 3, "Whether it is ahead of theirs depends on answers"),
        (["1", "1"], ["12", ""], "a system can rank below one with a lower mean"),
        (["1", "?"], ["?", "?"], "60.0 out of 100, over the 1 of 2 that are graded."),
        (["?"], [""], "No answer is graded, so there is no result."),
    ],
)
def test_the_finding_claims_no_more_than_the_runs_show(providers, ours, theirs, said):
    assert said in page_of(providers, ours=ours, theirs=theirs)


@needs_browser
def test_each_scorers_coverage_is_at_the_top_and_shares_say_what_they_are(report, visit):
    section = visit(report).locator("#s2")
    expect(section.locator(".limits")).to_contain_text("citation_check left 1 answer ungraded")
    expect(section.get_by_role("region", name="Ranking")).to_contain_text("citation_check: 3 of 4")
    support = section.get_by_role("region", name="Support")
    expect(support.locator("th", has_text="mean over answers")).to_be_visible()
    # P1 has one of two sources that support it, and P10 one of one.
    expect(support.locator("td")).to_contain_text(["3 of 4", "2 of 3", "1", "75%"])


@needs_browser
def test_of_items_that_tie_the_weightiest_come_first_and_the_cut_is_stated(providers, visit):
    providers.reply = by_answer
    rubrics = [[10, others] for others in range(13, 1, -1)]
    command("report", grade(*rubrics, answers=["2"] * 12, task={"grading": "question"}).location)
    tab = visit("report.html")
    expect(tab.locator(".missed li a:first-child").first).to_have_text("Question 12")
    expect(tab.get_by_text("The first 10 of 12 missed items")).to_contain_text("Another 2 lost")
    tab.locator(".missed a").first.click()
    expect(tab.locator("dialog h2")).to_have_text("Question 12?")


def test_a_rubric_of_ones_own_has_no_published_scores(providers):
    assert "published scores" not in page_of(providers, ours=["1"])


@needs_data
def test_published_scores_are_the_authors():
    with (DATA / "pancanbench/published_scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {
        row["system"]: (float(row["mean"]), float(row["stderr"])) for row in rows
    } == PUBLISHED.scores
