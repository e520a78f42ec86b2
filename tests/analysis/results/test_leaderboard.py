import json

import pytest
from statsmodels.stats.proportion import proportion_confint

from clinical_analysis.results.leaderboard import leaderboard
from clinical_analysis.runs.reading import read_runs
from stand_ins.providers import verdicts
from tests.analysis.small_runs import (
    as_release,
    edited,
    note_kinds,
    printed,
    rated,
    scored,
    standings,
    stopped_after,
    with_outages,
)
from tests.running import as_json, command, grade, try_by_jury

pytestmark = pytest.mark.usefixtures("providers", "registries")


@pytest.mark.slow
def test_systems_are_told_apart_only_after_the_correction(providers):
    providers.reply = lambda r: verdicts(r.block("answer") == "yes", r.ids)
    for system, right in {"best": 12, "next": 8, "worst": 0}.items():
        grade(*[[10]] * 12, answers=["yes"] * right + ["no"] * (12 - right), system=system)
    (board,) = as_json("report", "logs")["leaderboards"]
    assert [(s["system"], s["not_told_apart_from"]) for s in board["standings"]] == [
        ("best", []),
        ("next", []),
        ("worst", []),
    ]
    # A second pair as close as best and next (p = 0.039) doubles their corrected p.
    grade(*[[10]] * 12, answers=["yes"] * 4 + ["no"] * 8, system="third")
    (board,) = as_json("report", "logs")["leaderboards"]
    assert board["standings"][0]["not_told_apart_from"] == ["next"]
    for pair in board["pairs"]:
        assert (pair["ci_low"] > 0) is (pair["outcome"] == "ahead")


def test_the_result_without_the_systems_own_juror_is_shown(providers):
    providers.reply = lambda request: verdicts(request.provider != "google", request.ids)
    try_by_jury("A.", "B.", jury=None, system="gpt-5")
    ((standing,),) = [board["standings"] for board in as_json("report", "logs")["leaderboards"]]
    assert standing["mean"] == 1
    assert standing["without_own_provider"]["mean"] == 0


def test_a_system_does_not_rise_by_leaving_questions_empty(providers):
    scored(providers, "+++.......", "silent")
    scored(providers, "+++0000000", "wrong")
    scored(providers, "++++++++00", "good")
    found = standings()
    assert list(found) == ["good", "wrong", "silent"]
    assert found["silent"]["mean"] == 100
    assert found["silent"]["worst_case"] == 30
    assert found["silent"]["best_case"] == 100
    assert "good" not in found["silent"]["not_told_apart_from"]
    assert found["silent"]["headline"]["mean"] == pytest.approx(30)
    assert "silent 30.0 " in printed("report", "logs")


def test_the_worst_and_best_case_cover_what_an_unfinished_run_lacks(providers):
    stopped_after(3, scored(providers, "88", epochs=2))
    (standing,) = standings().values()
    assert standing["worst_case"] == 60
    assert standing["best_case"] == 85
    assert "unfinished" in note_kinds(standing)
    said = printed("report", "logs")
    assert "60.0 to 85.0" in said and "80.0" not in said


def test_a_poor_answer_that_is_partly_graded_does_not_lift_the_headline(providers):
    def reply(request):
        is_poor = request.block("answer") == "Poor."
        return "Hm." if is_poor and request.ids == ["2"] else verdicts(not is_poor, request.ids)

    providers.reply = reply
    grade(*[[97, 3]] * 3, answers=["Good.", "Good.", "Poor."])
    headline = standings()["mine"]["headline"]
    assert headline["is_range"] or headline["mean"] <= 203 / 3 + 1e-9


def test_a_system_with_nothing_graded_is_not_compared(providers):
    for system, marks in {"best": "++", "silent": "..", "ungraded": "??"}.items():
        scored(providers, marks, system)
    found = standings()
    assert [standing["not_told_apart_from"] for standing in found.values()] == [[], [], []]
    assert "nothing_graded" in note_kinds(found["silent"])


def test_a_trial_has_its_own_board_and_is_no_benchmark_result(providers):
    as_release(scored(providers, "++++"))
    as_release(scored(providers, "++++", limit=2))
    boards = as_json("report", "logs")["leaderboards"]
    assert [board["benchmark_result"] for board in boards] == [True, False]
    assert [board["standings"][0]["system"] for board in boards] == ["mine"] * 2
    assert boards[0]["caveat"] is None
    assert "2 of the 4" in boards[1]["caveat"]
    assert boards[1]["caveat"] in printed("report", "logs")

    unfinished = stopped_after(3, boards[0]["standings"][0]["log"])
    assert as_json("report", unfinished)["leaderboards"][0]["benchmark_result"] is False


def test_a_custom_rubric_is_no_benchmark_result():
    grade([10])
    (board,) = as_json("report", "logs")["leaderboards"]
    assert (board["benchmark_result"], board["caveat"]) == (False, None)


def test_the_headline_is_not_rounded_twice(providers):
    providers.reply = lambda request: verdicts({id: id == "1" for id in request.ids})
    grade([35, 30])
    assert standings()["mine"]["mean"] == pytest.approx(100 * 35 / 65, abs=1e-9)
    assert " 53.8 " in command("report", "logs").stdout


def test_lost_ratings_are_split_by_cause_and_by_group(providers):
    rated(providers, "+0us0.")
    board = leaderboard(read_runs(["logs"]), by="ward_name")
    (standing,) = board.standings
    assert standing.lost == {"no source": 1, "none readable": 0, "no match": 2, "unfaithful": 1}
    odd, even = standing.groups["Odd"], standing.groups["Even"]
    assert odd.mean == pytest.approx(1 / 3)
    assert (odd.ci_low, odd.ci_high) == pytest.approx(proportion_confint(1, 3, method="wilson"))
    assert odd.lost["unfaithful"] == 1
    assert even.n == 2
    assert even.best_case == pytest.approx(1 / 3)
    said = printed("report", "logs", "--by", "ward_name")
    assert "Odd mine 33.3 (6.1 to 79.2) 3 of 3" in said
    assert "mine 1 0 2 1" in said


def test_each_scorer_has_its_own_coverage(providers):
    providers.reply = lambda request: verdicts(True, request.ids) if request.ids else "Sorry."
    roles = {"grader": "openai/grader", "fact_checkers": "openai/checker"}
    grade([10], [10], answers=["Rest.", ""], task={"fact_check": True}, model_roles=roles)
    assert standings()["mine"]["coverage"] == {
        "pancan_rubric": {"answered": 1, "graded": 1},
        "fact_check": {"answered": 1, "graded": 0},
    }
    assert standings()["mine"]["faults"]["claims"]["unchecked_answers"] == 1


def test_the_rate_of_factual_errors_is_a_range_while_a_check_is_undecided(providers):
    def reply(request):
        if not request.ids:
            return json.dumps({"claims": [request.block("answer")]})
        if "Rum cures" in request.text and "checker" in request.model:
            return "Hm."
        return verdicts("Tea cures" not in request.text, request.ids)

    providers.reply = reply
    roles = {"grader": "openai/grader", "fact_checkers": "openai/checker"}
    for answer, shown in {"Tea cures.": "50.0 (9.5 to 90.5)", "Rum cures.": "0.0 to 50.0"}.items():
        log = grade(
            [10], [10], answers=["Rest.", answer], task={"fact_check": True}, model_roles=roles
        )
        assert shown in printed("report", log.location)
    assert standings(log.location)["mine"]["has_error"]["is_range"]


def test_the_five_items_are_given_by_majority_and_by_juror(providers):
    providers.reply = lambda request: verdicts(request.model != "c", request.ids)
    try_by_jury(*[("A [1].", [{"title": "A trial"}])] * 2)
    standing = standings()["mine"]
    for item, share in standing["item_shares"].items():
        assert (standing["items"][item]["mean"], share["mean"]) == pytest.approx((1, 2 / 3))


def test_an_undecided_penalty_on_a_score_of_zero_is_a_check_that_did_not_happen(providers):
    providers.reply = lambda r: "Hm." if r.ids == ["2"] else verdicts(False, r.ids)
    grade([10, -4])
    standing = standings()["mine"]
    assert (standing["mean"], standing["fully_graded"]) == (0, 0)
    assert note_kinds(standing)["undecided_penalty"] == ["1"]
    assert "0 of 1" in printed("report", "logs")
    assert command("report", "logs").exit_code == 1


def test_an_outage_comes_with_the_command_that_mends_it(providers):
    log = scored(providers, "+.")
    assert note_kinds(standings()["mine"]) == {"empty": ["2"]}
    with_outages(log)
    assert note_kinds(standings()["mine"]) == {"outage": ["2"]}
    assert "inspect eval-retry" in standings()["mine"]["notes"][0]


@pytest.mark.parametrize(
    ("model", "name", "is_own"), [("openai/tested", "prod-v2", True), ("mockllm/x", "gpt-5", False)]
)
def test_the_own_provider_is_the_models_whatever_the_run_is_called(providers, model, name, is_own):
    def renamed(log):
        log.eval.solver, log.eval.model, log.eval.metadata["system"] = None, model, name
        del log.eval.metadata["saved_as"]

    edited(try_by_jury("A.", "B.", jury=None).location, renamed)
    standing = standings()[name]
    assert ("own_provider" in note_kinds(standing)) is is_own
    assert (standing["without_own_provider"] is not None) is is_own
