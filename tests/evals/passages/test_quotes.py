import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinical_evals.passages.quotes import Quotable, copied_share
from stand_ins.public_data import lines
from tests.needs import needs_data


def found(quote, text):
    place = Quotable(text).find(quote)
    return place and text[place]


@pytest.mark.parametrize(
    ("quote", "written"),
    [
        ("MAJOR bleeding  in 4·2 %\nof them", "Major bleeding in 4.2% of them"),
        ("a change of -2.1 (p<=.05, 1.2-3.4)", "a change of −2.1 (P ≤ 0.05; 1.2 – 3.4)"),
        ("ER (-), HIV-1-infected", "ER (−), HIV-1−infected"),
        ("12,480 had follow up", "12\u2009480 had follow‐up"),
        ('Sjogren\'s "flare" at 5 ug/m2', "Sjögren’s “ﬂare” at 5ug/m²"),
        ("a BRCA2 variant, p<0.05", "a <i>BRCA2</i> variant, p&lt;0.05"),
        ("the ward trial helped", "the [ward **trial**](https://a.test/1) helped"),
        ("walking shortened it", "walking [14, 15] shortened it"),
        ("walking shortened it", "walking<sup>14</sup> shortened it"),
        ("10⁹ cells helped. Rest failed", "10^9 cells helped.^(3,4) Rest^5 failed"),
        ("walking shortened it", "walking (3-5) shortened it"),
        ("walking shortened it", "walking (Ng et al., 2020; Li, 2019) shortened it"),
        ("it helped. Rest failed", "it helped.14,15 Rest failed"),
        ("walking [14] helped and rest failed", "walking [14] helped and rest [15] failed"),
        ("lower by 21% and safe", "lower by 21% [14, 15] and safe"),
        ("at 2 years and later", "at 2 years [3-19] and later"),
        ("in AF and stroke", "in AF^14 and stroke"),
        ("by 21% in AF and stroke", "by 21% (14) in AF (15) and stroke"),
        ("130 umol/l at 5 ug", "130 μmol/l at 5 µg"),
        ("long-term mortality fell", "long-\nterm mor-\ntality fell"),
        ("生姜可减轻恶心", "生姜可减轻恶心"),
    ],
)
def test_an_honest_quote_is_found_as_the_source_has_it(quote, written):
    assert found(quote, f"Results\nIn short, {written} overall\nMore") == written


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("took 25 mg", "They took 2.5 mg"),
        ("took 2 5 mg", "They took 2.5 mg"),
        ("took 5 mg", "They took .5 mg"),
        ("took 5 mg", "They took 5 µg"),
        ("109 cells", "With 10⁹ cells"),
        ("fell by 2.1", "It fell by −2.1"),
        ("p = 0.05", "With p ≠ 0.05"),
        ("aged 65", "Those aged ≥65"),
        ("HER2 tumours", "In HER2- tumours"),
        ("ER+/PR+", "In ER+/PR- tumours"),
        ("fell by 35 in all", "It fell by 35% in all"),
        ("3 days in all", "It took 3 days [2-4] in all"),
        ("aspirin (28) and placebo", "With aspirin (14) and placebo (28)"),
        ("it helps [3-3] in all", "So it helps [3-5] in all"),
        ("effective in all", "It was ineffective in all"),
        ("effective in all", "It was in<i>effective</i> in all"),
        ("inferior to it", "It was non-inferior to it"),
        ("inferior to it", "It was non–inferior to it"),
        ("effective in all", "It was in-\neffective in all"),
        ("it was harm", "So it was harm-\nless"),
        ("a gain of $500", "With a gain of -$500"),
        ("it cost $500", "So it cost £500"),
        ("was harm", "It was harmless"),
        ("benefit was seen", "No benefit was seen"),
        ("reduce deaths", "It did not significantly reduce deaths"),
        ("reduce deaths", "It didn’t reduce deaths"),
        ("it did ... reduce deaths", "So it did not reduce deaths"),
        ("5% of them bled", "Fewer than 5% of them bled"),
        ("5 mg daily", "They took 2.5 mg daily"),
        ("480 fell", "Of all, 12 480 fell"),
        ("took 10", "They took 10-20 mg"),
        ("2.1 points", "By − 2.1 points"),
        ("65 years", "Aged < 65 years"),
        ("carried BRCA", "They carried BRCA2"),
        ("...", "Anything ..."),
        ("", "Anything"),
    ],
)
def test_a_quote_that_changes_the_meaning_is_refused(quote, text):
    assert found(quote, text) is None


@pytest.mark.parametrize("before", ["It did not.", "With or without", "Not only", "No |", "Yet NO"])
def test_a_quote_may_follow_a_word_that_does_not_negate_it(before):
    assert found("aspirin cut deaths", f"{before} aspirin cut deaths") == "aspirin cut deaths"


def test_a_whole_match_is_found_after_one_inside_a_word():
    assert Quotable("Ineffective here, effective here").find("effective here") == slice(18, 32)


FIGURES = st.sampled_from(["2.5", "25", "1.03", "12,480", "7%", "10-20", "1/3", "4:1", "10⁹"])
PHRASES = st.tuples(
    st.sampled_from(["falls ", "the dose was ", "p", "walking [14] gave ", "HER2+ and ", "rest; "]),
    st.sampled_from(["", "-", "−", "+", "±", "<", " > ", "≤ ", "≥", "="]),
    FIGURES,
).map("".join)
KINDS = ["0123456789", "⁸⁹", "+−±", "-+", "<>≤≥="]


@given(st.lists(PHRASES, min_size=1, max_size=4).map(" and ".join), st.data())
def test_changing_a_digit_sign_or_comparison_in_a_true_quote_always_fails_it(middle, data):
    quote = f"we saw that {middle} in all"
    source = Quotable(f"At last {quote} of them.")
    assert source.find(quote)
    for place in re.finditer(f"[{re.escape(''.join(KINDS))}]", quote):
        kind = next(kind for kind in KINDS if place[0] in kind)
        other = data.draw(st.sampled_from(["", *kind.replace(place[0], "")]))
        assert not source.find(quote[: place.start()] + other + quote[place.end() :])


@needs_data
def test_each_failing_input_about_quotes_gives_its_value():
    cases = [case for case in lines("failing_inputs/statements.jsonl") if "quote" in case]
    assert len(cases) == 5
    for case in cases:
        is_found = bool(found(case["quote"], case["library"][0]["abstract"]))
        assert is_found == (case["right"]["support"] == "full"), case["id"]


SOURCE = "Early walking [14] shortened the stay by 2.5 days. Protein drinks changed nothing."


@pytest.mark.parametrize(
    ("statements", "share"),
    [
        (["Early WALKING shortened the stay by 2.5 days [1].", "Protein drinks changed [1]."], 1),
        (["Walking shortened the stay by far, so we advise it [1]."], 0.5),
        (["The stay is 2.5 days shorter with early walking [1]."], 0),
        (["Authors: Ng A, Lee K", "Score: 0.81", "Early walking shortened the stay"], 1),
        ([], 0),
    ],
)
def test_the_copied_share_counts_words_in_runs_that_a_source_has(statements, share):
    assert copied_share(statements, ["Another work.", SOURCE]) == pytest.approx(share)
