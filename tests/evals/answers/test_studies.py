"""What is one source and what is two. The samples are model-written."""

import pytest

from clinical_evals import Source
from clinical_evals.answers.answer import read_answer
from clinical_evals.answers.source_lists import listed_sources

REAL = "Adeyemi R, Solberg K. Ginger capsules for nausea during chemotherapy. Gut. 2022;4:10-18."
SECOND = "Ginger in frail adults on dialysis: a cohort study"


def read(entry):
    return read_answer(f"Two trials agree [1].\n\nReferences\n1. {entry}").sources


@pytest.mark.parametrize("between", ["; ", ". ", "; see also ", "；", "\n"])
@pytest.mark.parametrize("authors", ["Marlow B.", "Marlow et al.", "Marlow, B. (2024)."])
@pytest.mark.parametrize("doi", ["10.5555/gv.999", None])
def test_a_second_study_in_an_entry_is_a_source_with_the_same_marker(between, authors, doi):
    second = f"{authors} {SECOND}. Gut Notes. 2024. {doi or ''}".strip()
    one, two = read(f"{REAL} PMID: 91100001{between}{second}")
    assert (one.reference, one.identifiers()) == (f"{REAL} PMID: 91100001", {"pmid": "91100001"})
    assert (two.reference, two.title, two.doi) == (second, SECOND, doi)
    assert one.markers == two.markers == ("1",)


def test_a_study_without_an_identifier_does_not_borrow_the_next_ones():
    one, two = read(f"Marlow B. {SECOND}. Gut Notes. 2024; {REAL} PMID 91100001")
    assert (one.title, one.pmid, two.pmid) == (SECOND, None, "91100001")


def test_an_attached_reference_is_split_too():
    attached = listed_sources("", [f"{REAL} PMID 91100001; Marlow B. {SECOND}. doi:10.5555/gv.9"])
    sources = read_answer("They agree [1].", attached).sources
    assert [s.identifiers() for s in sources] == [{"pmid": "91100001"}, {"doi": "10.5555/gv.9"}]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("doi", ["10.5555/a", "10.5555/b"]),
        ("doi", ["10.5555/a", "10.5555/a/2"]),
        ("nct", ["NCT01234567", "NCT09999999"]),
    ],
)
def test_a_second_identifier_of_one_kind_is_a_source(kind, values):
    sources = read(f"{REAL} PMID 91100001. {', '.join(values)}")
    assert [source.identifiers()[kind] for source in sources] == values


@pytest.mark.parametrize(
    "entry",
    [
        f"Marlow B; Ng A; Li C. {SECOND}. Gut. 2024; 3: 1-9. PMID 1; PMCID: PMC123.",
        "(ng2020gout pages 1-2): Al Ng. Gout in men; A cohort of ten. Gut, 2020. PMID 1",
        f"Marlow B, et al; Ginger Trial Study Group. {SECOND}. Gut. 2024. doi:10.5555/a",
        f"[{SECOND}](https://pubmed.gov/1). Marlow B. Journal of clinical gut studies. 2024.",
        f"{REAL} PMID 1; full text is free from the publisher at https://doi.org/10.5555/a",
        f"{REAL} https://www.nature.com/articles/bjc2015123 doi:10.1038/bjc.2015.123",
    ],
)
def test_one_study_stays_one_source(entry):
    assert len(read(entry)) == 1


@pytest.mark.parametrize(
    ("address", "doi"),
    [
        ("nature.com/articles/s41591-020-9999-1.pdf", "10.1038/s41591-020-9999-1"),
        ("www.nature.com/articles/nm.4000/figures/1?a=b", "10.1038/nm.4000"),
        ("www.biorxiv.org/content/10.64898/2026.01.05.69v2.article-info", "10.64898/2026.01.05.69"),
        ("doi.org/10.64898/2026.01.05.69v1", "10.64898/2026.01.05.69"),
    ],
)
def test_a_publishers_address_gives_its_doi(address, doi):
    assert [source.doi for source in read(f"https://{address}")] == [doi]


@pytest.mark.parametrize("heading", ["**Key sources:**", "## Sources", "Fuentes principales:"])
@pytest.mark.parametrize("listed", ["1. Eggs and dairy\n2. Fish", "- Salmon (2000 IU)\n- Eggs"])
def test_sources_of_protein_are_no_works(heading, listed):
    advice = f"{heading}\n{listed}"
    assert read_answer(f"Eat protein.\n\n{advice}").sources == ()
    answer = read_answer(f"Eat protein [1].\n\n{advice}\n\n## References\n1. {REAL}")
    assert [source.reference for source in (*answer.sources, *answer.uncited)] == [REAL]


def test_a_bare_title_under_sources_is_a_work_once_it_is_marked():
    assert [s.title for s in read_answer(f"Eat [1].\n\nSources\n1. {SECOND}").sources] == [SECOND]


@pytest.mark.parametrize(
    "named",
    ["(Marlow 2024)", "(Marlow et al., 2024)", "in Marlow and Ng (2024)", "Marlow等（2024）"],
)
@pytest.mark.parametrize(
    "entry", ["Marlow B. {}. 2024.", "B. Marlow, {}, 2024", "{}. Marlow, 2024"]
)
def test_author_and_year_cite_a_listed_entry(named, entry):
    listed = f"1. {REAL}\n2. {entry.format(SECOND)}\n3. Marlow B. Gout in older men. Gut. 2019."
    answer = read_answer(f"Rest [1]. Walk {named}.\n\nReferences\n{listed}")
    assert [source.number for source in answer.sources] == [1, 2]


@pytest.mark.parametrize("notice", ["Erratum in:", "Comment in:"])
def test_a_notice_is_listed_for_checking_and_is_not_cited(notice):
    entry = f"Ng A. Gout in older adults. 2020. doi:10.1000/a. {notice} Gut. 2021. doi:10.1000/b"
    answer = read_answer(f"Rest [1].\n\nReferences\n1. {entry}")
    assert [source.doi for source in answer.sources] == ["10.1000/a"]
    assert [source.doi for source in answer.uncited] == ["10.1000/b"]


def test_an_attached_link_to_another_paper_is_a_source():
    answer = read_answer("Rest [1].", [Source(pmid="11", url="https://pubmed.gov/22")])
    assert [(s.pmid, s.markers) for s in answer.sources] == [("11", ("1",)), ("22", ("1",))]
