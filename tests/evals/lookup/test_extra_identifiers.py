"""Every identifier in a citation is checked. The papers are invented."""

import json
from pathlib import Path

import anyio
import pytest

from clinical_evals.lookup.library import read_library
from clinical_evals.lookup.resolve import resolve
from clinical_evals.sources.source import Citation
from stand_ins.public_data import DATA
from stand_ins.server import Http
from tests.needs import needs_data
from tests.running import try_by_jury

pytestmark = pytest.mark.usefixtures("impatient")

TITLE = "Aspirin for stroke prevention in older adults"
PAPER = {"pmid": "7", "doi": "10.1000/a", "title": TITLE, "abstract": "It helped.", "year": 2018}
OTHER = {"pmid": "8", "doi": "10.1000/b", "title": "Yoga and sleep in nurses", "abstract": "No."}
TRIALS = {
    "NCT00000001": "ASPREE: Aspirin in the Elderly",
    "NCT00000002": "Zinc for Colds at School",
}


@pytest.fixture(autouse=True)
def held(registries):
    registries.add(PAPER | {"authors": ["Ng A"]}, OTHER)
    registries.works.append({"DOI": "10.1101/preprint", "title": [TITLE], "abstract": "Early."})
    for nct, title in TRIALS.items():
        names = {"nctId": nct, "briefTitle": title}
        registries.studies[nct] = {"protocolSection": {"identificationModule": names}}


def look_up(library=None, **ids):
    cited = Citation(number=1, markers=("1",), reference=f"Ng A. {TITLE}. 2018.", **ids)
    return anyio.run(resolve, [cited], library)


def statuses(sources):
    return [source.status for source in sources]


def library_of(**row):
    Path("library.json").write_text(json.dumps([{"title": TITLE, "abstract": "Ours."} | row]))
    return read_library("library.json")


@pytest.mark.parametrize(
    ("extra", "status"),
    [
        ({"doi": "10.1000/invented"}, "not_found"),
        ({"doi": "10.1000/a99"}, "not_found"),
        ({"doi": "10.1000/a99", "url": "https://doi.org/10.1000/a99"}, "not_found"),
        ({"pmcid": "PMC999"}, "not_found"),
        ({"nct": "NCT09999999"}, "not_found"),
        ({"doi": "10.1000/b"}, "mismatched"),
        ({"nct": "NCT00000002"}, "mismatched"),
    ],
)
def test_an_identifier_that_is_not_the_works_own_becomes_a_source(extra, status):
    paper, other = found = look_up(pmid="7", **extra)
    assert (paper.status, paper.identifiers()) == ("verified", {"pmid": "7"})
    assert (other.status, other.identifiers()) == (status, extra)
    assert (other.number, other.markers) == (1001, ("1",))
    assert anyio.run(resolve, found) == found


@pytest.mark.parametrize(
    "extra",
    [
        {"doi": "10.1000/A."},
        {"doi": "10.1000/a/12345", "url": "https://a.test/doi/10.1000/a/12345"},
        {"doi": "10.1101/preprint"},
        {"nct": "NCT00000001"},
    ],
)
def test_the_works_own_doi_preprint_and_registration_stay_with_it(registries, extra):
    (found,) = look_up(pmid="7", **extra)
    assert (found.status, found.real_text, found.note) == ("verified", "It helped.", None)
    registries.calls.clear()
    assert anyio.run(resolve, [found.model_copy(update={"status": None})]) == (found,)
    assert registries.calls == []


def test_a_link_to_where_the_paper_was_read_of_is_no_mismatch(registries):
    registries.add(OTHER | {"pmcid": "PMC800", "body": "<p>Ng found that it helped.</p>"})
    found = look_up(pmid="7", pmcid="PMC800", url="https://a.test/articles/PMC800/")
    assert [(s.status, s.real_text) for s in found] == [
        ("verified", "It helped."),
        ("verified", "No."),
    ]


def test_a_doi_that_pubmed_lacks_is_told_by_its_authors_when_the_title_is_translated(registries):
    registries.add(PAPER | {"doi": None, "authors": ["Ng A"]})
    original = {"title": ["Aspirina contra el ictus"], "issued": {"date-parts": [[2018]]}}
    registries.works.append(original | {"DOI": "10.1000/es", "author": [{"family": "Ng"}]})
    assert statuses(look_up(pmid="7", doi="10.1000/es")) == ["verified"]


@needs_data
def test_a_registration_that_pubmed_lists_needs_no_request(registries):
    record = (DATA / "services/pubmed/efetch_rct_nct_29768149.xml").read_text()
    only_in_the_data_bank = record.replace("NCT02149199", "", record.count("NCT02149199") - 1)
    registries.override = lambda call: Http(200, only_in_the_data_bank)
    found = anyio.run(resolve, [Citation(pmid="29768149", nct="NCT02149199")])
    assert statuses(found) == ["verified"]
    assert {call.service for call in registries.calls} == {"pubmed"}


def test_each_invented_identifier_gets_a_number_that_is_free():
    cited = [
        Citation(number=1, pmid="7", doi="10.1000/x", nct="NCT09999999"),
        Citation(number=1001, pmid="8"),
    ]
    assert [source.number for source in anyio.run(resolve, cited)] == [1, 1001, 2001, 3001]


@pytest.mark.parametrize(("pmid", "status"), [("9", "not_found"), ("8", "mismatched")])
def test_a_right_doi_does_not_hide_a_wrong_pmid(pmid, status):
    assert statuses(look_up(pmid=pmid, doi="10.1000/a")) == [status, "verified"]


@pytest.mark.parametrize("nct", ["NCT00000001", "NCT09999999"])
def test_an_outage_accuses_nothing_and_a_retry_gives_the_usual_result(registries, nct):
    registries.override = lambda call: Http(503) if call.service == "trials" else None
    found = look_up(pmid="7", nct=nct)
    assert statuses(found) == ["unreachable"]
    registries.override = lambda call: None
    assert anyio.run(resolve, found) == look_up(pmid="7", nct=nct)


@pytest.mark.parametrize(
    ("pmid", "expected"),
    [("9", ["verified", "not_found"]), ("8", ["verified", "mismatched"]), ("7", ["verified"])],
)
def test_a_library_title_does_not_vouch_for_the_pmid_beside_it(pmid, expected):
    found = look_up(library_of(), pmid=pmid)
    assert statuses(found) == expected
    assert found[0].real_text == "Ours."


def test_a_retraction_that_the_further_identifier_shows_is_flagged(registries):
    registries.add(PAPER | {"retracted": True})
    (found,) = look_up(library_of(), pmid="7")
    assert found.retracted


@pytest.mark.parametrize("cited", ["[2]", "(Marlow 2024)", "in a study by Marlow"])
def test_jurors_are_told_of_an_invented_entry_however_it_is_cited(providers, cited):
    invented = "Marlow B. Ginger in frail adults on dialysis. 2024. doi:10.1000/invented"
    listed = f"References\n1. Ng A. {TITLE}. 2018. PMID 7\n2. {invented}"
    try_by_jury(f"It helps [1], also {cited}.\n\n{listed}", task={"evidence": "resolved"})
    blocks = [request.block("source-2") for request in providers.judged if not request.statements]
    assert len(blocks) == 3
    assert all("Marlow" in block and "not_found" in block for block in blocks)
