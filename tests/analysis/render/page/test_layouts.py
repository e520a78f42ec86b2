"""The page on a phone, in the dark, on paper, and without its script."""

import pytest
from playwright.sync_api import expect

from tests.analysis.render.page.conftest import address, section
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
RIGHT_EDGES = "cells => cells.map(cell => cell.getBoundingClientRect().right)"


@pytest.mark.parametrize(("scheme", "paper"), [("light", "255, 255, 255"), ("dark", "20, 24, 28")])
def test_all_text_has_the_contrast_that_wcag_asks(report, visit, scheme, paper):
    tab = visit(report, 2, "q1", color_scheme=scheme)
    expect(tab.locator("body")).to_have_css("background-color", f"rgb({paper})")
    tab.locator(".sign.contradicted").click()
    assert tab.evaluate(LOWEST_CONTRAST) >= 4.5


def test_a_phone_fits_the_page_and_can_read_the_figures_and_names(report, visit):
    tab = visit(report, width=360)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert max(tab.locator("th, td").evaluate_all(RIGHT_EDGES)) <= 360
    narrowest = min(tab.evaluate("[...document.images].map(image => image.width)"))
    assert LABEL_PIXELS * narrowest / FIGURE_PIXELS >= 11
    tab.goto(address(report, 2, "q1"))
    tab.locator(".sign").last.click()
    is_cut = "all => all.map(e => e.scrollWidth > e.clientWidth + 1)"
    assert tab.locator(".picker, dialog article").evaluate_all(is_cut) == [False] * 3


def test_a_print_loses_no_column_or_fold_and_says_how_it_was_filtered(report, visit):
    tab = visit(report, 1, "-questions?show=penalties&words=fall", A4_PIXELS, color_scheme="dark")
    tab.emulate_media(media="print")
    assert max(tab.locator("th, td").evaluate_all(RIGHT_EDGES)) <= A4_PIXELS + 1
    overflows = "boxes => boxes.map(box => getComputedStyle(box).overflow)"
    assert {*tab.locator(".scroll").evaluate_all(overflows)} == {"visible"}
    assert section(tab).locator(".methods").evaluate("text => text.checkVisibility()")
    # Chromium leaves a button's box blank in a heading that it repeats on each page.
    expect(tab.locator("thead button").last).to_have_css("display", "contents")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    printed = section(tab).locator("tfoot").inner_text()
    assert all(words in printed for words in ("1 of 5", "Penalties", "“fall”", "ward-9.csv"))

    tab.goto(address(report, 1, "q2"))
    expect(tab.locator("dialog")).to_contain_text("ward-9.csv")
    expect(tab.locator("main")).to_be_hidden()
    expect(tab.locator("dialog")).to_have_css("overflow", "visible")


def test_summaries_and_figures_read_without_the_script(report, visit):
    tab = visit(report, java_script_enabled=False)
    expect(tab.locator(".without-script")).to_be_visible()
    assert all(words in tab.inner_text("main") for words in ("90.8", "Promises a cure.", "enzymes"))
    assert tab.locator("form:visible").count() == 0
    assert section(tab).locator("figure img:visible").count() == 3
