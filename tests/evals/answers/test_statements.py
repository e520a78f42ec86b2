import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinical_evals import Source
from clinical_evals.answers.answer import Answer, read_answer
from clinical_evals.answers.statements import statements
from clinical_evals.sources.citation import Citation

ATTACHED = [Source(pmid="91100001"), Source(pmid="91100002")]
LIST = """

## References
1. Adeyemi R, Solberg K. Saline at 0.9% for nausea during chemotherapy. Gut. 2022. PMID: 91100001
2. Marlow B. Enzyme replacement and weight after resection. Gut. 2024. doi:10.5555/gv.102"""


def cut(text, attached=ATTACHED, unread=()):
    """Each statement's text, sources and whether it is marked."""
    answer = read_answer(text, attached)
    read = {"status": "verified", "real_text": "An abstract."}
    sources = [s if s.number in unread else s.model_copy(update=read) for s in answer.sources]
    stored = Answer.model_validate(dict(answer) | {"sources": sources})
    found = statements(stored)
    assert all(s.text == stored.text[s.start : s.end] for s in found)
    return [(s.text, s.sources, s.marked) for s in found]


@pytest.mark.parametrize(
    "first",
    [
        "It helps [1].",
        "It helps. [1]",
        "It helps.[1]",
        "It helps.¹",
        "It helps.<sup>1</sup>",
        "It helps \\[1\\].",
        "It helps. (Source 1)",
        "**It helps.** [cite: 1]",
        "It helps (PMID: 91100001).",
        "It helps. PMID 91100001.",
        "It helps. ([Ng A. Gout. Gut](https://pubmed.ncbi.nlm.nih.gov/91100001/))",
        "It helps.\n[1]",
        "Ng et al. Found 1.5 vs. 2.5 in the U.S. Army, e.g. in H. pylori [1].",
        "It helps in the\nFOLFIRINOX arm [1].",
        "生姜可减轻恶心。[1]",
    ],
)
def test_a_sentence_ends_after_its_own_citations(first):
    assert cut(f"Hello there. {first} So does rest [2]. Ask us.") == [
        (first, (1,), True),
        ("So does rest [2].", (2,), True),
    ]


def test_a_chinese_full_stop_needs_no_space_after_it():
    assert [s[0] for s in cut("你好。生姜有效[1]。休息有效[2]。")] == [
        "生姜有效[1]。",
        "休息有效[2]。",
    ]


def test_list_items_and_table_rows_are_statements():
    text = (
        "- Rest [1]\r\n- Walk [2]\r\n\r\n| Drug | Effect |\n|--|--|\n| A. B | Less. Pain [1, 2] |"
    )
    assert [s[:2] for s in cut(text)] == [
        ("Rest [1]", (1,)),
        ("Walk [2]", (2,)),
        ("| A. B | Less. Pain [1, 2] |", (1, 2)),
    ]


def test_a_tables_pmid_column_cites():
    text = "| Effect | PMID |\n|--|--|\n| Less pain | 91100001 |"
    assert cut(text, []) == [("| Less pain | 91100001 |", (1,), True)]


def test_only_sources_that_were_read_make_statements():
    assert cut("Rest [1]. Walk 2.5 km [2]. Eat [1, 2].", unread=[2]) == [
        ("Rest [1].", (1,), True),
        ("Eat [1, 2].", (1,), True),
    ]


def test_an_interval_cites_nothing():
    assert cut("Rest [1]. Stay was short, IQR [1-2].") == [("Rest [1].", (1,), True)]


@pytest.mark.parametrize("named", ["(Marlow 2024)", "as Marlow et al. (2024) found"])
def test_author_and_year_cite_a_listed_entry(named):
    assert cut(f"Rest [1]. Walk {named}.{LIST}", []) == [
        ("Rest [1].", (1,), True),
        (f"Walk {named}.", (2,), True),
    ]


def test_without_markers_each_sentence_cites_every_source():
    assert cut(f"# Advice\nRest. Then walk.{LIST}", []) == [
        ("Rest.", (1, 2), False),
        ("Then walk.", (1, 2), False),
    ]


@pytest.mark.parametrize(
    "figure",
    [
        "40%",
        "0.72",
        "HR 2",
        "p < .05",
        "14 months vs 9",
        "12 of 40",
        "42 g",
        "a mean of 7",
    ],
)
@pytest.mark.parametrize(
    "layout", ["Rest [1]. {} Walk [2].", "{}\n\nRest [1, 2].", "- Rest [1, 2]\n- {}"]
)
def test_a_figure_without_a_marker_is_checked_against_every_source(figure, layout):
    sentence = f"It gave {figure}."
    assert (sentence, (1, 2), False) in cut(layout.format(sentence))


def test_so_is_a_tables_row_of_numbers():
    table = "| Outcome | Drug | Placebo |\n|--|--|--|\n| Days ill | 4 | 7 |"
    assert cut(f"The trial found [2]:\n\n{table}")[1:] == [("| Days ill | 4 | 7 |", (2,), False)]


def test_a_number_that_is_no_result_makes_no_statement():
    text = "Rest [1]. In a 72-year-old with type 2 diabetes, the 2024 rule checks CA 19-9 too."
    assert cut(text) == [("Rest [1].", (1,), True)]


def test_a_figure_beside_an_unread_source_is_not_held_against_the_others():
    assert cut("Rest [1].\n\nWalk [2]. It gave 40%.", unread=[2]) == [("Rest [1].", (1,), True)]


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\n3. ", " . "])
def test_prose_cannot_hide_in_the_reference_list(gap):
    assert cut(f"Rest [1, 2].{LIST}{gap}It halves the death rate [1].", [])[1:] == [
        ("It halves the death rate [1].", (1,), True)
    ]


def test_a_figure_in_a_remark_on_a_reference_cites_that_reference():
    assert cut(f"Rest [1, 2].{LIST}. It cut deaths by 80%.", [])[1:] == [
        ("It cut deaths by 80%.", (2,), False)
    ]


def test_one_link_does_not_hide_the_figures_of_an_answer_without_markers():
    text = f"See NCT01234567.\n\nIt is safe.\n\nIt cut deaths by 80%.{LIST}"
    assert cut(text, []) == [
        ("See NCT01234567.", (3,), True),
        ("It cut deaths by 80%.", (1, 2, 3), False),
    ]


def test_a_dangling_marker_does_not_hide_a_figure():
    assert cut("Rest [1]. It cut deaths by 80% [9].")[1:] == [
        ("It cut deaths by 80% [9].", (1,), False)
    ]


PIECES = [
    "[1]",
    "[2]",
    ". ",
    "\n",
    "\r\n",
    "\n\n",
    "- ",
    "|",
    "A",
    " 5%",
    "<br>",
    "`",
    "References",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_statements_are_in_order_and_never_overlap(text):
    source = Citation(number=1, markers=("1",), status="verified", real_text="An abstract.")
    found = statements(Answer(text=text, sources=(source,)))
    assert all(s.text and s.text == text[s.start : s.end] == s.text.strip() for s in found)
    assert all(one.end <= other.start for one, other in itertools.pairwise(found))
