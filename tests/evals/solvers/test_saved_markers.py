"""Markers that count from 0."""

import pytest

from clinical_evals import InputError
from clinical_evals.solvers.saved import read_saved_answers
from tests.running import write_lines

PAPERS = ["PMID 10", "PMID 11", "PMID 12"]


def read(*answers, first_marker=None, **columns):
    lists = columns or {"sources": PAPERS}
    rows = [{"id": n, "answer": text} | lists for n, text in enumerate(answers, 1)]
    return read_saved_answers(write_lines("a.jsonl", rows), first_marker=first_marker)


def cited(answers):
    return [[source.pmid for source in answer.sources] for _, answer in answers.as_graded()]


@pytest.mark.parametrize("form", ["[{}]", "Document [{}]", "[ID:{}]", "##{}$$"])
def test_one_marker_0_decides_for_the_whole_file_and_is_said(form):
    answers = read(f"Walk {form.format(1)}.", f"Rest {form.format(0)} {form.format(2)}.")
    assert cited(answers) == [["11"], ["10", "12"]]
    (doubt,) = answers.doubts()
    assert "counting from 0" in str(doubt)
    assert "-S first_marker=1" in str(doubt)


def test_a_stray_marker_0_does_not_shift_a_file_that_cites_its_last_sources():
    answers = read("Walk [3].", "Rest [1, 3].", "Eat [0].")
    assert cited(answers) == [["12"], ["10", "12"], []]
    assert [doubt.kind for doubt in answers.doubts()] == ["first_marker", "dangling_markers"]


@pytest.mark.parametrize(
    "zero", ["an ECOG status [0-2]", "`doses[0]`", "a score of 0", "a CI [0.2, 0.9]"]
)
def test_a_0_that_is_no_marker_decides_nothing(zero):
    answers = read(f"It had {zero} in the trial [1].")
    assert cited(answers) == [["10"]]
    assert answers.doubts() == []


@pytest.mark.parametrize(("first_marker", "pmid"), [(0, "11"), ("0", "11"), (1, "10")])
def test_first_marker_settles_it_without_a_warning(first_marker, pmid):
    answers = read("Walk [ID:1].", first_marker=first_marker)
    assert cited(answers) == [[pmid]]
    assert answers.doubts() == []


def test_ragflows_reply_counts_from_0_without_a_marker_0():
    chunks = [{"content": "So.", "document_name": f"{name}.pdf"} for name in "abc"]
    answers = read("Walk [ID:1].", reference={"total": 3, "chunks": chunks, "doc_aggs": []})
    ((_, answer),) = answers.as_graded()
    assert [source.reference for source in answer.sources] == ["b.pdf"]


def test_ragflows_chunks_are_read_as_a_bare_list_and_under_their_older_names():
    chunks = [{"content_with_weight": f"So {name}.", "docnm_kwd": f"{name}.pdf"} for name in "abc"]
    ((_, answer),) = read("Walk ##1$$.", reference=chunks).as_graded()
    assert [(source.reference, source.text) for source in answer.sources] == [("b.pdf", "So b.")]


def test_medrags_wording_without_a_marker_0_is_only_warned_of():
    answers = read("Document [1] says to walk.")
    assert cited(answers) == [["10"]]
    assert "counting from 1" in str(answers.doubts()[0])


@pytest.mark.parametrize(
    ("sources", "first_marker"),
    [("[0] PMID 10\n[1] PMID 11", None), ("[1] PMID 11\n[2] PMID 12", 0)],
)
def test_an_entry_keeps_the_number_that_is_written_on_it(sources, first_marker):
    assert cited(read("Walk [1].", sources=sources, first_marker=first_marker)) == [["11"]]


def test_another_first_marker_is_refused():
    with pytest.raises(InputError, match=r"first_marker=2 is not valid\. Use 0 or 1"):
        read("Walk.", first_marker=2)
