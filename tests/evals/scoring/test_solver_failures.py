"""An outage, as the real SDKs and Inspect record it, against other ways for a solver to end."""

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.solver import solver

from clinical_evals.problems import Cause
from clinical_evals.scoring.solver_failure import solver_failure
from stand_ins.providers import error
from tests.running import run


def events_of(model="openai/tested", step=None, **options):
    task = Task([Sample("Q?")], fail_on_error=False, **{"solver": step} if step else {})
    return run(task, model, **options).samples[0].events


def cause(events):
    return solver_failure(events).kind


@pytest.mark.parametrize(
    ("provider", "status"), [("openai", 503), ("anthropic", 429), ("google", 500)]
)
def test_a_provider_that_is_down_or_rate_limited_is_an_outage(providers, provider, status):
    providers.reply = lambda request: error(status, "Come back later.")
    events = events_of(f"{provider}/tested", max_retries=0)
    assert cause(events) is Cause.OUTAGE
    assert "Come back later." in solver_failure(events).detail


def test_a_call_that_times_out_is_an_outage(providers):
    providers.reply = lambda request: providers.hang()
    assert cause(events_of(max_retries=0, attempt_timeout=1)) is Cause.OUTAGE


@pytest.mark.slow
def test_time_that_runs_out_between_retries_is_an_outage(providers):
    providers.reply = lambda request: error(503)
    assert cause(events_of("google/tested", time_limit=3)) is Cause.OUTAGE_UNTIL_LIMIT


def test_a_model_that_is_only_slower_than_the_time_limit_is_no_outage(providers):
    providers.reply = lambda request: providers.hang()
    assert cause(events_of(time_limit=2)) is Cause.STOPPED


@pytest.mark.parametrize("status", [400, 401])
def test_a_refused_call_is_no_outage_and_gives_the_providers_reason(providers, status):
    providers.reply = lambda request: error(status, "Not with this account.")
    events = events_of(max_retries=0)
    assert cause(events) is Cause.CRASH
    assert "Not with this account." in solver_failure(events).detail


def test_an_empty_answer_is_no_outage(providers):
    providers.reply = lambda request: ""
    assert solver_failure(events_of()) is None


@solver
def crashing_later():
    async def solve(state, generate):
        try:
            await generate(state)
        except Exception:
            state.metadata["tried"] = True
        raise KeyError("mine")

    return solve


def test_a_solvers_bug_after_a_failed_call_is_no_outage(providers):
    providers.reply = lambda request: error(503)
    events = events_of(step=crashing_later(), max_retries=0)
    assert cause(events) is Cause.CRASH
    assert "mine" in solver_failure(events).detail
