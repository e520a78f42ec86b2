"""Runs that go wrong, through the command line."""

import random
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log

from stand_ins.providers import KEYS, Reply, agreeable, error, verdicts
from tests.analysis.render.page.reading import unpacked
from tests.running import (
    BIN,
    as_json,
    command,
    grade,
    inspect,
    metric,
    newest_log,
    values,
    wait_until,
    write_lines,
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("providers", "registries")]

TASKS = {
    "pancanbench_task": ("grader", 1, []),
    "precision_evidence_task": ("jurors", 3, ["-T", "evidence=as_cited"]),
}


def steady(request):
    """A system, and judges whose verdicts depend only on who is asked about what."""
    if not request.ids:
        return f"An answer to {request.text[-40:]}"
    seed = request.model + str(request.block("question"))
    return verdicts({id: random.Random(seed + id).random() < 0.6 for id in request.ids})


def arguments(task, *options, settings=""):
    role, seats, task_options = TASKS[task]
    names = ["anthropic/claude-opus-5", "openai/b", "google/c"][:seats]
    judges = ", ".join(f"{{model: {name}{settings}}}" for name in names)
    roles = ["--model-role", f"{role}=[{judges}]"]
    return [
        "eval",
        task,
        "-T",
        "data=sample",
        *task_options,
        "--model",
        "openai/tested",
        *roles,
        *options,
    ]


@pytest.mark.parametrize("task", TASKS)
def test_with_a_fifth_of_calls_failing_graded_questions_equal_the_clean_run(providers, task):
    providers.reply = steady
    inspect(*arguments(task, "--epochs", 6))
    clean, chance = newest_log(), random.Random(3)

    def flaky(request):
        if not request.ids or request.is_check or chance.random() > 0.2:
            return steady(request)
        faults = [
            error(429),
            error(500),
            "hang",
            Reply(steady(request)[:30], stop="cut"),
            "garbage",
        ]
        return providers.hang() if (fault := chance.choice(faults)) == "hang" else fault

    providers.reply = flaky
    inspect(*arguments(task, "--epochs", 6, settings=", max_retries: 0, attempt_timeout: 10"))
    faulty, headline = newest_log(), "score" if "pancan" in task else "rating"
    for got, wanted in zip(values(faulty), values(clean), strict=True):
        assert got[headline] in (None, wanted[headline])
    missing = [
        vote
        for sample in faulty.samples
        for verdict in next(iter(sample.scores.values())).metadata["verdicts"]
        for vote in verdict["votes"]
        if vote["met"] is None
    ]
    assert missing

    providers.reply = steady
    providers.requests.clear()
    finished = read_eval_log(as_json("regrade", faulty.location)["log"])
    assert sum(len(request.ids) for request in providers.requests) == len(missing)
    assert values(finished) == values(clean)
    assert providers.answered == []
    assert [s.metrics for s in finished.results.scores] == [s.metrics for s in clean.results.scores]


def interrupted(providers, how, options):
    """Stop a run in which two answers are graded, two wait for judges and one is not begun."""
    order, lock = [], threading.Lock()

    def reply(request):
        with lock:
            question = request.ids and request.block("question")
            order.extend({question} - set(order) if question else [])
        return providers.hang() if question and order.index(question) >= 2 else steady(request)

    providers.reply = reply
    process = subprocess.Popen([BIN / "inspect", *options, "--max-samples", "2"])
    wait_until(lambda: len(order) >= 4, process)
    time.sleep(3)  # Inspect writes its buffer to disk a moment after each event
    process.send_signal(how)
    process.wait(120)
    providers.reply = steady
    (log,) = Path("logs").glob("*.eval")
    if how == signal.SIGKILL:
        inspect("log", "recover", log)
    return newest_log().location


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_after_ctrl_c_or_a_kill_the_documented_steps_pay_for_no_answer_twice(providers, task, how):
    log = interrupted(providers, how, arguments(task))
    regraded = as_json("regrade", log)
    assert regraded["graded"] == 4
    assert regraded["unfinished"] == 1
    inspect("eval-retry", regraded["log"])
    finished = newest_log()
    assert finished.status == "success"
    assert len(finished.samples) == 5
    assert metric(finished, "graded") == 1
    assert len(providers.answered) == 5
    ((standing,),) = [board["standings"] for board in as_json("report", "logs")["leaderboards"]]
    assert standing["graded"] == 5


def test_a_killed_run_of_saved_answers_grades_them_and_not_the_judges_reply(providers):
    rows = [{"question_id": n, "answer": f"Saved {n}."} for n in range(1, 5)]
    saved = [
        "--solver",
        "saved_answers",
        "-S",
        f"path={write_lines('a.jsonl', rows)}",
        "--limit",
        "4",
    ]
    log = interrupted(providers, signal.SIGKILL, arguments("pancanbench_task", *saved))
    finished = read_eval_log(as_json("regrade", log)["log"])
    assert finished.status == "success"
    assert [sample.output.completion for sample in finished.samples] == [r["answer"] for r in rows]
    assert {request.block("answer") for request in providers.judged} == {r["answer"] for r in rows}


def test_ctrl_c_during_regrade_keeps_the_questions_that_it_finished(providers):
    providers.reply = lambda request: "Unsure."
    log = grade([10], [10])
    providers.reply = lambda r: providers.hang() if "Question 2" in r.text else agreeable(r)
    providers.requests.clear()
    process = subprocess.Popen([BIN / "clinical-evals", "regrade", log.location])
    wait_until(lambda: len(providers.requests) == 2, process)
    wait_until(lambda: any(Path("cache").glob("generate/openai/*/*")), process)
    time.sleep(5)  # from the first question's cached reply to its score
    process.send_signal(signal.SIGINT)
    assert process.wait(120) == 1
    assert [value["score"] for value in values(newest_log())] == [100, None]


def test_no_key_reaches_a_log_a_report_or_a_message(providers, registries, monkeypatch):
    monkeypatch.setenv("NCBI_API_KEY", "secret-ncbi-key")
    echo = error(401, f"These keys are wrong: {' '.join(KEYS.values())}")

    def reply(request):
        if request.is_check:
            return steady(request)
        return echo if request.ids else "See PMID 7."

    providers.reply = reply
    options = arguments("precision_evidence_task", "--limit", 1, "--max-retries", 0)
    said = inspect(*options, "-T", "citation_check=true", "--log-level", "debug").output
    log = newest_log()
    said += command("report", "logs").output + command("regrade", log.location).output
    command("export", "logs", "--output", "all.csv", "--rows", "verdict")
    written = unpacked() + Path("all.csv").read_text()
    logs = "".join(
        read_eval_log(str(file)).model_dump_json() for file in Path("logs").glob("*.eval")
    )
    assert "HTTP 401" in written
    assert registries.calls
    for text in (said, written, logs):
        assert "secret-" not in text
