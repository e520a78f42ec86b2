"""The table of questions by systems."""

import pytest
from playwright.sync_api import expect

from tests.needs import needs_browser

pytestmark = needs_browser


def shown(tab, section="s1"):
    return tab.locator(f"#{section}-questions tbody tr:visible th b")


def test_scores_are_rounded_once_and_faults_are_marked(report, visit):
    tab = visit(report)
    expect(tab.locator("#s1q1 td")).to_have_text(["53.8", "100", "46.2"])
    expect(tab.locator("#s1q2 td")).to_have_text(["100", "50.0P", "20.0"])
    expect(tab.locator("#s1q4 td")).to_have_text(["100", "?", "0.0"])
    expect(tab.locator("#s1q5 td")).to_have_text(["100", "U", "0.0"])
    expect(tab.locator("#s2qP2 td")).to_have_text(["5?"])


def test_ids_are_in_natural_order(report, visit):
    expect(shown(visit(report), "s2")).to_have_text(["P1", "P2", "P3", "P10"])


def test_filters_and_the_search_combine(report, visit):
    tab = visit(report)
    form = tab.locator("#s1-questions form")
    for label, questions in {
        "With a penalty": ["2"],
        "With a wrong claim": ["3"],
        "Ungraded or unanswered": ["4", "5"],
    }.items():
        form.locator("[name=show]").select_option(label=label)
        expect(shown(tab)).to_have_text(questions)
    expect(form).not_to_contain_text("With a bad citation")  # which was not looked for
    form.get_by_label("Topic").select_option(label="Care")
    expect(shown(tab)).to_have_text(["5"])
    expect(tab.locator("#s1-questions output")).to_have_text("1 of 5 questions")
    form.locator("[name=system]").select_option(label="alpha")
    expect(shown(tab)).to_have_text([])

    tab.locator("#s1-questions").get_by_role("link", name="Show all").click()
    expect(shown(tab)).to_have_count(5)
    form.get_by_label("Search").fill("3? QUÉSTION")
    expect(shown(tab)).to_have_text(["3"])
    tab.reload()
    expect(shown(tab)).to_have_text(["3"])


def test_sorting_puts_what_has_no_score_last(report, visit):
    tab = visit(report)
    beta = tab.locator("#s1-questions thead").get_by_role("button", name="beta")
    beta.click()
    expect(shown(tab)).to_have_text(["3", "2", "1", "4", "5"])
    beta.click()
    expect(shown(tab)).to_have_text(["1", "2", "3", "4", "5"])
    expect(tab.locator("[aria-sort=descending]")).to_have_text("beta")
    tab.locator("#s1-questions [name=sort]").select_option(label="Lowest mean first")
    expect(shown(tab)).to_have_text(["3", "4", "5", "2", "1"])
    tab.locator("#s1-questions [name=sort]").select_option(label="Systems differ most")
    expect(shown(tab)).to_have_text(["3", "4", "5", "2", "1"])


def test_counts_lead_to_their_questions(report, visit):
    tab = visit(report)
    for section, table, text, questions in [
        ("s1", "Ranking", "3 of 5", ["1", "2", "3"]),
        ("s1", "Ranking", "1 unanswered", ["5"]),
        ("s1", "Ranking", "1 ungraded", ["4"]),
        ("s1", "By topic", "1 of 2", ["1", "4"]),
        ("s1", "Factual errors", "1", ["3"]),
        ("s2", "Causes", "1", ["P3"]),
        ("s2", "Support", "1 ungraded", ["P2"]),
        ("s2", "Support", "2 of 3", ["P1", "P10"]),
    ]:
        region = tab.locator(f"#{section}").get_by_role("region", name=table)
        region.get_by_role("link", name=text, exact=True).click()
        expect(shown(tab, section)).to_have_text(questions)
        expect(tab.locator(f"#{section}-questions h3")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("enzymes", ["Q1", "Q3"]),
        ("therapies", ["Q2"]),
        ("CA19-9", ["Q2"]),
        ("followup", ["Q13"]),
        ("q13", ["Q13"]),
        ("#13", ["Q13"]),
        ("safe 4 stage", ["Q3"]),
        ('"enzyme safe"', ["Q3"]),
        ("“safe enzyme”", []),
        ('"pancreatic enz', ["Q1"]),
        ("(.*", ["Q1", "Q2", "Q3", "Q13"]),
    ],
)
def test_the_search_finds_words_as_people_type_them(trials_report, visit, query, found):
    tab = visit(trials_report)
    tab.get_by_label("Search").fill(query)
    expect(shown(tab)).to_have_text(found)


def test_a_numbered_question_is_found_with_a_q(report, visit):
    expect(shown(visit(f"{report}#s1-questions?words=Q3"))).to_have_text(["3"])


def test_the_filtered_questions_can_be_copied_to_ask_again(report, visit):
    tab = visit(report, permissions=["clipboard-read", "clipboard-write"])
    expect(tab.locator("#s1 .rerun")).to_be_hidden()
    tab.locator("#s1 [name=show]").select_option("incomplete")
    tab.locator("#s1 .rerun summary").click()
    tab.get_by_role("button", name="Copy").click()
    expect(tab.get_by_role("button", name="Copied")).to_be_visible()
    assert tab.evaluate("navigator.clipboard.readText()") == "--sample-id 4,5"


@pytest.mark.parametrize(
    ("fixture", "section"), [("report", "s1"), ("report", "s2"), ("trials_report", "s1")]
)
@pytest.mark.slow
def test_no_link_to_the_table_finds_nothing_or_is_ignored(request, visit, fixture, section):
    tab = visit(request.getfixturevalue(fixture))
    links = tab.locator(f"a[href^='#{section}-questions?']")
    addresses = dict.fromkeys(links.evaluate_all("links => links.map(link => link.hash)"))
    assert len(addresses) > 15
    for address in addresses:
        ignored = tab.evaluate(
            """async address => {
                location.hash = address;
                await new Promise(done => addEventListener("hashchange", done, {once: true}));
                const [id, query] = address.split("?");
                const fields = document.querySelector(`${id} form`).elements;
                return [...new URLSearchParams(query)].filter(([k, v]) => fields[k].value !== v);
            }""",
            address,
        )
        assert ignored == []
        assert shown(tab, section).count(), address
