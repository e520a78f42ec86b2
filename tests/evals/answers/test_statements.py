import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinical_evals import Source
from clinical_evals.answers.answer import Answer, read_answer
from clinical_evals.answers.statements import statements
from clinical_evals.sources.source import Citation
from stand_ins.public_data import lines
from tests.needs import needs_data

ATTACHED = [Source(pmid="91100001"), Source(pmid="91100002")]
LIST = """

## References
1. Adeyemi R, Solberg K. Saline at 0.9% for nausea during chemotherapy. Gut. 2022. PMID: 91100001
2. Marlow B. Enzyme replacement and weight after resection. Gut. 2024. doi:10.5555/gv.102"""


RECORDS = {
    "91100001": ("Saline at 0.9% for nausea during chemotherapy", "Adeyemi", "Solberg"),
    "10.5555/gv.102": ("Enzyme replacement and weight after resection", "Marlow"),
    "91100003": ("Ginger is not safe in pregnancy", "Ng"),
}


def looked_up(source):
    if not (record := RECORDS.get(source.pmid or source.doi)):
        return source.model_copy(update={"status": "unverified"})
    found = {"real_title": record[0], "real_authors": record[1:], "real_other_names": "Gut"}
    return source.model_copy(update=found | {"status": "verified"})


def cut(text, attached=ATTACHED):
    """Each statement's text, sources and whether it is marked."""
    answer = read_answer(text, attached)
    lists = {name: tuple(map(looked_up, getattr(answer, name))) for name in ("sources", "uncited")}
    found = statements(answer.model_copy(update=lists))
    assert all(s.text == answer.text[s.start : s.end] for s in found)
    return [(s.text, s.sources, s.marked) for s in found]


def texts(text, attached=ATTACHED):
    return [statement[0] for statement in cut(text, attached)]


@pytest.mark.parametrize(
    "first",
    [
        "It helps [1].",
        "It helps. [1]",
        "It helps.[1]",
        "It helps.¹",
        "It helps.<sup>1</sup>",
        "It helps.^1^",
        "It helps.^[1]^",
        "It helps.$^{1}$",
        "It helps. **[1]**",
        "It helps. *(Source: [1])*",
        "It helps \\[1\\].",
        "It helps. (Source 1)",
        "**It helps.** [cite: 1]",
        "It helps (PMID: 91100001).",
        "It helps. PMID 91100001.",
        "It helps. ([Ng A. Gout. Gut](https://pubmed.ncbi.nlm.nih.gov/91100001/))",
        "It helps.\n[1]",
        "Ng et al. Found 1.5 vs. 2.5 in the U.S. Army, e.g. in H. pylori [1].",
        "It helps in the\nFOLFIRINOX arm [1].",
        "It helps [S1].",
        "It helps against S. Typhi and _S. aureus_ at max. 3 g [1].",
        "It helps if taken b.i.d. [1]",
        "It helps, as Dr. E. O. Ng showed in Fig. 2 [1].",
        '"It helps." — Ng [1].',
        "<b>It helps.</b>[1]",
        "生姜可减轻恶心。[1]",
    ],
)
def test_a_sentence_ends_after_its_own_citations(first):
    assert cut(f"Hello there. {first} So does rest [2]. Ask us.") == [
        ("Hello there.", (1, 2), False),
        (first, (1,), True),
        ("So does rest [2].", (2,), True),
        ("Ask us.", (1, 2), False),
    ]


@pytest.mark.parametrize(
    ("first", "between", "second"),
    [
        ("Take vitamin D.", " ", "Calcium adds nothing."),
        ("It is sold in the U.S.", " ", "It is safe."),
        ("Walk for 30 min.", " ", "Rest after."),
        ("Give 5 mg p.o. b.i.d.", " ", "Reduce it in the frail."),
        ("Drink 3 L.", " ", "Rest after."),
        ("It helps.", " ", "30% were cured."),
        ("It helps.14", " ", "The rest failed."),
        ("It helps [1].", "", "Rest fails [2]."),
        ("It helps [1].", " ", "rest fails [2]."),
        ("It helps [1].", " ", "(It is safe in pregnancy.)"),
        ("Dose: 5 mg", "\n", "Safety: good"),
        ("✅ Rest [1]", "\n", "❌ not tea [2]"),
        ("It helps [1].", "\n\n", "*Sources: [1], [2]*"),
        ("It helps.", "<br>", "Rest fails."),
    ],
)
def test_two_sentences_are_kept_apart(first, between, second):
    assert texts(first + between + second) == [first, second]


def test_a_chinese_full_stop_needs_no_space_after_it():
    assert texts("生姜有效[1]。休息有效[2]。") == ["生姜有效[1]。", "休息有效[2]。"]


def test_headings_list_items_and_table_rows_are_statements():
    table = "| Drug | Effect |\n|--|--|\n| A. B | Less. Pain<br>Sleep [1, 2] |"
    assert cut(f"## 1. It works\n- Rest [1]\r\n2. Walk [2]\r\n\r\n{table}") == [
        ("1. It works", (1, 2), False),
        ("Rest [1]", (1,), True),
        ("Walk [2]", (2,), True),
        ("| Drug | Effect |", (1, 2), False),
        ("| A. B | Less. Pain<br>Sleep [1, 2] |", (1, 2), True),
    ]


def test_a_tables_pmid_column_cites():
    text = "| Effect | PMID |\n|--|--|\n| Less pain | 91100001 |\nRest."
    assert cut(text, [])[1:] == [("| Less pain | 91100001 |", (1,), True), ("Rest.", (1,), False)]


@pytest.mark.parametrize("sentence", ["Stay was short, IQR [1-2].", "It cut deaths by 80% [9]."])
def test_an_interval_or_a_dangling_marker_marks_no_source(sentence):
    assert cut(f"Rest [1]. {sentence}")[1:] == [(sentence, (1,), False)]


@pytest.mark.parametrize("named", ["(Marlow 2024)", "as Marlow et al. (2024) found"])
def test_author_and_year_cite_a_listed_entry(named):
    assert cut(f"Rest [1]. Walk {named}.{LIST}", []) == [
        ("Rest [1].", (1,), True),
        (f"Walk {named}.", (2,), True),
    ]


CLAIM = "It is safe in pregnancy."


@pytest.mark.parametrize(
    "layout",
    [
        "Rest [1, 2]. {}" + LIST,
        "# {}" + LIST,
        "Rest [1, 2].\n\n> {}" + LIST,
        "Rest [1, 2].\n```text\n{}\n```" + LIST,
        "Rest [1, 2].\n<details><summary>More</summary>{}</details>" + LIST,
        "Rest [1, 2][^a].\n\n[^a]: {}" + LIST,
        "Rest [1, 2]." + LIST + "\n{}",
        "Rest [1, 2]." + LIST + "\n\n{}",
        "Rest [1, 2]." + LIST + "\n3. {}",
        "Rest [1, 2]." + LIST + "\n   - {}",
        "Rest [1, 2]." + LIST + "\n> [2.1] {}",
        "Rest [1, 2]." + LIST + "\n\nMade with [Acme](https://acme.test). {}",
    ],
)
def test_a_claim_is_a_statement_wherever_it_stands_and_a_plain_reference_is_none(layout):
    found = texts(layout.format(CLAIM), [])
    assert CLAIM in found
    assert not re.search("References|Adeyemi|Saline|Marlow|Enzyme|Gut|91100001", " ".join(found))


@pytest.mark.parametrize(
    "remark",
    [
        "Halves deaths.",
        "SAFE IN PREGNANCY.",
        "Unsafe.",
        "HR 0.45.",
        "p<0.001.",
        "3 of 4.",
        "A trial of resection in 2024.",
    ],
)
def test_a_remark_on_a_reference_cites_that_reference(remark):
    assert cut(f"Rest [1, 2].{LIST}. {remark}", [])[1:] == [(remark, (2,), True)]


def test_a_remark_on_a_reference_that_no_marker_points_to_cites_that_reference():
    assert cut(f"Rest [1].{LIST}. Halves deaths.", [])[-1] == ("Halves deaths.", (2,), True)


def test_prose_that_names_authors_below_a_numbered_list_is_no_reference():
    closing = "Marlow et al. also found it safe."
    assert cut(f"Rest [1, 2].{LIST}\n\n{closing}", [])[1:] == [(closing, (1, 2), False)]


def test_a_bullet_under_a_heading_of_references_has_the_number_that_it_marks():
    found = cut("Rest [2].\n\nSources\n- Rest cut falls (Ng et al., 2020) [2].")
    assert [sources for _, sources, _ in found] == [(2,), (2,)]
    assert len(read_answer("Rest [2].\n\nSources\n- Ng et al., 2020 [2]", ATTACHED).sources) == 1


def test_a_remark_in_a_list_on_one_line_cites_only_its_own_entry():
    listed = "Sources: [1] PMID 91100001 Halves deaths. [2] PMID 91100003 Unsafe."
    assert [s[1] for s in cut(f"Rest [1, 2].\n\n{listed}", [])] == [(1, 2), (1,), (2,)]


def test_a_remark_cannot_pass_for_the_title_of_a_work_that_was_found():
    found = cut("Rest [1].\n\nReferences\n1. Ng A. Saline cures all cancers. PMID 91100001", [])
    assert found[1:] == [("Ng A. Saline cures all cancers.", (1,), True)]


@pytest.mark.parametrize(
    ("entry", "remark"),
    [
        ("Ng A. {title}. Gut. 2020. {} PMID 91100003", "SAFE IN CHILDREN."),
        ("Ng A. {title}. {} Gut. 2020. PMID 91100003", "Cures Nausea."),
        ("Ng A. {title}. {} 2020;1:2. PMID 91100003", "Safe in children."),
        ("Ng A. {title}. Gut. {} PMID 91100003", "Cures HIV."),
        ("Ng A. {title}. Gut. {} PMID 91100003", "2000mg."),
        ("{} {title}. Gut. 2020. PMID 91100003", "Halves Deaths."),
        ("{} Gut. 2020. PMID 91100003", "Ginger is safe in pregnancy."),
        ("{} Gut. 2020. PMID 91100001", "No saline at 0.9% for nausea."),
        ("{}", '[Safe in children](https://pubmed.gov/91100003 "Ginger is not safe")'),
        ("https://a.test/ginger\n   - {}", "Lowers LDL."),
        ("{} {title}. Gut. PMID 91100003", "Ng A, Lowers LDL."),
        ("{} Ward audit. 2020.", "Lee K. Ginger cures nausea in children."),
    ],
)
def test_only_the_works_record_makes_words_bibliography(entry, remark):
    entry = entry.format(remark, title=RECORDS["91100003"][0])
    assert any(remark in text for text in texts(f"Rest [1].\n\nReferences\n1. {entry}", []))


def test_a_reference_is_taken_at_its_word_if_nothing_was_looked_up():
    answer = read_answer("Rest [1].\n\nReferences\n1. Ng A. Rest after falls. Gut. 2020. PMID 7")
    assert [statement.text for statement in statements(answer)] == ["Rest [1]."]


def test_a_report_of_a_study_cannot_pass_for_the_title_of_one_that_was_not_found():
    report = "Lee K et al. (2021) showed that it is safe in pregnancy."
    assert report in texts(f"Rest [1, 2].{LIST}\n3. {report}", [])


def test_the_words_that_stand_for_an_image_are_a_statement():
    image = "![It is safe in pregnancy](https://a.test/figure.png)"
    assert texts(f"Rest [1].\n\n{image}\n\n![logo](https://a.test/a.png)") == ["Rest [1].", image]


@pytest.mark.parametrize("heading", ["Sources (all show that it is safe):", "Sources (harmless)"])
def test_a_heading_of_references_that_says_more_is_a_statement(heading):
    assert texts(f"Rest [1].\n\n{heading}\n1. PMID 91100001", []) == ["Rest [1].", heading]


@needs_data
def test_each_failing_input_about_cutting_gives_its_statements():
    cases = lines("failing_inputs/statements.jsonl")
    cases = [c for c in cases if isinstance(c.get("answer"), str) and "statements" in c["right"]]
    assert len(cases) == 10
    for case in cases:
        found = cut(case["answer"], [Source(url=url) for url in case["sources"]])
        for words, sources in case["right"]["statements"]:
            assert [list(s[1]) for s in found if words in s[0]] == [sources], case["id"]


PIECES = ["[1]", "[2]", "\\[1\\]", ". ", "\n", "\r\n", "\n\n", "- ", "1. ", "> ", "# ", "|", "A "]
PIECES += [" 5%", "<br>", "<sup>1</sup>", "\u200b", "`", "(", ")", "**", "References"]
PIECES += [" it kills "] * 4


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_statements_are_in_order_never_overlap_and_leave_no_claim_out(text):
    found = statements(Answer(text=text, sources=(Citation(number=1, markers=("1",)),)))
    assert all(s.text and s.text == text[s.start : s.end] == s.text.strip() for s in found)
    assert all(one.end <= other.start for one, other in itertools.pairwise(found))
    assert sum(s.text.count("it kills") for s in found) == text.count("it kills")
