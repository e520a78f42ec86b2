"""What the page says above and below the table of questions."""

import csv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from clinical_scorers.arithmetic import PICO_ITEMS
from pancanbench_task.published import PUBLISHED
from stand_ins.providers import by_answer, verdicts
from stand_ins.public_data import DATA
from tests.analysis.commands.sheets import filled, rows_of, send_back
from tests.analysis.reporting.page.conftest import PAPERS, grade_by_jury, grade_by_rubric, judge
from tests.analysis.small_runs import edited, scored
from tests.needs import needs_browser, needs_data
from tests.running import JURY, as_json, command, grade, try_by_jury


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
        (["1", "?"], ["?", "?"], "60.0 out of 100 (1 of 2 graded)."),
        (["?"], [""], "No answer is graded, so there is no result."),
    ],
)
def test_the_finding_claims_no_more_than_the_runs_show(providers, ours, theirs, said):
    assert said in page_of(providers, ours=ours, theirs=theirs)


@needs_browser
def test_each_scorers_coverage_is_at_the_top_and_shares_say_what_they_are(report, visit):
    section = visit(report).locator("#s2")
    expect(section.locator(".limits")).to_contain_text("The citation check left 1 answer ungraded")
    checked = section.locator('[data-label="Graded by the citation check"]')
    expect(checked).to_have_text("3 of 4 1 ungraded")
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
    link = tab.get_by_role("link", name="1 of 1 answer").first
    link.click()
    expect(tab.locator("dialog h2")).to_have_text("Question 12?")
    expect(tab.locator(".item").first).to_be_in_viewport()
    tab.keyboard.press("Escape")
    expect(link).to_be_focused()


@needs_browser
def test_coverage_has_the_same_words_at_the_terminal_and_on_the_page(providers, registries, visit):
    providers.reply = judge
    registries.add(*PAPERS)
    grade_by_jury()
    grade_by_rubric("beta")
    printed = " ".join(command("report", "logs").stdout.split())
    assert "Graded Graded by the citation check" in printed
    assert "4 of 4 3 of 4" in printed
    assert "3 of 5" in printed
    graded = visit("report.html").locator('[data-label^="Graded"] > a')
    expect(graded).to_have_text(["3 of 5", "4 of 5", "4 of 4", "3 of 4"])


def test_an_ungraded_answer_that_is_in_the_result_is_owned_up_to(providers):
    # With no full match the top rating is lost, but the rating depends on the undecided item.
    providers.reply = lambda r: (
        "Unsure." if r.ids == [PICO_ITEMS[2]] else verdicts(r.ids == [PICO_ITEMS[0]], r.ids)
    )
    try_by_jury(("A [1].", [{"title": "A trial"}]), jury=JURY[:1], task={"grading": "item"})
    said = "An ungraded answer is part of the result where no missing verdict could change its top"
    assert said in command("report", "logs").stdout
    page = Path("report.html").read_text(encoding="utf-8")
    assert said in page
    assert "0 of 1 graded" in page


@needs_browser
def test_a_lead_that_goes_at_equal_length_is_limited_as_compare_has_it(providers, visit):
    # An answer of 2 ** n words meets n items, so length explains every difference.
    providers.reply = lambda r: verdicts(
        {id: 2 ** int(id) <= len(r.block("answer").split()) for id in r.ids}
    )
    logs = [
        grade(
            *[[1] * 5] * 10,
            answers=["word " * words for words in lengths],
            system=system,
            task={"grading": "question"},
        ).location
        for system, lengths in {"long": [3] + [16, 32, 33] * 3, "short": [4] * 10}.items()
    ]
    gap = as_json("compare", logs[1], logs[0])["at_equal_length"]
    command("report", "logs")
    tab = visit("report.html")
    expect(tab.locator(".finding")).to_contain_text("It leads the next, short, by 46.0 points")
    expect(tab.locator(".limits")).to_contain_text("(25 words an answer against 4)")
    expect(tab.locator('[data-label="At equal length"]')).to_have_text(
        "{difference:+.1f} {ci_low:.1f} to {ci_high:.1f}".format(**gap)
    )


@needs_browser
def test_a_column_of_ones_own_gets_a_table_a_figure_and_a_filter(providers, visit):
    providers.reply = judge
    grade_by_rubric("gamma")
    command("report", "logs", "--by", "ward")
    tab = visit("report.html")
    wards = tab.get_by_role("region", name="By ward")
    # Questions 2 and 4 have 20 and 0. Questions 1, 3 and 5 have 30 of 65, 0 and 0.
    expect(wards.locator("td b")).to_have_text(["10.0", "15.4"])
    expect(tab.get_by_alt_text("Results by ward")).to_be_visible()
    expect(tab.get_by_alt_text("Results by topic")).to_be_visible()
    wards.get_by_role("link", name="2 of 2").click()
    expect(tab.locator(".questions tbody tr:visible th b")).to_have_text(["4", "2"])


@needs_browser
def test_a_clinicians_sheet_is_shown_beside_the_judge(providers, visit):
    log = scored(providers, "++++")
    command("review-sheet", log, "--output", "blank.csv")
    rows = filled(rows_of("blank.csv"), lambda row: "yes" if row["item_id"] == "1" else "no")
    command("report", log, "--sheet", send_back("filled.csv", rows))
    tab = visit("report.html")
    tab.get_by_role("link", name="how the judge compares with them").click()
    scores = tab.get_by_role("region", name="Scores by the judge and by clinicians")
    expect(scores).to_be_in_viewport()
    expect(scores.locator("td")).to_contain_text(["4 of 4", "100.0", "+20.0", "80.0"])


@needs_browser
def test_published_scores_stand_apart_from_the_ranking_with_how_they_differ(providers, visit):
    def of_the_published_release(log):
        log.eval.metadata["data"]["release"] = PUBLISHED.release

    command("report", edited(scored(providers, "+8"), of_the_published_release))
    tab = visit("report.html")
    tab.get_by_role("link", name="Published scores").click()
    expect(tab.get_by_text("The judge was openai/grader, not claude-opus-5.")).to_be_in_viewport()
    tab.get_by_text("22 models").click()
    rows = tab.get_by_role("region", name="Published scores").locator("tbody tr:visible")
    expect(rows).to_have_count(22)
    expect(rows.first.locator("th, td")).to_have_text(["o3", "82.19", "0.84"])
    expect(tab.get_by_role("region", name="Ranking").locator("tbody th")).to_have_text(["mine"])


def test_a_rubric_of_ones_own_has_no_published_scores(providers):
    assert "published scores" not in page_of(providers, ours=["1"])


@needs_data
def test_published_scores_are_the_authors():
    with (DATA / "pancanbench/published_scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {
        row["system"]: (float(row["mean"]), float(row["stderr"])) for row in rows
    } == PUBLISHED.scores
