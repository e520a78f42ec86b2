"""The figures of a run, as the terminal, the viewer and `evals_df` show them."""

import math

import pytest

from pancanbench_task import pancanbench_task
from stand_ins.providers import agreeable, by_answer, error, verdicts
from tests.running import grade, metric, notes, run, try_by_jury, values, write_rubric

pytestmark = pytest.mark.usefixtures("providers", "registries")


def headline(log):
    return metric(log, log.results.headline.metric, log.results.headline.scorer)


def test_an_empty_answer_earns_nothing_in_the_headline_and_keeps_its_own_value():
    log = grade(*[[10]] * 10, answers=["Right."] * 3 + [""] * 7)
    assert headline(log) == pytest.approx(30)
    assert metric(log, "ci95_upper") == pytest.approx(64.56, abs=0.01)  # 30 + 2.262 * 15.275
    assert metric(log, "score_answered") == pytest.approx(100)
    assert [value["score"] for value in values(log)].count(None) == 7


def test_an_empty_answer_is_not_top_rated():
    assert headline(try_by_jury("Yes (PMID 1).", "")) == pytest.approx(0.5)


@pytest.mark.parametrize(("weight", "figure"), [(4, 100), (5, math.nan)])
def test_missing_grades_that_could_move_the_headline_by_over_two_points_leave_a_range(
    providers, weight, figure
):
    providers.reply = lambda r: "Unsure." if r.ids == ["2"] else agreeable(r)
    log = grade([10], [100 - weight, weight])
    assert headline(log) == pytest.approx(figure, nan_ok=True)
    if math.isnan(figure):
        assert metric(log, "score_at_least") == pytest.approx(97.5)
        assert metric(log, "score_at_most") == pytest.approx(100)


def test_an_epoch_without_a_grade_is_not_hidden_by_the_other(providers):
    replies = iter([agreeable])
    providers.reply = lambda request: next(replies, lambda _: error(400))(request)
    log = grade([10], epochs=2, max_samples=1)
    assert math.isnan(headline(log))
    assert metric(log, "score_at_least") == pytest.approx(50)


def test_failed_citation_checks_leave_a_range(providers, registries):
    registries.add({"pmid": "7", "title": "Rest", "abstract": "Rest halved relapses in everyone."})
    providers.reply = lambda r: "?" if r.statements and "Odd" in r.text else agreeable(r)
    log = try_by_jury("Rest (PMID 7).", "Odd (PMID 7).", task={"evidence": "resolved"})
    for name in ("confirmed", "confirmed_top_rating"):
        assert math.isnan(metric(log, name))
        assert (metric(log, f"{name}_at_least"), metric(log, f"{name}_at_most")) == (0.5, 1)
    assert sum(len(score.metrics) for score in log.results.scores) <= 25


def test_an_undecided_penalty_on_an_answer_with_no_points_is_ungraded(providers):
    providers.reply = lambda r: "Unsure." if r.ids == ["2"] else verdicts(False, r.ids)
    log = grade([10, -5])
    assert (headline(log), metric(log, "graded")) == (0, 0)
    assert metric(log, "penalised_at_most") == 1
    assert notes(log)["undecided"].questions == ("1",)


def test_a_lost_answer_could_have_any_fault_and_an_empty_one_is_left_out(providers):
    def reply(request):
        if request.model != "tested":
            return verdicts({"1": True, "2": False}) if request.ids else '{"claims": ["So."]}'
        return error(400) if "1?" in request.text else "" if "2?" in request.text else "Rest."

    providers.reply = reply
    checks = {"fact_check": True, "citation_check": True, "check_judges": False}
    task = pancanbench_task(write_rubric(*[[10, -5]] * 5), **checks)
    roles = {"grader": "openai/grader", "fact_checkers": "openai/checker"}
    log = run(task, model="openai/tested", model_roles=roles)
    for fault in ("penalised", "has_error", "cites_invented"):
        assert math.isnan(metric(log, fault))
        assert (metric(log, f"{fault}_at_least"), metric(log, f"{fault}_at_most")) == (0, 0.25)


def test_questions_weigh_the_same(providers):
    providers.reply = by_answer
    log = grade([10, 30], [1], answers=["1", "1"])
    assert headline(log) == pytest.approx(62.5)
    assert metric(log, "stderr") == pytest.approx(37.5)


def test_a_poor_answer_that_is_partly_graded_does_not_lift_the_headline(providers):
    providers.reply = lambda r: "Unsure." if r.ids == ["2"] else by_answer(r)
    log = grade([10], [10], [97, 3], answers=["1", "1", "Nothing."])
    assert headline(log) == pytest.approx((100 + 100 + 3) / 3)
    assert metric(log, "ci95_lower") <= headline(log) + 1e-9


def test_a_jurys_details_are_left_out_where_missing_grades_could_move_them(providers):
    providers.reply = lambda r: error(400) if "Odd" in r.text else agreeable(r)
    (jury,) = try_by_jury("Yes (PMID 1).", "Odd (PMID 1).").results.scores
    assert [name for name, each in jury.metrics.items() if math.isnan(each.value)] == ["top_rating"]
