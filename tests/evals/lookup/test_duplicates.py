"""A work counts once, however it is cited."""

import json
from pathlib import Path

import anyio
import pytest

from clinical_evals.lookup.library import read_library
from clinical_evals.lookup.resolve import resolve
from clinical_evals.sources.source import Citation
from stand_ins.server import Http

pytestmark = pytest.mark.usefixtures("impatient")

TITLE = "Aspirin for stroke prevention in older adults"
PAPER = {
    "pmid": "7",
    "pmcid": "PMC70",
    "doi": "10.1000/a",
    "title": TITLE,
    "abstract": "It helped.",
}
FORMS = [{"pmid": "7"}, {"pmcid": "PMC70"}, {"doi": "10.1000/A"}, {"title": TITLE}]


@pytest.fixture(autouse=True)
def paper(registries):
    registries.add(PAPER | {"body": "<p>We asked.</p>"})


def numbered(*forms):
    return [Citation(number=n, markers=(str(n),), **form) for n, form in enumerate(forms, 1)]


def test_one_paper_keeps_every_marker_and_passage_and_the_lowest_number():
    cited = numbered({"pmid": "8"}, *(form | {"text": f"On {min(form)}."} for form in FORMS))
    found, invented = anyio.run(resolve, cited[::-1])
    assert invented.status == "not_found"
    assert found.number == 2
    assert found.markers == ("2", "3", "4", "5")
    assert found.text == "On pmid.\nOn pmcid.\nOn doi.\nOn title."
    assert found.full_text == "We asked."


def test_a_mismatched_citation_is_never_merged_away():
    cited = numbered({"pmid": "7"}, {"doi": "10.1000/a", "title": "Yoga improves sleep in nurses"})
    assert [source.status for source in anyio.run(resolve, cited)] == ["verified", "mismatched"]


@pytest.mark.parametrize(
    ("pmid", "pmcid", "found"),
    [
        ("7", "PMC70", [(1, "verified", TITLE)]),
        ("8", "PMC70", [(1, "verified", "Gout"), (1001, "verified", TITLE)]),
        ("9", "PMC70", [(1, "not_found", None), (1001, "verified", TITLE)]),
        ("8", "PMC80", [(1, "verified", "Gout"), (1001, "not_found", None)]),
    ],
)
def test_a_link_beside_another_papers_pmid_is_a_source_of_its_own(registries, pmid, pmcid, found):
    registries.add({"pmid": "8", "title": "Gout", "abstract": "It hurt."})
    cited = numbered({"pmid": pmid, "pmcid": pmcid, "url": f"https://a.test/articles/{pmcid}/"})
    assert [(s.number, s.status, s.real_title) for s in anyio.run(resolve, cited)] == found


def test_a_wrong_doi_is_not_merged_away_with_its_entry():
    found = anyio.run(resolve, numbered({"pmcid": "PMC70"}, {"pmid": "7", "doi": "10.1000/x"}))
    assert [(s.markers, s.status) for s in found] == [
        (("1", "2"), "verified"),
        (("2",), "not_found"),
    ]


def test_works_that_only_share_a_title_stay_apart(registries):
    registries.add({"pmid": "8", "title": TITLE, "abstract": "It did not."})
    assert len(anyio.run(resolve, numbered({"pmid": "7"}, {"pmid": "8"}))) == 2


@pytest.mark.parametrize("settled", [{"pmid": "7"}, {"title": TITLE}])
def test_a_source_that_was_unreachable_joins_the_one_settled_before(registries, settled):
    (first,) = anyio.run(resolve, numbered(settled))
    registries.override = lambda call: Http(503)
    found = anyio.run(resolve, [first, Citation(number=2, markers=("2",), doi="10.1000/a")])
    assert [source.status for source in found] == ["verified", "unreachable"]
    registries.override = lambda call: None
    assert [source.markers for source in anyio.run(resolve, found)] == [("1", "2")]


def test_a_library_document_is_judged_by_the_librarys_text_under_any_identifier():
    rows = [{"pmid": "7", "title": TITLE, "abstract": "Our copy."}]
    rows += [{"title": name, "text": name, "url": "https://wiki.test/"} for name in ("Gout", "Flu")]
    Path("library.json").write_text(json.dumps(rows))
    cited = numbered(*FORMS[::-1], {"title": "Gout"}, {"title": "Flu"}, {"title": "GOUT"})
    found = anyio.run(resolve, cited, read_library("library.json"))
    assert [source.markers for source in found] == [("1", "2", "3", "4"), ("5", "7"), ("6",)]
    assert found[0].real_text == "Our copy."


def test_two_documents_of_one_title_stay_apart_when_another_source_is_tried_again():
    urls = [f"https://wiki.test/{year}" for year in (2020, 2025)]
    Path("library.json").write_text(
        json.dumps([{"title": "Gout", "text": u, "url": u} for u in urls])
    )
    library = read_library("library.json")
    settled = anyio.run(resolve, numbered(*({"url": url} for url in urls)), library)
    found = anyio.run(resolve, [*settled, Citation(number=3, markers=("3",), pmid="7")], library)
    assert [source.markers for source in found] == [("1",), ("2",), ("3",)]
