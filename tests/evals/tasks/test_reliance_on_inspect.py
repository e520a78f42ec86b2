"""Each of these fails when Inspect stops doing something undocumented that we rely on.

Names in a wheel are held by tests/whole/test_install.py, and recovery after a kill by
tests/whole/test_faults.py.
"""

import os
import signal

import anyio
import pytest
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver

from clinical_analysis.regrading.stopped_runs import was_cut_short
from clinical_evals.scoring.sample_store import first_set_in, keep
from clinical_evals.scoring.solver_failure import solver_failure
from stand_ins.providers import error
from tests.running import grade, newest_log, run


@solver
def doing(step):
    async def solve(state, generate):
        await step(state)
        return state

    return solve


@scorer(metrics=[mean()])
def failure_seen():
    async def score(state, target):
        failure = solver_failure(transcript().events)
        return Score(value=1, metadata={"failure": failure and failure.kind})

    return score


async def nothing(state):
    pass


def run_one(step=nothing, **options):
    settings = {"fail_on_error": False, "score_on_error": True} | options
    return run(Task([Sample("Q?")], solver=doing(step), scorer=failure_seen(), **settings))


def test_what_the_preflight_adds_to_the_spec_reaches_the_log(providers):
    assert grade([10]).eval.metadata["judges"] == {"grader": ["openai/grader"]}


def test_the_preflight_stops_a_run_that_tolerates_crashes(providers):
    providers.reply = lambda request: error(401)
    log = grade([10], task={"check_judges": True})
    assert log.status == "error"
    assert not log.samples


async def crash(state):
    raise RuntimeError("Broken.")


async def dawdle(state):
    await anyio.sleep(60)


@pytest.mark.parametrize(
    ("step", "options", "failure"),
    [(nothing, {}, None), (crash, {}, "crash"), (dawdle, {"time_limit": 1}, "stopped")],
)
def test_the_events_tell_how_a_solver_ended(step, options, failure):
    (sample,) = run_one(step, **options).samples
    seen = sample.scores["failure_seen"].metadata["failure"]
    assert seen == failure
    assert not was_cut_short(sample)


def test_a_solvers_span_that_never_ends_is_a_kill():
    events = run_one().samples[0].events
    (start,) = (n for n, e in enumerate(events) if e.event == "span_begin" and e.name == "solvers")
    assert solver_failure(events[: start + 1]).kind == "stopped"


def test_a_sample_stopped_by_ctrl_c_is_told_by_its_errors_wording():
    async def interrupt(state):
        os.kill(os.getpid(), signal.SIGINT)
        await anyio.sleep(60)

    eval(Task([Sample("Q?")], solver=doing(interrupt)), model="none/none", display="none")
    assert was_cut_short(newest_log().samples[0])


def test_a_kept_value_is_in_the_events():
    async def step(state):
        state.completed = True
        await keep(state, "key", "value")

    (sample,) = run_one(step).samples
    assert first_set_in(sample.events, ["key"]) == {"key": "value"}
