"""What in an answer is borne out, and the study that it missed."""

import re

import pytest
from playwright.sync_api import expect

from stand_ins.providers import agreeable, findings
from stand_ins.public_data import ROOT
from tests.analysis.render.page.conftest import HONEST, INVENTOR, TRIAL
from tests.analysis.render.page.reading import unpacked
from tests.analysis.small_runs import rated
from tests.needs import needs_browser
from tests.running import command, grade, write_lines

pytestmark = needs_browser


def cells(tab, table):
    return tab.get_by_role("region", name=table, exact=True).locator("td")


def test_the_finding_says_that_checking_the_statements_reverses_the_lead(trials_report, visit):
    tab = visit(trials_report)
    expect(tab.locator(".finding")).to_contain_text(f"{INVENTOR} ranks first of 2")
    expect(tab.locator(".confirmed-finding")).to_contain_text("own words on 25.0% of its answers")
    expect(tab.locator(".confirmed-finding")).to_contain_text(f"reversed: {HONEST} leads")
    expect(tab.locator('[data-label="Top rating (%)"]')).to_have_text(["75.0", "50.0"])
    expect(tab.locator('[data-label^="Confirmed top"] b')).to_have_text(["25.0", "50.0"])
    expect(tab.locator(".opening a").first).to_have_text("1 answer with a contradicted statement")
    expect(tab.locator("#s1qQ2 td")).to_have_text(["5C", "5✓"])


def test_each_statement_is_marked_in_the_answer_by_a_sign_and_a_line(trials_report, visit):
    tab = visit(f"{trials_report}#s1qQ1")
    expect(tab.locator(".sign")).to_have_text(["✓", "✕ Contradicted", "✓", "≈ Partly borne out"])
    expect(tab.locator(".answer").first.locator(".said")).to_have_text(
        ["It was a trial of 900 adults [1].", "The hazard ratio was 0.31 [1]."]
    )
    for kind, line in {"full": "solid", "partial": "dashed", "contradicted": "wavy"}.items():
        expect(tab.locator(f".said.{kind}").first).to_have_css("text-decoration-style", line)


def test_a_statement_opens_to_the_sources_own_words_in_their_passage(trials_report, visit):
    tab = visit(f"{trials_report}#s1qQ1")
    card = tab.locator(".answer .statement")
    tab.locator(".said.contradicted").click()
    expect(card.locator("mark")).to_have_text("The hazard ratio was 0.62, a change of -4%.")
    expect(card.locator("blockquote")).to_contain_text(TRIAL["abstract"])
    expect(card).to_contain_text("It is contradicted.")
    tab.locator(".sign.contradicted").press("Enter")
    expect(card).to_have_count(0)
    tab.locator(".sign.partial").press("Enter")
    expect(tab.locator(".answer tr").last.locator("mark")).to_be_visible()


def test_contradicted_statements_come_first(trials_report, visit):
    tab = visit(f"{trials_report}#s1qQ1")
    first = tab.locator(".part:visible").first
    expect(first).to_contain_text(re.compile(r"Contradicted statements.*0\.31.*0\.62", re.S))
    expect(tab.locator(".statement .label").first).to_have_text("✕ Contradicted")
    expect(tab.locator(".confirmation")).to_contain_text(["a source contradicts it", "Confirmed"])


def test_not_confirmed_is_no_accusation(trials_report, visit):
    tab = visit(f"{trials_report}#s1qQ2")
    expect(tab.locator(".confirmation").first).to_contain_text("no cited statement answers")
    expect(tab.locator(".confirmation").first).to_contain_text("is no accusation")


def test_statements_are_marked_for_pancanbench_too_and_stay_text(providers, visit):
    tag = "<img src=x onerror=window.ran=1>"
    words = f"Rest shortened the illness {tag} by two days."
    providers.reply = lambda r: findings(r, "partial", words) if r.statements else agreeable(r)
    library = write_lines("library.jsonl", [{"pmid": "7", "title": tag, "abstract": words}])
    answer = (f"Rest {tag} helps by a week [1].", [{"pmid": "7"}])
    log = grade([10], answers=[answer], task={"citation_check": True, "library": library})
    command("report", log.location)
    tab = visit("report.html")
    expect(cells(tab, "Statements")).to_have_text(["0 of 1", "0", "0", "0", "1", "0"])
    tab.locator("#s1q1 td").click()
    tab.locator(".said").click()
    expect(tab.locator(".answer mark")).to_have_text(words)
    expect(tab.locator(".confirmation")).to_contain_text("not fully borne out")
    assert tab.locator("dialog img").count() == 0


@pytest.mark.parametrize("log", ["format-1/pancanbench-with-sources", "format-2/precision"])
def test_an_old_log_shows_its_verdict_on_each_source(log):
    command("report", ROOT / f"tests/fixtures/{log}.eval")
    assert re.search(r"<b>Support: yes\.</b>\s*<p>Reason 1\.", unpacked())
    assert "onfirmed" not in unpacked().partition("<body>")[2]


def test_a_loss_is_placed_and_leads_to_the_study_and_who_found_it(trials_report, visit):
    tab = visit(trials_report)
    expect(cells(tab, "Known studies")).to_have_text([*"0000", *"0100"])
    cells(tab, "Known studies").get_by_role("link").click()
    tab.locator(".questions tbody a:visible").click()
    expect(tab.locator(".study")).to_have_text(
        f"Retrieved, not cited {TRIAL['title']} PMID 7 Found by {INVENTOR}."
    )


def test_losses_are_not_split_for_a_system_that_hides_what_it_retrieved(providers, visit):
    rated(providers, "+", "finder")
    rated(providers, "s", "silent")
    command("report", "logs")
    tab = visit("report.html")
    expect(tab.locator('[data-label="Never retrieved, or not cited"]')).to_have_text(["0", "1"])
    expect(tab.get_by_text("attaches only what it cites")).to_contain_text("silent")


def test_the_questions_without_a_known_study_are_measured(trials_report, visit):
    tab = visit(trials_report)
    expect(tab.get_by_text("study for 3 of 4 questions (75%)")).to_contain_text("does not mean")
    faithful = "100% 1 of 1 graded"
    expect(cells(tab, "No known study")).to_have_text([faithful, "1", faithful, "0"])


def test_each_judges_missing_votes_are_given(trials_report, visit):
    tab = visit(trials_report)
    # Five votes on each of three answers, and one on the answer without a source.
    expect(tab.locator('[data-label="Missing votes"]')).to_have_text(["openai/c: 5 of 16", "none"])
    expect(tab.locator(".limits")).to_contain_text("openai/c is missing 5 of 16 votes")


def test_unknown_usage_is_never_zero(trials_report, visit):
    tab = visit(trials_report)
    expect(cells(tab, "Cost and speed")).to_have_text(["9.0", "$0.040", "1.5", "not known"])
    expect(tab.get_by_text("The judging took")).to_be_visible()
