"""In private mode nothing is looked up outside the library."""

import json
from pathlib import Path

import anyio
import pytest

from clinical_evals.lookup.find import check_registries
from clinical_evals.lookup.library import read_library
from clinical_evals.lookup.pubmed import pubmed
from clinical_evals.lookup.resolve import resolve
from clinical_evals.lookup.work import Uncheckable
from clinical_evals.sources.source import Citation

TITLE = "Aspirin for stroke prevention in older adults"


@pytest.fixture(autouse=True)
def private_with_a_warm_cache(registries, site, monkeypatch):
    registries.add({"pmid": "7", "title": TITLE, "abstract": "It helped."})
    assert anyio.run(resolve, [Citation(pmid="7")])[0].was_read
    registries.calls.clear()
    monkeypatch.setenv("CLINICAL_EVALS_PRIVATE", "1")
    yield
    assert registries.calls == site.requests == []


@pytest.mark.parametrize(
    "cited",
    [
        {"pmid": "7"},
        {"pmid": "0"},
        {"pmid": "7", "doi": "10.1000/a", "nct": "NCT00000001"},
        {"pmcid": "PMC70"},
        {"nct": "NCT00000001"},
        {"url": "https://a.test/", "link_title": TITLE},
        {"reference": "Clinic letter about Nora Okafor, ward 4, March 2025"},
    ],
)
def test_a_source_outside_the_library_is_unverified(cited):
    (found,) = anyio.run(resolve, [Citation(**cited)])
    assert (found.status, found.real_text, found.was_down) == ("unverified", None, False)
    assert "private mode" in found.note


def test_the_library_is_read_as_it_is():
    rows = [
        {"title": TITLE, "pmid": "7", "abstract": ""},
        {"title": "Gout", "abstract": "Ours.", "doi": "10.1000/a"},
    ]
    Path("library.json").write_text(json.dumps(rows))
    cited = [Citation(number=1, pmid="7"), Citation(number=2, title="Gout", pmid="8")]
    found = anyio.run(resolve, cited, read_library("library.json"))
    read = [(source.status, source.real_text) for source in found]
    assert read == [("verified", None), ("verified", "Ours."), ("unverified", None)]


def test_the_preflight_check_asks_nothing():
    assert anyio.run(check_registries) == []


def test_a_search_is_refused():
    async def search():
        await pubmed().search("aspirin", 5)

    with pytest.raises(Uncheckable, match="private mode"):
        anyio.run(search)
