"""citation_check, which runs beside a task's main scorer."""

import json

import pytest

from stand_ins.providers import agreeable
from stand_ins.server import Http
from tests.running import grade, try_by_jury, values

pytestmark = pytest.mark.usefixtures("providers", "registries", "impatient")

PAPERS = [
    {"pmid": str(n), "title": f"Paper {n}", "abstract": f"Finding {n} is that rest helps people."}
    for n in (1, 2)
]


def test_supported_share_counts_only_readable_sources(providers, registries):
    registries.add(*PAPERS)

    def reply(request):
        verdicts = json.loads(agreeable(request))["verdicts"]
        return json.dumps({"verdicts": [*verdicts[:-1], verdicts[-1] | {"support": "none"}]})

    providers.reply = reply
    answer = "A is so [1]. B is so [2]. C is so [3].\n\n[1] PMID 1\n[2] PMID 99\n[3] PMID 2"
    (value,) = values(
        grade([10], answers=[answer], task={"citation_check": True}), "citation_check"
    )
    assert value["cited"] == 3
    assert value["verified"] == 2
    assert value["not_found"] == 1
    assert value["supported_share"] == 0.5
    assert value["statements"] == 3


def test_the_solvers_passage_is_shown_as_its_own_beside_the_real_text(providers, registries):
    registries.add(*PAPERS)
    try_by_jury(("A [1].", [{"pmid": 1, "text": "A miracle."}]), task={"evidence": "resolved"})
    *jurors, support = providers.judged
    assert "Real text: Finding 1 is" in jurors[0].block("source-1")
    assert jurors[0].block("passage-for-source-1").startswith("The system's own passage")
    assert support.model == "a"
    assert "miracle" not in support.text


def test_a_registry_that_is_down_leaves_the_question_ungraded_and_no_juror_paid(
    providers, registries
):
    registries.override = lambda call: Http(503)
    log = try_by_jury("A (NCT00000001).", task={"evidence": "resolved"})
    assert values(log)[0]["graded"] == 0
    assert values(log)[0]["top_rating"] is None
    assert providers.judged == []
    (checked,) = values(log, "citation_check")
    assert checked["unreachable"] == 1
    assert checked["citations_graded"] == 0
    no_all_clear = ("not_found", "mismatched", "contradicted", "confirmed")
    assert [checked[key] for key in no_all_clear] == [None] * 4


def test_without_pubmed_the_run_stops_and_names_the_way_out(registries):
    registries.override = lambda call: Http(503)
    log = try_by_jury("A.", task={"evidence": "resolved", "check_judges": True})
    assert log.status == "error"
    assert "-T evidence=as_cited" in log.error.message
