"""Which two answers a question opens with, and what is kept on the way there and back."""

import itertools
from collections import defaultdict

import pytest
from playwright.sync_api import expect

from stand_ins.providers import by_answer, verdicts
from tests.needs import needs_browser
from tests.running import command, grade

pytestmark = needs_browser


def expect_pair(tab, question, pair):
    expect(tab.locator("dialog[open] h2")).to_have_text(f"Question {question}?")
    expect(tab.locator(".picker b")).to_have_text(pair)


def press_next(tab):
    tab.get_by_role("button", name="Next").click()


def test_a_sort_by_a_system_opens_that_system(report, visit):
    tab = visit(f"{report}#s1-questions?sort=2")
    tab.locator("#s1 tbody th a").first.press("Enter")
    expect_pair(tab, 3, ["gamma", "alpha"])
    press_next(tab)
    expect_pair(tab, 4, ["gamma", "alpha"])


def test_a_sort_by_difference_opens_each_questions_best_and_worst(report, visit):
    tab = visit(f"{report}#s1-questions?sort=-spread")
    tab.locator("#s1q2 a").click()
    expect_pair(tab, 2, ["alpha", "gamma"])
    press_next(tab)
    expect_pair(tab, 1, ["beta", "gamma"])


@pytest.mark.parametrize("view", ["", "sort=-spread", "show=incomplete"])
def test_next_keeps_the_pair_that_the_reader_chose(report, visit, view):
    tab = visit(f"{report}#s1q4?{view}")
    tab.get_by_label("Second system").select_option(label="beta")
    tab.get_by_label("First system", exact=True).select_option(label="gamma")
    expect_pair(tab, 4, ["gamma", "beta"])
    press_next(tab)
    expect_pair(tab, 5, ["gamma", "beta"])


@pytest.mark.parametrize("leave", ["back", "reload and back", "reload and close"])
@pytest.mark.slow
def test_leaving_a_question_keeps_the_place_the_search_and_the_sort(providers, visit, leave):
    providers.reply = by_answer
    command(
        "report", grade(*[[10]] * 30, answers=["1"] * 30, task={"grading": "question"}).location
    )
    tab = visit("report.html")
    tab.get_by_label("Search").fill("question")
    tab.locator("[name=sort]").select_option("-0")
    link = tab.locator("#s1q29 a")
    link.click()
    expect(tab.locator("dialog h2")).to_have_text("Question 29?")
    if "reload" in leave:
        tab.reload()
        expect(tab.locator("dialog h2")).to_have_text("Question 29?")
    tab.go_back() if "back" in leave else tab.keyboard.press("Escape")
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()
    expect(tab.get_by_label("Search")).to_have_value("question")
    expect(tab.locator("[name=sort]")).to_have_value("-0")


def test_the_questions_that_vary_open_with_their_best_and_worst_epoch(providers, visit):
    turns = defaultdict(itertools.count)

    def fail_question_2_once(request):
        question = request.block("question")
        return verdicts((question, next(turns[question])) != ("Question 2?", 2), request.ids)

    providers.reply = fail_question_2_once
    command("report", grade([10], [10], epochs=3).location)
    tab = visit("report.html")
    epochs = tab.get_by_role("region", name="Epochs")
    expect(epochs.locator("td")).to_have_text(["50.0", "1 of 2"])
    epochs.get_by_role("link").click()
    tab.locator(".questions tbody a:visible").click()
    expect(tab.locator("dialog h2")).to_have_text("Question 2?")
    expect(tab.locator(".result [class*=heat]")).to_have_text(["100.0", "0.0"])
