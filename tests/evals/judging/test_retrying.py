"""The one loop that retries a judge's calls, and the model that it calls."""

import pytest
from inspect_ai.model import GenerateConfig, get_model

from precision_evidence_task import precision_evidence_task
from stand_ins.providers import agreeable, error
from tests.running import grade, metric, run, try_by_jury

pytestmark = pytest.mark.usefixtures("providers", "registries")

SDKS = ["openai/gpt-5.5", "anthropic/claude-opus-5", "google/gemini-4-argon"]


def has_schema(request):
    return any(mark in str(request.body) for mark in ("additionalProperties", "responseJsonSchema"))


def warnings(log):
    events = (event for sample in log.samples for event in sample.events)
    return [event.message.message for event in events if event.event == "logger"]


@pytest.mark.parametrize("judge", SDKS)
@pytest.mark.parametrize(("options", "attempts"), [({}, 5), ({"max_retries": 1}, 2)])
@pytest.mark.slow
def test_no_layer_below_ours_retries(providers, judge, options, attempts):
    providers.reply = lambda request: error(500)
    assert metric(grade([10], grader=judge, **options), "graded") == 0
    assert len(providers.requests) == attempts


def test_an_attempt_is_bounded_by_the_role_or_else_the_command_line():
    def bound(**options):
        events = grade([10], **options).samples[0].events
        return next(event.config.attempt_timeout for event in events if event.event == "model")

    own = get_model("openai/grader", config=GenerateConfig(attempt_timeout=5), memoize=False)
    assert [bound(), bound(attempt_timeout=7), bound(attempt_timeout=7, grader=own)] == [600, 7, 5]


def test_no_retry_begins_after_the_timeout(providers):
    providers.reply = lambda request: providers.hang()
    grade([10], attempt_timeout=1, timeout=1)
    assert len(providers.requests) <= 1


def test_a_model_object_keeps_its_key_address_and_role_and_is_left_unchanged(
    providers, monkeypatch, nowhere
):
    monkeypatch.setenv("OPENAI_BASE_URL", nowhere)
    judge = get_model("openai/a", base_url=f"{providers.url}/v1", api_key="its-own-key-1")
    log = grade([10], grader=judge)
    assert providers.keys == {"its-own-key-1"}
    assert log.stats.role_usage.keys() == {"grader"}
    assert judge.api.client.max_retries == 2
    assert judge.config == GenerateConfig()


def test_a_key_that_a_hook_renews_is_used(providers, monkeypatch):
    def renewed(variable, key):
        return "renewed-key-1" if providers.requests else key

    monkeypatch.setattr("inspect_ai.hooks._hooks.has_api_key_override", lambda: True)
    monkeypatch.setattr("inspect_ai.hooks._hooks.override_api_key", renewed)
    providers.reply = lambda r: agreeable(r) if "renewed-key-1" in providers.keys else error(401)
    assert metric(grade([10]), "graded") == 1
    assert len(providers.requests) == 2


@pytest.mark.parametrize("judge", SDKS)
def test_a_server_that_refuses_the_schema_is_asked_without_it_and_that_is_said(providers, judge):
    providers.reply = lambda request: error(400) if has_schema(request) else agreeable(request)
    log = grade([10, 10], grader=judge)
    assert metric(log, "score") == 100
    assert list(map(has_schema, providers.judged)) == [True, False, False]
    assert sum("schema" in line for line in warnings(log)) == 1


@pytest.mark.slow
def test_a_grammar_timeout_is_tried_again_with_the_schema(providers):
    timeout = error(400, "Grammar compilation timed out.")
    providers.reply = lambda request: agreeable(request) if providers.requests[1:] else timeout
    log = grade([10, 10], grader=SDKS[1])
    assert metric(log, "score") == 100
    assert list(map(has_schema, providers.judged)) == [True] * 3
    assert warnings(log) == []


def test_one_400_does_not_cost_the_run_a_schema_that_was_taken(providers):
    providers.reply = lambda r: error(400) if len(providers.requests) == 2 else agreeable(r)
    grade([10], [10], [10], max_samples=1)
    assert list(map(has_schema, providers.judged)) == [True, True, False, True]


def test_the_grader_is_the_jury_unless_jurors_are_named(providers):
    def judged_by(**roles):
        providers.requests.clear()
        task = precision_evidence_task("sample", evidence="as_cited", check_judges=False)
        run(task, model="openai/tested", limit=1, model_roles=roles)
        return {request.model for request in providers.judged}

    assert judged_by(grader="openai/g") == {"g"}
    assert judged_by(grader="openai/g", jurors="openai/j") == {"j"}


def test_every_missing_key_is_named_before_any_call(providers, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("GOOGLE_API_KEY")
    message = try_by_jury("It works.", jury=None, task={"check_judges": True}).error.message
    assert "ANTHROPIC_API_KEY" in message
    assert "GOOGLE_API_KEY" in message
    assert providers.requests == []
