"""The table of questions by systems, and the way from it to a question and back."""

import itertools
from collections import defaultdict

from playwright.sync_api import expect

from stand_ins.providers import verdicts
from tests.analysis.render.page.conftest import attributes, section, shown
from tests.needs import needs_browser
from tests.running import command, grade

pytestmark = needs_browser


def expect_pair(tab, question, pair):
    expect(tab.locator("dialog[open] .about")).to_contain_text(f"Question {question} ")
    expect(tab.locator(".picker b")).to_have_text(pair)


def press_next(tab):
    tab.get_by_role("button", name="Next").click()


def test_cells_have_their_scores_and_badges_and_ids_are_in_natural_order(report, visit):
    tab = visit(report)
    expect(shown(tab)).to_have_text(["1", "2", "3", "4", "13"])
    expect(section(tab).locator(".questions tbody td")).to_have_text(
        [
            "54",
            "100",
            "46!",
            "100",
            "50!",
            "20",
            "100",
            "0!",
            "0",
            "100",
            "?",
            "0",
            "100",
            "0?",
            "0",
        ]
    )
    expect(section(tab, 2).locator(".questions tbody td")).to_have_text(
        ["5✓", "5!∅", "5∅", "2!∅", "2?", "1", "5✓", "?"]
    )


def test_each_kind_of_fault_has_its_own_filter_and_filters_combine(report, visit):
    tab = visit(report)
    form = section(tab, 2).locator("form")
    expected = {
        "serious": ["1", "2"],
        "citations": ["2"],
        "statements": ["1"],
        "retracted": ["2"],
        "unsupported": ["1", "2"],
        "unconfirmed": ["1", "2"],
        "incomplete": ["3", "4"],
    }
    assert attributes(form.locator("[name=show] option"), "value") == ["", *expected]
    for mark, questions in expected.items():
        form.locator("[name=show]").select_option(mark)
        expect(shown(tab, 2)).to_have_text(questions)

    form = section(tab).locator("form")
    form.locator("[name=show]").select_option("serious")
    form.get_by_label("Topic").select_option("Care")
    tab.reload()
    expect(shown(tab)).to_have_text(["2", "3"])
    form.locator("[name=system]").select_option("gamma")
    expect(shown(tab)).to_have_text([])
    section(tab).get_by_role("link", name="Show all").click()
    expect(shown(tab)).to_have_count(5)


def test_the_search_finds_words_as_people_type_them(report, visit):
    tab = visit(report)
    for query, found in {
        "ENZYMÉS": ["1", "3"],
        "therapies": ["2"],
        "CA19-9": ["2"],
        "followup": ["4"],
        "tumour": ["3"],
        "anaem": ["4"],
        "anemia": ["4"],
        "diarrhoea": ["13"],
        "q13": ["13"],
        "safe enzyme": ["3"],
        "“safe enzyme”": [],
        '"pancreatic enz': ["1"],
        "(.*": ["1", "2", "3", "4", "13"],
    }.items():
        section(tab).locator("[name=words]").fill(query)
        assert shown(tab).all_text_contents() == found, query


def test_a_sort_puts_what_has_no_score_last_and_chooses_the_answers_that_open(report, visit):
    tab = visit(report)
    beta = section(tab).locator("thead").get_by_role("button", name="beta")
    beta.click()
    expect(shown(tab)).to_have_text(["3", "13", "2", "1", "4"])
    beta.click()
    expect(shown(tab)).to_have_text(["1", "2", "3", "13", "4"])
    shown(tab).first.click()
    expect_pair(tab, 1, ["beta", "alpha"])
    tab.go_back()
    section(tab).locator("[name=sort]").select_option("-spread")
    expect(shown(tab)).to_have_text(["3", "4", "13", "2", "1"])
    shown(tab).nth(3).click()
    expect_pair(tab, 2, ["alpha", "gamma"])
    press_next(tab)
    expect_pair(tab, 1, ["beta", "gamma"])


def test_the_chosen_pair_and_the_tables_view_outlast_next_a_reload_and_closing(report, visit):
    tab = visit(
        report, place="q4?show=incomplete", permissions=["clipboard-read", "clipboard-write"]
    )
    expect(tab.get_by_role("button", name="Previous")).to_be_disabled()
    tab.get_by_label("Second system").select_option("beta")
    tab.get_by_label("First system", exact=True).select_option("gamma")
    expect_pair(tab, 4, ["gamma", "beta"])
    press_next(tab)
    expect_pair(tab, 13, ["gamma", "beta"])
    tab.reload()
    expect_pair(tab, 13, ["gamma", "beta"])
    tab.keyboard.press("Escape")
    expect(shown(tab)).to_have_text(["4", "13"])
    expect(section(tab).locator(".questions tbody a").last).to_be_focused()

    section(tab).locator(".rerun summary").click()
    tab.get_by_role("button", name="Copy").click()
    expect(tab.get_by_role("button", name="Copied")).to_be_visible()
    assert tab.evaluate("navigator.clipboard.readText()") == "--sample-id 4,13"


def test_epochs_are_averaged_in_the_table_and_open_as_the_best_and_worst(providers, visit):
    turns = defaultdict(itertools.count)

    def fail_question_2_once(request):
        question = request.block("question")
        return verdicts((question, next(turns[question])) != ("Question 2?", 2), request.ids)

    providers.reply = fail_question_2_once
    command("report", grade([10], [10], epochs=3).location)
    tab = visit(place="-questions?show=varies")
    expect(tab.locator(".questions td:visible")).to_have_text("67")
    expect(tab.locator('[aria-label*="asked again"] td')).to_have_text(["50.0", "1"])
    shown(tab).click()
    expect(tab.locator(".result [class*=heat]")).to_have_text(["100.0", "0.0"])
