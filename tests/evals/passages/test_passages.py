import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinical_evals.answers.answer import Answer
from clinical_evals.passages.choosing import choose_passages, excerpt, with_passages
from clinical_evals.passages.paper import Paper
from clinical_evals.sources.source import Citation
from stand_ins.public_data import lines
from stand_ins.quotes import open_papers, quotes_reached
from tests.needs import needs_data

ABSTRACT = "We tried fictoxaban. It seemed to help."
WHO = "People aged 80 or over were eligible."
BLEEDING = "Major bleeding was less common with fictoxaban (P = 0.01)."
SLEEP = "Sleep did not differ between the groups."
QUESTION = "How does fictoxaban compare with madeuparin for major bleeding?"


def filler(topic, sentences=150):
    return " ".join(f"Remark {n} concerns {topic} at some length." for n in range(sentences))


BODY = "\n".join(
    [
        *("Introduction", filler("history")),
        *("Methods", filler("paperwork"), WHO, filler("ethics")),
        *("Results", filler("weather"), BLEEDING, filler("traffic"), SLEEP),
        *("Discussion", filler("funding")),
    ]
)


def paper(number=1, **fields):
    read = {"status": "verified", "real_text": ABSTRACT, "full_text": BODY}
    return Citation(number=number, markers=(str(number),), **read | fields)


def shown(text, *sources, **options):
    answer = with_passages(QUESTION, Answer(text=text, sources=sources), **options)
    return [source.real_text for source in answer.sources]


def test_the_abstract_the_population_and_the_finding_come_in_order_with_gaps_marked():
    (text,) = shown("It helps [1].", paper())
    assert len(text) <= 6000
    assert text.startswith(ABSTRACT)
    assert text.index("Methods") < text.index(WHO) < text.index("Results") < text.index(BLEEDING)
    assert "[…]" in text[text.index(WHO) : text.index(BLEEDING)]


@pytest.mark.parametrize(
    "answer",
    [
        "It helps [1]. Sleep is the same [2-3].",
        "It helps.¹ Sleep is the same.²",
        "It helps (Source 1). Sleep is the same, IQR [1-4] <cite>2</cite>.",
    ],
)
def test_each_source_is_read_for_the_sentences_that_cite_it(answer):
    first, second = shown(answer, paper(1), paper(2), budget=1000)
    assert SLEEP not in first
    assert SLEEP in second


def checked(statement, source):
    """What the judge of statements is shown of the source."""
    return source.text(choose_passages({1: source}, [(statement, [1, 2])])[1])


@pytest.mark.parametrize(
    ("stated", "written"),
    [
        ("12,480", "12\u2009480"),
        ("12.5%", "12·46 percent"),
        ("137", "One hundred and thirty-seven"),
        ("thirty percent", "30%"),
        ("42%", "0.42"),
        ("0.42", "42%"),
        ("28% lower", "0.72"),
    ],
)
def test_the_sentence_with_a_statements_figure_is_shown_however_it_is_written(stated, written):
    evidence = f"{written} was the count."
    source = Paper(ABSTRACT, "Falls were logged by nurses. " * 300 + f"\nMethods\n{evidence}")
    assert evidence in checked(f"Falls that nurses logged came to {stated} [1].", source)
    assert evidence not in checked("Falls that nurses logged came to 9 [42].", source)


def test_a_statement_on_the_methods_gets_its_sentence_though_many_results_are_near_it():
    excluded = "Patients on dialysis were excluded."
    results = "Fewer patients bled than with dialysis. " * 300
    source = Paper(ABSTRACT, f"Methods\n{excluded}\n{filler('ethics')}\nResults\n{results}")
    assert excluded in checked("It excluded dialysis patients [1].", source)


def test_a_statement_gets_its_best_matches_though_the_abstract_fills_the_sources_share():
    evidence = "One woman had mild hyperstimulation."
    source = Paper("Oocytes were counted. " * 272, f"{filler('ethics')}\nResults\n{evidence}")
    assert evidence in checked("Hyperstimulation was rare and mild [1].", source)


def test_every_sentence_with_a_rare_figure_is_shown():
    overall, subgroup = "Its ratio was 1.29.", "Recovery was faster in men, by 1.29."
    results = "Recovery was faster at this site. " * 300
    source = Paper(ABSTRACT, f"Results\n{subgroup} {results}\nTables\n{overall}")
    shown = checked("Recovery was faster (HR 1.29) [1].", source)
    assert overall in shown
    assert subgroup in shown


@needs_data
def test_each_failing_input_about_passages_reaches_the_judge():
    cases = [c for c in lines("failing_inputs/statements.jsonl") if "judge_sees" in c["right"]]
    assert len(cases) == 3
    for case in cases:
        (row,), (words,) = case["library"], case["right"]["judge_sees"]
        assert words in checked(case["answer"], Paper(row["abstract"], row["text"])), case["id"]


def test_a_tables_row_comes_with_its_header():
    table = "Results\nOutcome | Fictoxaban | Madeuparin\n" + "Rash | 1 | 2\n" * 900
    text = excerpt(Paper("", f"{table}Major bleeding | 4% | 7%"), "major bleeding", "", 200)
    assert "Outcome | Fictoxaban | Madeuparin" in text
    assert "Major bleeding | 4% | 7%" in text


@pytest.mark.parametrize("label", ["-", "*", "2."])
def test_an_item_without_a_full_stop_comes_with_the_heading_of_its_list(label):
    listed = f"Exclusion Criteria:\n{label} Pregnancy\n{label} eGFR < 30 ml/min"
    text = excerpt(Paper("", f"{filler('design')}\n{listed}"), "eGFR", "", 100)
    assert text.index("Exclusion Criteria:") < text.index("eGFR < 30 ml/min")


def test_a_short_source_is_shown_whole_with_no_mark():
    assert shown("Yes [1].", paper(full_text=WHO)) == [f"{ABSTRACT}\n\n{WHO}"]


def test_a_page_or_a_passage_with_no_abstract_is_cut_the_same_way():
    source = paper(real_text=None, text=BODY)
    (cut,) = with_passages(QUESTION, Answer(text="Yes [1].", sources=(source,))).sources
    assert BLEEDING in cut.real_text
    assert BLEEDING in cut.text
    assert len(cut.text) <= 6000


def test_abstracts_are_served_before_any_body():
    abstract = filler("abstracts", 10)
    texts = shown("Yes.", *(paper(n, real_text=abstract) for n in (1, 2, 3)), budget=1500)
    assert all(text.startswith(abstract) for text in texts)
    assert sum(map(len, texts)) <= 1500


def test_300_sources_share_the_total_and_each_gets_what_bears_on_the_question():
    abstract = f"{filler('design', 40)} {BLEEDING}"
    texts = shown("Yes.", *(paper(n, real_text=abstract, full_text=None) for n in range(300)))
    assert sum(map(len, texts)) <= 150_000
    assert all(BLEEDING in text for text in texts)


def test_the_sources_order_does_not_change_what_is_shown_nor_does_choosing_again():
    sources = [paper(1), paper(2, full_text=WHO), paper(3, real_text=filler("design"))]
    texts = shown("Yes [1].", *sources, budget=5000)
    assert shown("Yes [1].", *reversed(sources), budget=5000) == texts[::-1]
    again = [paper(n, real_text=text, full_text=None) for n, text in enumerate(texts, 1)]
    assert shown("Yes [1].", *again, budget=5000) == texts


@given(st.text("ab .A|\n", max_size=300), st.text("ab .A|\n", max_size=900), st.integers(0, 400))
def test_no_text_exceeds_its_budget_by_more_than_the_mark(abstract, body, budget):
    assert len(excerpt(Paper(abstract, body), "ab", "", budget)) <= max(budget, len("[…]"))


@pytest.mark.slow
@needs_data
def test_most_of_the_doctors_quotes_reach_the_juror():
    assert statistics.fmean(quotes_reached(open_papers())) >= 0.87
