"""Our hook rewrites a finished log's header, and must lose nothing of the log."""

import signal
import subprocess

import pytest
from inspect_ai import task_with
from inspect_ai.log import read_eval_log
from inspect_ai.scorer import includes
from inspect_ai.solver import chain_of_thought

from pancanbench_task import pancanbench_task
from stand_ins.providers import KEYS, agreeable, error
from tests.running import (
    BIN,
    ROLES,
    as_json,
    metric,
    newest_log,
    pancan,
    run,
    try_by_jury,
    values,
    wait_until,
    write_rubric,
)


@pytest.mark.parametrize("log_format", ["eval", "json"])
@pytest.mark.parametrize("reason", ["No.", f"Not with {KEYS['OPENAI_API_KEY']}."])
def test_a_tagged_or_redacted_log_keeps_its_samples_and_unknown_values(
    providers, log_format, reason
):
    providers.reply = lambda r: error(400, reason) if "Odd" in r.text else agreeable(r)
    log = try_by_jury("Yes (PMID 1).", "Odd (PMID 1).", log_format=log_format)
    assert log.tags == ["mine"]
    assert KEYS["OPENAI_API_KEY"] not in log.model_dump_json()
    assert [value["top_rating"] for value in values(log)] == [1, None]
    regraded = read_eval_log(as_json("regrade", log.location)["log"])
    assert metric(regraded, "top_rating_at_least") == 0.5
    assert metric(regraded, "graded") == 0.5


def test_a_log_without_samples_is_still_tagged(providers):
    log = try_by_jury("Yes (PMID 1).", log_samples=False)
    assert log.tags == ["mine"]
    assert metric(log, "top_rating") == 1


def test_a_log_without_samples_keeps_its_metrics_beside_a_scorer_of_ones_own(providers):
    task = pancanbench_task("sample")
    task = task_with(task, scorer=[*task.scorer, includes()])
    assert metric(run(task, "openai/tested", epochs=2, limit=1, log_samples=False), "graded") == 1


def test_the_tag_of_a_solver_with_a_model_begins_with_the_solver(providers):
    assert pancan(chain_of_thought()).tags == ["chain_of_thought + openai/tested"]


@pytest.mark.parametrize(("epochs", "log_format"), [(1, "eval"), (2, "json")])
def test_the_metrics_of_a_stopped_run_count_all_its_questions(providers, epochs, log_format):
    providers.reply = lambda r: error(400) if providers.answered[1:] else agreeable(r)
    task = pancanbench_task(write_rubric(*[[10]] * 5), check_judges=False)
    options = {"continue_on_fail": False, "max_samples": 1, "epochs": epochs}
    log = run(task, "openai/tested", model_roles=ROLES, log_format=log_format, **options)
    for each in log, read_eval_log(as_json("regrade", log.location)["log"]):
        assert metric(each, "answered") == 0.2 / epochs
        assert metric(each, "score_at_most") == 100
        assert each.samples[0].messages


@pytest.mark.slow
def test_a_stop_between_two_scorers_leaves_the_second_a_range(providers):
    def reply(request):
        if request.model == "checker" and "Question 2?" in request.text:
            return providers.hang()
        lists_claims = request.model == "grader" and not request.ids
        return '{"claims": ["It is so."]}' if lists_claims else agreeable(request)

    providers.reply = reply
    task = ["pancanbench_task", "-T", f"data={write_rubric([10], [10])}", "-T", "fact_check=true"]
    roles = ["--model-role", "grader=openai/grader", "--model-role", "fact_checkers=openai/checker"]
    options = ["--model", "openai/tested", "--max-samples", "1"]
    process = subprocess.Popen([BIN / "inspect", "eval", *task, *roles, *options])
    wait_until(lambda: providers.judged[3:], process)
    process.send_signal(signal.SIGINT)
    process.wait(120)
    assert metric(newest_log(), "has_error_at_most") == 0.5


@pytest.mark.slow
def test_a_run_that_is_terminated_keeps_no_key(providers, monkeypatch):
    monkeypatch.delenv("INSPECT_EVAL_CTL_SERVER")  # by default, that server handles signals too
    key = KEYS["OPENAI_API_KEY"]
    providers.reply = lambda r: providers.hang() if providers.answered[1:] else error(400, key)
    task = ["pancanbench_task", "-T", "data=sample", "-T", "check_judges=false"]
    options = ["--model", "openai/tested", "--max-samples", "1", "--log-buffer", "1"]
    process = subprocess.Popen([BIN / "inspect", "eval", *task, *options])
    wait_until(lambda: providers.answered[1:], process)
    process.terminate()
    assert process.wait(120) == -signal.SIGTERM
    written = newest_log().model_dump_json()
    assert "[OPENAI_API_KEY]" in written
    assert key not in written


def test_a_task_whose_metadata_was_replaced_stops_before_any_call(providers):
    task = task_with(pancanbench_task("sample"), metadata={"team": "ours"})
    assert "task.metadata" in run(task, "openai/tested").error.message
    assert providers.requests == []
