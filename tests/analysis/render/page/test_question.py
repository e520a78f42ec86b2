"""One question, with two answers side by side."""

import pytest
from playwright.sync_api import expect

from stand_ins.providers import verdicts
from stand_ins.public_data import ROOT
from tests.analysis.render.page.conftest import HONEST, INVENTOR, attributes
from tests.analysis.render.page.reading import unpacked
from tests.analysis.small_runs import paper
from tests.needs import needs_browser
from tests.running import JURY, command, grade

pytestmark = needs_browser


def open_inventor(visit, report, question):
    """The tab, and the first side of each of its pairs."""
    tab = visit(report, 2, f"q{question}?a={INVENTOR}")
    expect(tab.locator(".picker b")).to_have_text([INVENTOR, HONEST])
    return tab, tab.locator("article .pair > :first-child")


def test_each_item_is_shown_once_with_the_differing_first(report, visit):
    dialog = visit(report, place="q1").get_by_role("dialog")
    expect(dialog.locator(".result")).to_have_text(
        ["53.8 35 of 65 points", "100.0 65 of 65 points"]
    )
    expect(dialog.locator(".item h4")).to_contain_text(["Names the test.", "Names the stage."])
    assert attributes(dialog.locator(".item .verdict"), "class") == [
        f"verdict {tone}" for tone in ("bad", "good", "good", "good")
    ]
    expect(dialog.locator(".item").first).to_contain_text("Reason 2.")


def test_every_finding_and_claim_is_marked_and_opens_to_its_sources_words(report, visit):
    tab, own = open_inventor(visit, report, 1)
    expect(own.locator(".said")).to_have_text(
        ["It matches the trial [1].", "It denies the result [1].", "It invents safety."]
    )
    assert attributes(own.locator(".sign"), "class") == [
        "sign full",
        "sign contradicted",
        "sign none",
    ]
    assert attributes(own.locator(".fault"), "data-kind") == ["statements"]
    expect(own.locator(".unconfirmed")).to_be_visible()
    expect(tab.locator(".confirmed")).to_have_count(1)

    own.locator(".said.none").click()
    card = own.locator(".answer .statement")
    expect(card.locator("mark")).to_have_text(paper(1)["abstract"])
    link = card.get_by_role("link", name=paper(1)["title"])
    expect(link).to_have_attribute("href", "https://pubmed.ncbi.nlm.nih.gov/1/")
    own.locator(".sign.none").press("Enter")
    expect(card).to_have_count(0)


def test_a_statement_says_if_it_rests_on_a_bad_or_unread_source(report, visit):
    _, own = open_inventor(visit, report, 2)
    expect(own.locator(".sign")).to_contain_text(["invented", "retracted", "unread", "invented"])
    assert attributes(own.locator(".fault"), "data-kind") == ["citations", "retracted"]
    tones = attributes(own.locator(".source"), "class")
    assert [tone.split()[-1] for tone in tones] == ["bad", "bad", "open", "good"]


def test_an_unfaithful_answer_whose_statements_are_borne_out_gets_no_tick(report, visit):
    tab, own = open_inventor(visit, report, 3)
    expect(own.locator(".result [class*=heat]")).to_have_text("1")
    expect(own.locator(".disagreement")).to_be_visible()
    expect(tab.locator(".confirmed")).to_have_count(0)
    expect(own.locator(".reason")).to_contain_text("Reason faithful_to_sources.")
    expect(tab.locator(".outcomes .ungraded")).to_have_count(1)


def test_an_unanswered_question_has_the_missed_study_and_what_was_retrieved(report, visit):
    _, own = open_inventor(visit, report, 4)
    expect(own.locator(".study a")).to_have_text(paper(1)["title"])
    expect(own.locator(".study")).to_contain_text(HONEST)
    expect(own.locator(".retrieved li:visible")).to_have_text("Knitting circles PMID 3")


@pytest.mark.parametrize("width", [1280, 360])
def test_the_card_of_a_row_of_seven_columns_fits_the_screen(report, visit, width):
    tab = visit(report, 2, f"q2?a={HONEST}", width)
    side, sign = tab.locator(".answer").first, tab.locator("td .sign.none")
    expect(sign).to_be_visible()
    right = side.bounding_box()["x"] + side.bounding_box()["width"]
    assert sign.bounding_box()["x"] + sign.bounding_box()["width"] <= right
    sign.click()
    card = side.locator(".statement")
    expect(card).to_be_in_viewport(ratio=0.99)
    assert card.bounding_box()["x"] + card.bounding_box()["width"] <= right


@pytest.mark.parametrize("log", ["format-1/pancanbench-with-sources", "format-3/precision"])
def test_a_check_by_the_older_rule_is_shown_as_that_and_confirms_nothing(log):
    command("report", ROOT / f"tests/fixtures/{log}.eval")
    page = unpacked().partition("<body>")[2]
    assert all(f"{kind}" in page for kind in ("older-rule", 'kind="old_rule"', "verdict statement"))
    assert "confirmation confirmed" not in page
    assert "is-confirmed" not in page


def test_a_partly_graded_answer_has_its_range_and_its_undecided_claim(providers, visit):
    def reply(request):
        if not request.ids:
            return '{"claims": ["Sugar feeds it.", "Nobody knows this."]}'
        if request.block("answer") is None:
            return verdicts({"1": False}) if "Sugar" in request.text else "Unsure."
        return verdicts(True, request.ids) if request.ids == ["1"] else "Unsure."

    providers.reply = reply
    roles = {"grader": "openai/grader", "fact_checkers": JURY[:1]}
    command("report", grade([8, 2, -5], task={"fact_check": True}, model_roles=roles).location)
    tab = visit()
    # At worst 8 - 5 of 10 points, and at best 8 + 2.
    tab.locator(".questions td", has_text="30.0 to 100.0").click()
    expect(tab.locator(".result")).to_contain_text("30.0 to 100.0")
    expect(tab.locator(".fault.bad")).to_contain_text("Sugar feeds it.")
    expect(tab.locator(".fault.open")).to_contain_text("Nobody knows this.")
