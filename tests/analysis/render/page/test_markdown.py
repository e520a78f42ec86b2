"""An answer is formatted, and keeps every sign and word."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from clinical_analysis.render.page.markdown import Span, as_html


def text_of(shown):
    return html.unescape(re.sub(r"<[^>]*>", "", str(shown))).strip()


def span(start, end):
    return Span(start, end, Markup("<span>"), Markup("<wbr>"))


@pytest.mark.parametrize(
    "written",
    [
        ">= 80 years",
        ">=80 years",
        "> 2 cm is T2",
        ">ULN",
        "> ~5%",
        "T1b > 0.5 cm, <5 mg [1]",
        "HLA-B*15:02 and HLA-A*31:01",
        "CYP2D6*4/*4 or UGT1A1 *28/*28, but not DPYD*2A",
        "CYP2C19 *2, *3 and *17, p < 0.05*",
        "2*10*3 mg, 10**3 and 10**4",
        "weight*dose*days",
        "# of cycles",
        "~5 to ~10 mg, +/- 2",
    ],
)
@pytest.mark.parametrize("form", ["{}", "- {}", "1. {}", "**{} here**", "## {}", "`{}`"])
def test_clinical_text_keeps_every_sign(written, form):
    if form.startswith("**") and written.endswith("*"):
        written = written.removesuffix("*")  # which is a real closing mark there
    assert text_of(as_html(form.format(written))).removesuffix(" here") == written


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("| Drug | Dose |\n|---|---|\n| A | 5 mg |", "<td>5 mg</td>"),
        ("| Drug |\n|---|\n| A | never in pregnancy |", "never in pregnancy"),
        ("> A quotation", "<blockquote>"),
        ("- > twice the limit", "<li>&gt; twice the limit</li>"),
        ("- + nodes", "<li>+ nodes</li>"),
        ("+ for HER2", '<li class="plus">for HER2</li>'),
        ("**5 mg** of *BRCA2*", "<strong>5 mg</strong> of <em>BRCA2</em>"),
        ("**CYP2D6***4", "<strong>CYP2D6</strong>*4"),
        ("**p.R213* carriers**", "<strong>p.R213* carriers</strong>"),
        ("1. Smith\n2. Jones\n5. Wu", '<li value="5">Wu</li>'),
    ],
)
def test_formatting_stays_where_it_is_meant(written, shown):
    assert shown in as_html(written)


@pytest.mark.parametrize(
    ("before", "statement", "shown"),
    [
        ("So. ", "It **fell** [1].", "<span>It </span><strong><span>fell</span></strong>"),
        ("", "_It fell [1]._", "<em><span>It fell [1].</span><wbr></em>"),
        ("- ", ">= 80 did [1].", "<li><span>&gt;= 80 did [1].</span><wbr></li>"),
        ("|a|b|\n|-|-|\n", "| A | 4% [1] |", "<td><span>4% [1]</span><wbr></td>"),
        ("\ufdd00\ufdd1 ", "It fell.", "\ufffd0\ufffd <span>It fell.</span>"),
    ],
)
def test_a_span_is_marked_inside_its_formatting(before, statement, shown):
    assert shown in as_html(before + statement, [span(len(before), len(before + statement))])


@given(st.text("ab1 *_`|-#>\n<[&;\\\ufdd0\ufdd1\ufdd2", max_size=40), st.data())
def test_any_span_keeps_every_letter_and_leaves_no_trace_of_its_own(text, data):
    start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    shown = as_html(text, [span(start, end)])
    assert not set(shown) & set("\ufdd0\ufdd1\ufdd2")
    assert shown.count("<span>") == shown.count("</span>")
    assert re.sub("[^ab]", "", text_of(shown)) == re.sub("[^ab]", "", text)
