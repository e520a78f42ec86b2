"""The link behind a source's cell is its address, in each kind of sheet that has sources."""

from pathlib import Path

import openpyxl
import pytest

from clinical_evals import InputError
from clinical_evals.lookup.library import read_documents
from clinical_evals.solvers.saved import read_saved_answers
from pancanbench_task.dataset import load_questions

ADDRESS = "https://example.org/trial"


def sheet(cells, linked):
    book = openpyxl.Workbook()
    book.active.append(list(cells))
    book.active.append(list(cells.values()))
    book.active.cell(2, list(cells).index(linked) + 1).hyperlink = ADDRESS
    book.save("a.xlsx")
    return Path("a.xlsx")


def saved_sources(text):
    file = sheet({"question_id": 1, "answer": "Rest [1].", "sources": text}, "sources")
    return read_saved_answers(file).by_question["1"].sources.numbered


@pytest.mark.parametrize("text", ["Link", "1. A trial of rest in adults", ADDRESS])
def test_a_saved_answers_source_gets_the_address(text):
    assert [source.url for source in saved_sources(text)] == [ADDRESS]


def test_identifiers_in_the_cell_stay_the_sources():
    assert [source.pmid for source in saved_sources("12345678; 23456789")] == [
        "12345678",
        "23456789",
    ]


def test_one_link_for_several_titles_is_refused():
    with pytest.raises(InputError, match="row 2"):
        saved_sources("A trial of rest\nA trial of exercise")


@pytest.mark.parametrize(("url", "linked"), [(None, "title"), ("Open", "url")])
def test_a_librarys_document_gets_the_address(url, linked):
    (work,) = read_documents(sheet({"title": "A trial", "text": "It works.", "url": url}, linked))
    assert (work.title, work.url) == ("A trial", ADDRESS)


def test_an_expected_source_gets_the_address_and_the_question_stays_text():
    cells = {"question": "Fever?", "criterion": "Call", "expected_sources": "The trial"}
    (sample,) = load_questions(sheet(cells, "expected_sources")).samples
    assert sample.metadata["expected_sources"] == [ADDRESS]
    (sample,) = load_questions(sheet(cells | {"expected_sources": None}, "question")).samples
    assert (sample.input, type(sample.input)) == ("Fever?", str)
