import pytest

from clinical_evals import InputError
from clinical_evals.answers.source_lists import expected_sources
from clinical_evals.files.tables import Row


def read(cell):
    return expected_sources(Row("a.csv, line 2", {"expected_sources": cell}))


@pytest.mark.parametrize(
    "cell",
    [
        "90000001; 10.1000/a",
        "PMID: 90000001, doi:10.1000/a",
        "https://pubmed.ncbi.nlm.nih.gov/90000001/\nhttps://doi.org/10.1000/a",
        '["90000001", "10.1000/a", "PMID 90000001"]',
        [90000001.0, None, {"url": "https://doi.org/10.1000/a"}],
        "Ng A. Walking. PMID 90000001\nLi B. Resting. doi:10.1000/a",
    ],
)
def test_each_work_is_one_string_however_it_is_typed(cell):
    assert read(cell) == ["PMID 90000001", "doi:10.1000/a"]


def test_a_work_keeps_all_its_identifiers():
    assert read([{"pmid": 7, "doi": "10.1000/a"}, "https://a.test/guide"]) == [
        "PMID 7 doi:10.1000/a",
        "https://a.test/guide",
    ]


def test_two_pmids_in_one_entry_are_two_works():
    assert read(["PMID 7 and PMID 8"]) == ["PMID 7", "PMID 8"]


@pytest.mark.parametrize("cell", [None, "", "none", "[]", float("nan")])
def test_an_empty_cell_expects_nothing(cell):
    assert read(cell) == []


@pytest.mark.parametrize("cell", ["90000001\nNg 2020", [90000001, {"title": "Ng 2020"}]])
def test_an_entry_without_an_identifier_is_refused(cell):
    with pytest.raises(InputError, match="line 2, expected_sources, source 2: 'Ng 2020' holds no"):
        read(cell)
