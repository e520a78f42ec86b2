"""Markers that count from 0."""

import pytest

from clinical_evals import InputError, saved_answers
from clinical_evals.solvers.saved import read_saved_answers
from tests.running import write_lines

PAPERS = ["PMID 10", "PMID 11", "PMID 12"]


def read(*answers, first_marker=None, **columns):
    lists = columns or {"sources": PAPERS}
    rows = [{"id": n, "answer": text} | lists for n, text in enumerate(answers, 1)]
    return read_saved_answers(write_lines("a.jsonl", rows), first_marker=first_marker)


def cited(answers):
    return [[source.pmid for source in answer.sources] for _, answer in answers.as_graded()]


@pytest.mark.parametrize("form", ["[ID:{}]", "##{}$$"])
def test_ragflows_markers_count_from_0(form):
    answers = read(f"Walk {form.format(1)}.", f"Rest {form.format(0)} {form.format(2)}.")
    assert cited(answers) == [["11"], ["10", "12"]]
    assert answers.notes() == []


@pytest.mark.parametrize(
    "open_one", ["Grade 4 events: 0 [0].", "Rest [0, 2].", "Document [1] says so.", "Eat [ID:3]."]
)
def test_where_the_first_marker_is_left_open_a_run_stops_and_asks(open_one):
    (note, *_) = read(*["Walk [1]."] * 19, open_one).notes()
    assert (note.kind, note.severity, note.questions) == ("first_marker", "serious", ("20",))
    with pytest.raises(InputError, match="first_marker"):
        saved_answers("a.jsonl")
    saved_answers("a.jsonl", first_marker=1)
    assert cited(read_saved_answers("a.jsonl", first_marker=1))[:19] == [["10"]] * 19


@pytest.mark.parametrize(
    "zero", ["an ECOG status [0-2]", "`doses[0]`", "a score of 0", "a CI [0.2, 0.9]"]
)
def test_a_0_that_is_no_marker_decides_nothing(zero):
    answers = read(f"It had {zero} in the trial [1].")
    assert cited(answers) == [["10"]]
    assert answers.notes() == []


@pytest.mark.parametrize(("first_marker", "pmid"), [(0, "11"), ("0", "11"), (1, "10")])
def test_first_marker_settles_it_without_a_warning(first_marker, pmid):
    answers = read("Walk [ID:1].", first_marker=first_marker)
    assert cited(answers) == [[pmid]]
    assert answers.notes() == []


def test_ragflows_reply_counts_from_0_without_a_marker_0():
    chunks = [{"content": "So.", "document_name": f"{name}.pdf"} for name in "abc"]
    answers = read("Walk [ID:1].", reference={"total": 3, "chunks": chunks, "doc_aggs": []})
    ((_, answer),) = answers.as_graded()
    assert [source.reference for source in answer.sources] == ["b.pdf"]


def test_ragflows_chunks_are_read_as_a_bare_list_and_under_their_older_names():
    chunks = [{"content_with_weight": f"So {name}.", "docnm_kwd": f"{name}.pdf"} for name in "abc"]
    ((_, answer),) = read("Walk ##1$$.", reference=chunks).as_graded()
    assert [(source.reference, source.text) for source in answer.sources] == [("b.pdf", "So b.")]


def test_medrags_wording_counts_from_1_if_the_last_source_is_cited():
    answers = read("Document [1] says to walk.", "Document [3] says to rest.")
    assert (cited(answers), answers.notes()) == ([["10"], ["12"]], [])


@pytest.mark.parametrize(
    ("sources", "first_marker"),
    [("[0] PMID 10\n[1] PMID 11", None), ("[1] PMID 11\n[2] PMID 12", 0)],
)
def test_an_entry_keeps_the_number_that_is_written_on_it(sources, first_marker):
    assert cited(read("Walk [1].", sources=sources, first_marker=first_marker)) == [["11"]]


def test_another_first_marker_is_refused():
    with pytest.raises(InputError, match=r"first_marker=2 is not valid\. Use 0 or 1"):
        read("Walk.", first_marker=2)
