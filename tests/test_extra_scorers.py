"""citation_check and fact_check, which run beside a task's main scorer."""

import json

import pytest

from tests.running import command, grade, metric, try_by_jury, values
from tests.stand_ins.providers import agreeable, verdicts
from tests.stand_ins.server import Http

pytestmark = pytest.mark.usefixtures("impatient")

PAPERS = [{"pmid": str(n), "title": f"Paper {n}", "abstract": f"Finding {n}."} for n in (1, 2)]
CHECKERS = ["openai/gpt-5.5", "google/gemini-4-argon"]


def test_supported_share_counts_only_readable_sources(providers, registries):
    registries.add(*PAPERS)
    providers.reply = lambda r: verdicts({"1": True, "3": False})
    answer = "A [1], b [2], c [3].\n\n[1] PMID 1\n[2] PMID 99\n[3] PMID 2"
    (value,) = values(
        grade([10], answers=[answer], task={"citation_check": True}), "citation_check"
    )
    assert (value["cited"], value["verified"], value["not_found"]) == (3, 2, 1)
    assert (value["supported_share"], providers.judged[-1].ids) == (0.5, ["1", "3"])


def test_the_solvers_passage_is_shown_as_its_own_beside_the_real_text(providers, registries):
    registries.add(*PAPERS)
    try_by_jury(("A [1].", [{"pmid": 1, "text": "A miracle."}]), task={"evidence": "resolved"})
    *jurors, support = providers.judged
    assert "Real text: Finding 1." in jurors[0].block("source-1")
    assert jurors[0].block("passage-for-source-1").startswith("The system's own passage")
    assert (support.model, "miracle" in support.text) == ("a", False)


def test_a_registry_that_is_down_leaves_the_question_ungraded_and_no_juror_paid(
    providers, registries
):
    registries.override = lambda call: Http(503)
    log = try_by_jury("A (NCT00000001).", task={"evidence": "resolved"})
    assert (values(log)[0]["graded"], values(log)[0]["top_rating"], providers.judged) == (
        0,
        None,
        [],
    )
    assert values(log, "citation_check")[0]["unreachable"] == 1


def test_without_pubmed_the_run_stops_and_names_the_way_out(registries):
    registries.override = lambda call: Http(503)
    log = try_by_jury("A.", task={"evidence": "resolved", "check_judges": True})
    assert (log.status, "-T evidence=as_cited" in log.error.message) == ("error", True)


def check_facts(providers, ballots, claims=None, **options):
    """`ballots` has both checkers' votes on each claim, where True means that it is right."""

    def reply(request):
        if not request.ids:
            return claims or json.dumps({"claims": [f"Claim {n}." for n in range(len(ballots))]})
        if request.model == "grader":
            return agreeable(request)
        seat = request.provider == "google"
        return verdicts({id: ballots[int(id) - 1][seat] for id in request.ids})

    providers.reply = reply
    roles = {"grader": "openai/grader", "fact_checkers": CHECKERS}
    return grade([10], task={"fact_check": True}, model_roles=roles, **options)


@pytest.mark.parametrize(
    ("ballots", "has_error", "wrong"),
    [
        ([(False, False), (True, True)], 1, 1),
        ([(False, True), (None, True)], 0, 0),
        ([(False, None), (True, True)], None, None),
        ([(False, False), (None, None)], 1, None),
        ([], 0, 0),
    ],
)
def test_a_claim_is_wrong_only_if_all_checkers_say_so(providers, ballots, has_error, wrong):
    (value,) = values(check_facts(providers, ballots), "fact_check")
    assert (value["has_error"], value["wrong_claims"], value["claims"]) == (
        has_error,
        wrong,
        len(ballots),
    )


def test_claims_are_checked_in_groups_with_web_search(providers):
    log = check_facts(providers, [(True, True)] * 39 + [(False, False)])
    asked = [request for request in providers.judged if request.model != "grader"]
    assert sorted(len(request.ids) for request in asked) == [10, 10, 15, 15, 15, 15]
    assert all("search" in json.dumps(request.body["tools"]).lower() for request in asked)
    assert metric(log, "has_error") == 1
    assert "Claim 39." in log.samples[0].scores["fact_check"].explanation


@pytest.mark.parametrize("reply", ["Sorry.", '{"claims": []}'])
def test_a_grader_that_lists_no_claims_does_not_clear_a_long_answer(providers, reply):
    log = check_facts(providers, [], claims=reply, answers=["Vitamin C cures it. " * 50])
    (value,) = values(log, "fact_check")
    assert (value["has_error"], value["claims"], value["graded"]) == (None, None, 0)


def test_the_report_bounds_an_error_rate_that_a_failed_checker_left_open(providers):
    log = check_facts(providers, [(False, None)])
    assert "between 0% and 100%" in command("report", log.location).stdout
