"""Providers' batches, through their real SDKs."""

import pytest
from inspect_ai import eval
from inspect_ai.model import BatchConfig, GenerateConfig, get_model

from pancanbench_task import pancanbench_task
from tests.running import QUICK, grade, metric, write_rubric

pytestmark = pytest.mark.usefixtures("providers", "registries")

SDKS = ["openai/gpt-5.5", "anthropic/claude-opus-5", "google/gemini-4-argon"]


def batched(name, size):
    full = BatchConfig(size=size, send_delay=20, tick=0.1)
    return get_model(name, config=GenerateConfig(batch=full), memoize=False)


@pytest.mark.parametrize("name", SDKS)
def test_a_limit_on_connections_does_not_make_batches_small(providers, name):
    task = {"batch": True, "check_judges": True}
    log = grade(*[[1, 1]] * 3, grader=batched(name, 6), task=task, max_connections=2)
    assert metric(log, "score") == 100
    assert list(map(len, providers.batches)) == [6]
    assert len(providers.requests) == 7  # the trial call is not batched


def test_a_batched_judge_that_shares_the_tested_models_limit_is_refused(providers):
    task = pancanbench_task(write_rubric([1]), batch=True)
    options = {"model_args": {"memoize": False}, "max_connections": 2, **QUICK}
    (log,) = eval(task, model=SDKS[0], model_roles={"grader": SDKS[0]}, **options)
    assert log.status == "error"
    assert "--max-connections" in log.error.message
    assert providers.requests == []


def test_gemini_searches_outside_batches_after_it_has_sent_one(providers):
    agreeable = providers.reply
    providers.reply = lambda r: agreeable(r) if r.ids else '{"claims": ["It is so."]}'
    gemini = batched(SDKS[2], 1)
    roles = {"grader": gemini, "fact_checkers": gemini}
    log = grade([1], task={"batch": True, "fact_check": True}, model_roles=roles)
    assert metric(log, "graded", scorer="fact_check") == 1
    assert list(map(len, providers.batches)) == [1, 1]  # the rubric item, and the list of claims
    assert len(providers.requests) == 3
