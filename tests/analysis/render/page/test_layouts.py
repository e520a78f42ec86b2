"""The page on a phone, in the dark, on paper, and without its script."""

import pytest
from playwright.sync_api import expect

from tests.analysis.render.page.conftest import HONEST, INVENTOR
from tests.needs import needs_browser

pytestmark = needs_browser

A4_PIXELS = 703  # 210 mm, less the margins
FIGURE_PIXELS, LABEL_PIXELS = 355, 12  # 3.7 inches and 9 points

LOWEST_CONTRAST = """() => {
    const channels = colour => colour.match(/[\\d.]+/g).map(Number);
    const linear = c => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
    const light = ([r, g, b]) => .2126 * linear(r) + .7152 * linear(g) + .0722 * linear(b) + .05;
    const behind = element => {
        const colour = channels(getComputedStyle(element).backgroundColor);
        return colour[3] === 0 ? behind(element.parentElement) : colour;
    };
    const hasText = e => [...e.childNodes].some(node => node.nodeType === 3 && node.data.trim());
    const texts = [...document.querySelectorAll("body :not(:disabled, script)")].filter(hasText);
    return Math.min(...texts.map(element => {
        const ratio = light(channels(getComputedStyle(element).color)) / light(behind(element));
        return Math.max(ratio, 1 / ratio);
    }));
}"""


@pytest.mark.parametrize(("scheme", "paper"), [("light", "255, 255, 255"), ("dark", "20, 24, 28")])
@pytest.mark.slow
def test_all_text_has_the_contrast_that_wcag_asks(report, visit, scheme, paper):
    tab = visit(report, color_scheme=scheme)
    expect(tab.locator("body")).to_have_css("background-color", f"rgb({paper})")
    for anchor, title in {"s1q2": "Question 2?", "s2qP1": "Does drug P1 help?"}.items():
        tab.goto(f"{report}#{anchor}")
        expect(tab.locator("dialog h2")).to_have_text(title)
        assert tab.evaluate(LOWEST_CONTRAST) >= 4.5


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.slow
def test_statements_have_that_contrast_too(trials_report, visit, scheme):
    tab = visit(f"{trials_report}#s1qQ1", color_scheme=scheme)
    tab.locator(".sign.contradicted").click()
    assert tab.evaluate(LOWEST_CONTRAST) >= 4.5


def test_a_phone_fits_the_page_and_can_read_the_figures(report, visit):
    tab = visit(report, width=360)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    edges = "cells => cells.map(cell => cell.getBoundingClientRect().right)"
    assert max(tab.locator("th, td").evaluate_all(edges)) <= 360
    narrowest = min(tab.evaluate("[...document.images].map(image => image.width)"))
    assert LABEL_PIXELS * narrowest / FIGURE_PIXELS >= 11
    tab.locator("#s1q2 td").last.click()
    expect(tab.locator(".result")).to_have_count(2)
    assert tab.evaluate("document.querySelector('dialog').scrollWidth") <= 360


def test_on_a4_no_table_loses_a_column_or_a_row(report, visit):
    tab = visit(report, width=A4_PIXELS, color_scheme="dark")
    tab.emulate_media(media="print")
    edges = "cells => cells.map(cell => cell.getBoundingClientRect().right)"
    assert max(tab.locator("th, td").evaluate_all(edges)) <= A4_PIXELS + 1
    cut = "boxes => boxes.filter(box => getComputedStyle(box).overflow !== 'visible').length"
    assert tab.locator(".scroll").count() > 0
    assert tab.locator(".scroll").evaluate_all(cut) == 0
    # Chromium leaves a button's box blank in a heading that it repeats on each page.
    expect(tab.locator("thead button").last).to_have_css("display", "contents")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_an_open_question_is_printed_alone(report, visit):
    tab = visit(f"{report}#s1q1")
    expect(tab.locator("dialog")).to_be_visible()
    tab.emulate_media(media="print")
    expect(tab.locator("main")).to_be_hidden()
    expect(tab.locator("dialog")).to_have_css("overflow", "visible")


def test_a_print_says_what_it_is_and_how_it_was_filtered(report, visit):
    tab = visit(f"{report}#s1-questions?show=penalty&words=question")
    tab.emulate_media(media="print")
    stamp = "rubric_file.json (custom rubric; not a benchmark result)"
    printed = tab.locator("#s1 tfoot").inner_text()
    for words in ("1 of 5 questions", "With a penalty", "“question”", stamp, "not clinical advice"):
        assert words in printed
    tab.goto(f"{report}#s1q2")
    expect(tab.locator("dialog")).to_contain_text(f"{stamp}. Judged by AI; not clinical advice.")


def test_a_phone_shows_whole_questions_and_whole_names(trials_report, visit):
    tab = visit(f"{trials_report}#s1qQ1", width=320)
    expect(tab.locator(".picker b")).to_have_text([INVENTOR, HONEST])
    tab.locator(".sign").last.click()
    is_cut = "e => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1"
    boxes = tab.locator(".picker, .questions th a, dialog article").all()
    assert len(boxes) == 7
    assert not any(box.evaluate(is_cut) for box in boxes)


def test_summaries_and_figures_read_without_the_script(report, visit):
    tab = visit(report, java_script_enabled=False)
    text = tab.inner_text("body")
    assert "need the script" in text
    assert "alpha ranks first of 3" in text
    assert "Promises a cure." in text
    assert "53.8" in tab.inner_text("#s1q1")
    assert tab.locator("form:visible").count() == 0
    assert tab.locator("#s1 figure img:visible").count() >= 5
    assert "need the script" not in visit(report).inner_text("body")
