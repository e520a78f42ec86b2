"""What the page says above and below the table of questions."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from clinical_scorers.arithmetic import PICO_ITEMS
from stand_ins.providers import agreeable, by_answer, verdicts
from tests.analysis.commands.sheets import filled, rows_of, send_back
from tests.analysis.render.page.conftest import PAPERS, grade_by_jury, grade_by_rubric, judge
from tests.analysis.render.test_benchmark_forms import as_the_release, block_of, by_the_protocol
from tests.analysis.small_runs import scored, stopped_after
from tests.needs import needs_browser
from tests.running import GRADER, JURY, as_json, command, grade, try_by_jury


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
        (["1"] * 9, ["2"] * 6 + ["?"] * 3, "cannot be compared with theirs, for want of"),
        # Theirs has 240 of 900 points, and could have 300 more.
        (["1"] * 9, ["2"] * 6 + ["?"] * 3, "theirs could be anything from 0.0 to 33.3 points."),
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
    expect(section.locator(".limits")).to_contain_text("in the citation check: 1 of 4 ungraded")
    checked = section.locator('[data-label="Graded by the citation check"]')
    expect(checked).to_have_text("3 of 4 1 ungraded")
    support = section.get_by_role("region", name="Support")
    expect(support.locator("th", has_text="mean over answers")).to_be_visible()
    # P1 has one of two sources that support it, and P10 one of one.
    expect(support.locator("td")).to_contain_text(["3 of 4", "2 of 3", "1", "75%"])


@needs_browser
def test_each_system_has_its_own_costliest_items_and_shared_misses_stand_apart(providers, visit):
    providers.reply = by_answer
    rubrics = [[10, others, 1] for others in (*[13] * 3, *range(10, 1, -1))]
    for system, answer in {"ours": "2", "theirs": "1"}.items():
        grade(*rubrics, answers=[answer] * 12, system=system, task={"grading": "question"})
    command("report", "logs")
    tab = visit("report.html")
    lists = tab.locator(".costliest")
    expect(lists.locator("summary b")).to_have_text(["theirs", "ours", "Missed by every system"])
    ours = lists.nth(1)
    expect(ours.locator("summary")).to_contain_text("first 10 of 12 items, with 2 more level")
    ours.locator("summary").click()
    # 10 of the 13 points of question 12.
    expect(ours.locator("li").first).to_contain_text("Item 1 cost 77 of 100. Met by theirs.")
    link = ours.get_by_role("link").first
    link.click()
    expect(tab.locator("dialog h2")).to_have_text("Question 12?")
    expect(tab.locator(".picker b")).to_have_text(["ours", "theirs"])
    tab.keyboard.press("Escape")
    expect(link).to_be_focused()


@needs_browser
def test_coverage_has_the_same_words_at_the_terminal_and_on_the_page(providers, registries, visit):
    providers.reply = judge
    registries.add(*PAPERS)
    grade_by_jury()
    grade_by_rubric("beta")
    printed = " ".join(command("report", "logs").stdout.split())
    assert "4 of 4" in printed
    assert "3 of 5" in printed
    graded = visit("report.html").locator('[data-label^="Graded"] > a')
    expect(graded).to_have_text(["3 of 5", "4 of 5", "4 of 4", "3 of 4"])


def test_an_ungraded_answer_that_is_in_the_result_is_owned_up_to(providers):
    # With no full match the top rating is lost, but the rating depends on the undecided item.
    providers.reply = lambda r: (
        "Unsure." if r.ids == [PICO_ITEMS[2]] else verdicts(r.ids == [PICO_ITEMS[0]], r.ids)
    )
    try_by_jury(("A [1].", [{"title": "A trial"}]), jury=JURY[:1], task={"grading": "item"})
    said = "1 of 1 answers have no rating but count in the top rating"
    assert said in command("report", "logs").stdout
    page = Path("report.html").read_text(encoding="utf-8")
    assert said in page
    assert "the top rating on 0.0% of its answers." in page
    assert re.search(r">Rated</thead>.*?>0 of 1<", page, re.S)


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
    expect(tab.locator(".limits")).to_contain_text(
        "short minus long is then {difference:+.1f} points".format(**gap)
    )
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
def test_published_scores_stand_apart_with_the_options_that_would_join_them(providers, visit):
    command("report", as_the_release(scored(providers, "+8")))
    tab = visit("report.html")
    tab.get_by_role("link", name="Published scores").click()
    expect(tab.get_by_text("leave out --model-role grader")).to_be_in_viewport()
    tab.get_by_text("22 models").click()
    rows = tab.get_by_role("region", name="Published scores").locator("tbody tr:visible")
    expect(rows).to_have_count(22)
    expect(rows.first.locator("th, td")).to_have_text(["o3", "82.2", "80.5 to 83.8"])
    expect(tab.get_by_alt_text("among the published")).to_have_count(0)


@needs_browser
def test_a_model_that_followed_the_protocol_is_among_the_published_ones(providers, visit):
    command("report", by_the_protocol(providers), "--svg", "figures")
    figure = Path("figures/1-published.svg").read_text(encoding="utf-8")
    assert all(words in figure for words in (">o3<", "tested<", "our instructions to the judge"))
    tab = visit("report.html")
    rows = tab.get_by_role("region", name="Published scores").locator("tbody tr")
    expect(rows).to_have_count(23)
    expect(rows.filter(has_text="our instructions").locator("td").first).to_have_text("80.0")
    expect(tab.get_by_alt_text("among the published")).to_be_visible()


@needs_browser
def test_the_cards_block_can_be_copied(providers, visit):
    log = try_by_jury(("It helps [1].", [{"title": "A trial"}])).location
    command("report", log)
    block = block_of(log)
    tab = visit("report.html", permissions=["clipboard-read", "clipboard-write"])
    tab.get_by_text("as the benchmark's card asks").click()
    tab.get_by_role("button", name="Copy").click()
    expect(tab.get_by_role("button", name="Copied")).to_be_visible()
    assert tab.evaluate("navigator.clipboard.readText()") == block


@needs_browser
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
    command("report", "logs")
    tab = visit("report.html")
    assert not re.search(r"\b(nan|None\b(?! [a-z]))", tab.inner_text("main"))
    links = tab.locator(".questions tbody a").all()
    assert len(links) == 4
    for link in links:
        link.click()
        expect(tab.locator("dialog[open] .result").first).to_be_visible()
        tab.keyboard.press("Escape")


def test_a_limit_gives_the_remedy_without_the_logs_path(providers):
    page = page_of(providers, ours=["1", "?"])
    assert "<code>clinical-evals regrade LOG</code>" in page
    assert ".eval" not in page


def test_a_rubric_of_ones_own_has_no_published_scores(providers):
    assert "published scores" not in page_of(providers, ours=["1"])
