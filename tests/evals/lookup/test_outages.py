"""A passing fault is waited out, and a lasting one is not. Waits are a hundredth of real ones."""

import itertools

import anyio
import pytest

from clinical_evals.lookup.find import check_registries
from clinical_evals.lookup.resolve import resolve
from clinical_evals.lookup.work import Unreachable
from clinical_evals.sources.source import Citation
from stand_ins.server import Http


@pytest.fixture(autouse=True)
def papers(registries, impatient, monkeypatch):
    monkeypatch.setattr("clinical_evals.lookup.service.BACKOFF_SECONDS", 0.01)
    for n in range(1, 11):
        registries.add({"pmid": str(n), "doi": f"10.1000/{n}", "title": "Gout", "abstract": "Ow."})


def statuses(kind, prefix=""):
    cited = [Citation(**{kind: f"{prefix}{n}"}) for n in range(1, 11)]
    return [source.status for source in anyio.run(resolve, cited)]


@pytest.mark.parametrize(
    ("path", "kind", "prefix"), [("efetch.fcgi", "pmid", ""), ("esearch.fcgi", "doi", "10.1000/")]
)
def test_a_fault_that_outlasts_the_attempts_is_waited_out(registries, path, kind, prefix):
    faults = itertools.repeat(Http(500), 12)
    registries.override = lambda call: next(faults, None) if call.path == path else None
    assert statuses(kind, prefix) == ["verified"] * 10


def test_a_lasting_outage_is_waited_for_once_and_not_for_each_source(registries, monkeypatch):
    monkeypatch.setattr("clinical_evals.lookup.service._PATIENCE", 20)
    registries.override = lambda call: Http(500)
    assert statuses("pmid") == ["unreachable"] * 10
    probes_and_attempts = 20 // 5 + 3 * 3
    assert len(registries.calls) <= probes_and_attempts


def test_records_that_always_fail_do_not_cut_off_the_others(registries):
    registries.override = lambda call: (
        Http(500) if {"2", "3", "4"}.intersection(call.params["id"].split(",")) else None
    )
    assert statuses("pmid") == ["verified", *["unreachable"] * 3, *["verified"] * 6]


def test_a_refusal_is_not_waited_for(registries):
    registries.override = lambda call: Http(403)
    assert anyio.run(resolve, [Citation(pmid="2")])[0].status == "unreachable"
    assert len(registries.calls) == 3


def test_the_preflight_does_not_wait(registries):
    registries.override = lambda call: Http(500)
    with pytest.raises(Unreachable):
        anyio.run(check_registries)
    assert len(registries.calls) == 3
