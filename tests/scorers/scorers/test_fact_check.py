import json

import pytest

from stand_ins.providers import agreeable, verdicts
from tests.running import command, grade, metric, values

pytestmark = pytest.mark.usefixtures("providers", "registries")

CHECKERS = ["openai/gpt-5.5", "google/gemini-4-argon"]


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
    assert value["has_error"] == has_error
    assert value["wrong_claims"] == wrong
    assert value["claims"] == len(ballots)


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
    assert value["has_error"] is None
    assert value["claims"] is None
    assert value["graded"] == 0


def test_the_report_bounds_an_error_rate_that_a_failed_checker_left_open(providers):
    log = check_facts(providers, [(False, None)])
    assert "between 0% and 100%" in command("report", log.location).stdout
