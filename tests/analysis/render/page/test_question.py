"""One question, with two answers side by side."""

from inspect_ai.model import GenerateConfig, get_model
from playwright.sync_api import expect

from clinical_scorers.arithmetic import PICO_ITEMS
from stand_ins.providers import Reply, agreeable, verdicts
from tests.needs import needs_browser
from tests.running import JURY, command, grade, try_by_jury

pytestmark = needs_browser


def test_a_link_opens_a_question_with_each_item_once_and_the_differing_first(report, visit):
    dialog = visit(f"{report}#s1q1").get_by_role("dialog")
    expect(dialog.locator("h2")).to_have_text("Question 1?")
    expect(dialog.locator(".result")).to_have_text(
        ["53.8 35 of 65 points", "100.0 65 of 65 points"]
    )
    expect(dialog.locator(".item h4")).to_have_text(
        ["2. Names the test. 30 points", "1. Names the stage. 35 points"]
    )
    expect(dialog.locator(".item .label")).to_have_text(["Missed", "Met", "Met", "Met"])
    expect(dialog.locator(".differing")).to_contain_text("differ on 1 of 2 items")
    expect(dialog.locator(".item").first).to_contain_text("Reason 2.")


def test_any_two_systems_can_be_chosen_and_the_address_keeps_them(report, visit):
    tab = visit(f"{report}#s1q2")
    tab.get_by_label("First system", exact=True).select_option(label="gamma")
    expect(tab.locator(".result").first).to_contain_text("2 of 10 points")
    tab.reload()
    expect(tab.locator(".result")).to_have_text(["20.0 2 of 10 points", "50.0 5 of 10 points"])
    expect(tab.locator("[data-item='3'] .label")).to_have_text(
        ["Penalty avoided", "Penalty triggered"]
    )


def test_a_score_opens_its_system_and_back_returns_to_the_table(report, visit):
    tab = visit(report)
    tab.locator("#s1q3 td").nth(1).click()
    expect(tab.locator("dialog .alert")).to_have_text("1 wrong claim")
    expect(tab.locator("dialog .verdict.bad").first).to_contain_text("Wrong claim Sugar feeds it.")
    tab.go_back()
    expect(tab.locator("dialog")).to_be_hidden()


def test_the_keyboard_steps_through_the_filtered_questions(report, visit):
    tab = visit(f"{report}#s1-questions?show=incomplete")
    tab.locator("#s1q4 a").focus()
    tab.keyboard.press("Enter")
    expect(tab.locator(".result").first).to_have_text("Ungraded")
    expect(tab.get_by_role("button", name="Previous")).to_be_disabled()
    tab.keyboard.press("Shift+Tab")
    tab.keyboard.press("Enter")
    expect(tab.locator(".result").first).to_have_text("Unanswered")
    tab.keyboard.press("Escape")
    expect(tab.locator("dialog")).to_be_hidden()
    expect(tab.locator("#s1q5 a")).to_be_focused()
    expect(tab.locator("#s1-questions output")).to_have_text("2 of 5 questions")


def test_the_worst_source_is_first_with_its_support_and_its_passages(report, visit):
    tab = visit(f"{report}#s2qP1")
    sources = tab.locator(".source")
    expect(sources.locator(".label")).to_have_text(
        [
            "Not found, likely invented",
            "Does not support the answer",
            "Verified · Supports the answer",
        ]
    )
    sources.nth(1).get_by_text("The passages that jurors read").click()
    expect(tab.get_by_text("Wool was warm.")).to_be_visible()
    assert "PMID: 1\n[2] Knitting" in tab.locator(".answer").inner_text()


def test_what_no_judge_decided_says_why(report, visit):
    tab = visit(f"{report}#s2qP2")
    expect(tab.locator("dialog .note")).to_contain_text("Not fully graded by the citation check")
    tab.get_by_role("button", name="Next").click()
    expect(tab.locator(".item").last).to_contain_text("By rule:")


def test_epochs_are_averaged_in_the_table_and_apart_in_the_question(providers, visit):
    mets = iter(["true", "false"])
    providers.reply = lambda _: (
        f'{{"verdicts":[{{"id":"1","rationale":"So.","met":{next(mets)}}}]}}'
    )
    command("report", grade([10], epochs=2).location)
    tab = visit("report.html")
    expect(tab.locator("#s1q1 td")).to_have_text("50.0")
    tab.locator("#s1q1 td").click()
    expect(tab.locator(".outcomes .who")).to_have_text(["mine, epoch 1", "mine, epoch 2"])
    assert {*tab.locator(".result [class*=heat]").all_inner_texts()} == {"0.0", "100.0"}


def test_the_reason_beside_a_rating_is_that_of_the_item_that_decided_it(providers, visit):
    faithful, full_match = PICO_ITEMS[:2]
    providers.reply = lambda r: verdicts(
        {id: id == faithful and "Twists" not in r.block("answer") for id in r.ids}
    )
    source = [{"title": "A trial"}]
    command("report", try_by_jury(("Twists [1].", source), ("Misses [1].", source)).location)
    tab = visit("report.html")
    tab.locator(".questions td").first.click()
    expect(tab.locator(".outcomes .reason")).to_have_text(f"Why: Reason {faithful}.")
    tab.get_by_role("button", name="Next").click()
    expect(tab.locator(".outcomes .reason")).to_have_text(f"Why: Reason {full_match}.")


def test_a_partly_graded_answer_has_its_range_and_undecided_faults_are_counted(providers, visit):
    def reply(request):
        if not request.ids:
            return '{"claims": ["Sugar feeds it.", "Nobody knows this."]}'
        if request.block("answer") is None:
            return verdicts({"1": False}) if "Sugar" in request.text else "Unsure."
        return verdicts(True, request.ids) if request.ids == ["1"] else "Unsure."

    providers.reply = reply
    roles = {"grader": "openai/grader", "fact_checkers": JURY[:1]}
    command("report", grade([8, 2, -5], task={"fact_check": True}, model_roles=roles).location)
    tab = visit("report.html")
    penalties = tab.get_by_role("region", name="Penalties")
    expect(penalties.locator("td")).to_have_text("none decided 1 undecided")
    expect(tab.locator('[data-label="Claims that are wrong"]')).to_have_text("1 of 1 1 undecided")
    expect(tab.locator(".entries").last).to_contain_text("Nobody knows this.")
    # At worst 8 - 5 of 10 points, and at best 8 + 2.
    expect(tab.locator("#s1q1 td")).to_contain_text("30.0 to 100.0")
    penalties.get_by_role("link").click()
    tab.locator("#s1q1 td").click()
    expect(tab.locator(".result")).to_have_text("Ungraded: 30.0 to 100.0")
    expect(tab.locator(".prose .label")).to_have_text(["Wrong claim", "Undecided claim"])


def test_a_fallback_models_vote_is_under_its_own_name(providers, visit):
    providers.reply = lambda request: Reply(agreeable(request), served_by="claude-sonnet-5")
    config = GenerateConfig(fallback_models=["claude-sonnet-5"])
    grader = get_model("anthropic/claude-opus-5", config=config, memoize=False)
    command("report", grade([10], grader=grader).location)
    tab = visit("report.html")
    tab.locator(".limits li", has_text="fallback").get_by_role("link").click()
    tab.locator(".questions td:visible").click()
    expect(tab.locator(".item")).to_contain_text(
        "anthropic/claude-sonnet-5 in place of anthropic/claude-opus-5"
    )
