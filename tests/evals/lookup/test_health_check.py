"""Trying the registries at a run's start."""

import anyio
import pytest

from clinical_evals.lookup.find import check_registries
from clinical_evals.lookup.work import Unreachable
from stand_ins.server import Http

pytestmark = pytest.mark.usefixtures("impatient")


def test_each_registry_is_asked_once_and_a_pass_is_remembered(registries):
    assert anyio.run(check_registries) == []
    assert anyio.run(check_registries) == []
    asked = sorted(call.service for call in registries.calls)
    assert asked == ["crossref", "doi", "pubmed", "trials"]


@pytest.mark.parametrize(
    ("service", "name"),
    [("crossref", "Crossref"), ("doi", "doi.org"), ("trials", "ClinicalTrials.gov")],
)
def test_a_registry_that_is_down_gets_a_warning_until_it_is_back(registries, service, name):
    registries.override = lambda call: Http(403) if call.service == service else None
    (warning,) = anyio.run(check_registries)
    assert warning.startswith(f"{name} answered with HTTP 403.")
    assert "regrade" in warning
    assert anyio.run(check_registries) == [warning]
    registries.override = lambda call: None
    assert anyio.run(check_registries) == []


def test_without_pubmed_the_check_fails():
    with pytest.raises(Unreachable, match="PubMed did not answer"):
        anyio.run(check_registries)
