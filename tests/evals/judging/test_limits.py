"""Rate limits, credit and moderation, as a new account meets them."""

import itertools
import time

import pytest
from inspect_ai.model import BatchConfig, GenerateConfig, get_model

from clinical_evals.judging.failures import PATIENCE_SECONDS, Failure
from stand_ins.providers import Reply, agreeable, error
from stand_ins.refusals import moderated, no_credit, rate_limit, spending_cap
from tests.running import as_json, grade, metric, values

pytestmark = pytest.mark.usefixtures("providers", "registries")

SDKS = ["openai/gpt-5.5", "anthropic/claude-opus-5", "google/gemini-4-argon"]


def reason(log, sample=0):
    return log.samples[sample].scores["pancan_rubric"].explanation


def warnings(log):
    events = (event for sample in log.samples for event in sample.events)
    return [event.message.message for event in events if event.event == "logger"]


@pytest.mark.parametrize("judge", SDKS)
def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(providers, judge):
    providers.reply = lambda r: agreeable(r) if providers.requests[1:] else rate_limit(r, 1.5)
    log = grade([10], grader=judge)
    refused, granted = providers.requests
    assert granted.started - refused.started >= 1.5
    assert values(log)[0]["score"] == 100
    assert any(judge in line and "429" in line for line in warnings(log))


def test_a_rate_limit_uses_up_no_retries_even_in_the_first_check(providers):
    providers.reply = lambda r: agreeable(r) if providers.requests[8:] else rate_limit(r, 0.001)
    log = grade([10], task={"check_judges": True}, max_retries=0)
    assert [request.is_check for request in providers.requests] == [True] * 9 + [False]
    assert metric(log, "graded") == 1


@pytest.mark.slow
def test_a_limit_that_lasts_is_tried_by_one_call_at_a_time(providers):
    def reply(request):
        lasts = time.monotonic() - providers.requests[0].started < 3
        return rate_limit(request, 0.5) if lasts else agreeable(request)

    providers.reply = reply
    log = grade(*[[10]] * 10)
    assert metric(log, "graded") == 1
    assert len(providers.requests) <= 10 + 6 + 10  # the first refusals, the tries, the verdicts
    assert sum("rate limit" in line for line in warnings(log)) == 1


@pytest.mark.parametrize("judge", SDKS)
def test_a_wait_of_over_half_an_hour_is_not_begun(providers, judge):
    providers.reply = lambda request: rate_limit(request, 1801)
    log = grade([10], [10], grader=judge, max_samples=1)
    assert len(providers.requests) == 1
    assert "30 minutes" in reason(log, 1)


def test_a_limit_that_never_ends_is_given_up_on(providers, monkeypatch):
    monkeypatch.setitem(PATIENCE_SECONDS, Failure.RATE_LIMIT, 1)
    providers.reply = lambda request: rate_limit(request, 0.001)
    log = grade([10])
    assert "HTTP 429" in reason(log)
    assert len(providers.requests) < 25


@pytest.mark.parametrize(("judge", "status"), list(zip(SDKS, (503, 529, 503), strict=True)))
def test_an_overload_that_hits_all_calls_is_waited_out(providers, judge, status):
    def reply(request):
        lasts = time.monotonic() - providers.requests[0].started < 1
        return error(status, "Overloaded") if lasts else agreeable(request)

    providers.reply = reply
    log = grade(*[[10]] * 8, grader=judge, max_retries=0)
    assert metric(log, "graded") == 1
    assert any("is overloaded" in line for line in warnings(log))


def test_an_overload_that_never_ends_is_given_up_on(providers, monkeypatch):
    monkeypatch.setitem(PATIENCE_SECONDS, Failure.OVERLOAD, 0.5)
    providers.reply = lambda request: error(503)
    assert "HTTP 503" in reason(grade([10], [10]), 1)


@pytest.mark.parametrize("judge", SDKS[1:])
def test_a_spending_cap_stops_a_judge_at_once_and_is_named(providers, judge):
    providers.reply = spending_cap
    log = grade([10], [10], grader=judge, max_samples=1)
    assert len(providers.requests) == 1
    assert "spending cap" in reason(log, 1)


def test_a_safety_classifier_is_asked_once_and_its_category_and_a_way_out_are_given(providers):
    providers.reply = lambda request: Reply(stop="filter", category="bio")
    log = grade([1, 1, 1, 1], grader=SDKS[1], task={"grading": "question"})
    assert len(providers.requests) == 1
    assert "category bio" in reason(log)
    assert "another judge" in reason(log)


def test_a_reply_that_broke_the_schema_is_asked_again(providers):
    def reply(request):
        broken = Reply(agreeable(request).replace("true", "false"), "schema_enforcement_failed")
        return agreeable(request) if providers.requests[1:] else broken

    providers.reply = reply
    assert values(grade([10], grader=SDKS[1]))[0]["score"] == 100


def test_a_fallback_models_votes_are_under_its_own_name(providers, caplog):
    providers.reply = lambda request: Reply(agreeable(request), served_by="claude-sonnet-5")
    config = GenerateConfig(fallback_models=["claude-sonnet-5"])
    log = grade([10], grader=get_model(SDKS[1], config=config, memoize=False))
    ((vote,),) = (v["votes"] for v in log.samples[0].scores["pancan_rubric"].metadata["verdicts"])
    assert (vote["judge"], vote["in_place_of"]) == ("anthropic/claude-sonnet-5", SDKS[1])
    assert "anthropic/claude-sonnet-5" in caplog.text


def test_a_rejected_batch_names_the_likely_cause_and_its_fix(providers):
    providers.rejects_batches = True
    config = GenerateConfig(batch=BatchConfig(send_delay=0.1, tick=0.1), max_retries=0)
    log = grade([10], grader=get_model(SDKS[0], config=config, memoize=False))
    assert "queue limit" in reason(log)
    assert "--max-samples" in reason(log)


@pytest.mark.parametrize("judge", SDKS)
def test_exhausted_credit_stops_a_judge_at_once_and_is_named(providers, judge):
    providers.reply = lambda r: no_credit(r) if providers.requests[1:] else agreeable(r)
    log = grade([10], [10], [10], grader=judge, max_samples=1)
    assert [value["graded"] for value in values(log)] == [1, 0, 0]
    assert len(providers.requests) == 2
    assert "out of credit" in reason(log, 2)
    assert any("out of credit" in line for line in warnings(log))


def test_exhausted_credit_fails_the_check_by_name(providers):
    providers.reply = no_credit
    assert "out of credit" in grade([10], task={"check_judges": True}).error.message


@pytest.mark.parametrize("refusal", [moderated(), error(403)], ids=["named", "bare"])
def test_a_403_on_one_answer_of_forty_leaves_the_rest_graded(providers, refusal):
    providers.reply = lambda r: refusal if r.block("answer") == "Bad." else agreeable(r)
    answers = ["Bad."] + ["Good."] * 39
    log = grade(*[[10]] * 40, answers=answers, max_samples=4)
    assert [value["graded"] for value in values(log)] == [0] + [1] * 39


def test_regrading_gets_past_any_number_of_moderated_answers(providers):
    providers.reply = lambda request: "Unsure."
    log = grade(*[[10]] * 8, answers=["Bad."] * 5 + ["Good."] * 3)

    def reply(request):
        if request.block("answer") == "Bad.":
            return moderated()
        time.sleep(0.3)  # so that the refusals all come first
        return agreeable(request)

    providers.reply = reply
    regraded = as_json("regrade", log.location)
    assert regraded["graded"] == 3
    assert [note["kind"] for note in regraded["notes"]] == ["unjudgeable"]


@pytest.mark.parametrize(("message", "calls"), [("Your API key was revoked.", 1), ("No.", 3)])
def test_a_403_that_is_not_about_one_prompt_stops_the_judge(providers, message, calls):
    providers.reply = lambda request: error(403, message)
    grade(*[[10]] * 5, max_samples=1)
    assert len(providers.requests) == calls


@pytest.mark.slow
def test_more_connections_than_the_default_are_opened_when_asked_for(providers):
    arrived = itertools.count(1)

    def reply(request):
        if next(arrived) == 110:
            providers.closing.set()
        return agreeable(request) if providers.closing.wait(60) else error(401)

    providers.reply = lambda r: agreeable(r) if r.ids == ["1"] else reply(r)
    judge = get_model("openai/grader", config=GenerateConfig(max_connections=110), memoize=False)
    assert metric(grade([1] * 111, grader=judge), "graded") == 1
