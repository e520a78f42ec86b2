"""`eval-retry` and `eval-set`: what they mend, what they refuse, and what the log list shows."""

import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from inspect_ai import eval_retry, eval_set, score
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import get_model
from inspect_ai.solver import solver

from clinical_evals import InputError, saved_answers
from clinical_scorers import pancan_rubric
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task
from precision_evidence_task.dataset import SAMPLE
from stand_ins import hub
from stand_ins.providers import agreeable, error
from tests.needs import needs_browser
from tests.running import (
    BIN,
    ROLES,
    as_json,
    command,
    grade,
    inspect,
    metric,
    newest_log,
    run,
    saved_rows,
    wait_until,
    write_lines,
    write_rubric,
)

pytestmark = pytest.mark.usefixtures("providers", "registries")

OPTIONS = ["--model", "openai/tested", "--model-role", "grader=openai/g", "--max-retries", 0]


def down_for(providers, question):
    def reply(request):
        is_down = request.model == "tested" and question in request.text
        return error(503) if is_down else agreeable(request)

    providers.reply = reply


def with_an_outage(providers, task, question="Question 2", **options):
    """A run in which the model's provider was down for one question, and is now back."""
    down_for(providers, question)
    # With an address of its own, a retry does not get the model that an earlier test left.
    model = get_model("google/tested", base_url=providers.url)
    log = run(task, model, model_roles=ROLES, **{"max_retries": 0} | options)
    providers.reply = agreeable
    providers.requests.clear()
    return log


def two_questions(**options):
    return pancanbench_task(write_rubric([10], [10]), check_judges=False, **options)


def retry(location):
    (log,) = eval_retry(location, display="none", log_dir="logs")
    return read_eval_log(log.location)


def test_a_runs_last_word_tells_an_outage_and_its_command_mends_it(providers):
    def reply(request):
        if request.model != "tested":
            return agreeable(request)
        faults = {"Question 2": error(503), "Question 3": "", "Question 4": error(400)}
        return next((f for question, f in faults.items() if question in request.text), "Rest.")

    providers.reply = reply
    data = f"data={write_rubric(*[[10]] * 4)}"
    said = inspect("eval", "pancanbench_task", "-T", data, *OPTIONS).output
    log = newest_log().location
    assert "1 of 4 unanswered through an outage of the model's provider" in said
    assert "1 of 4 unanswered through an error in the solver" in said
    assert "1 of 4 unanswered. Most often: the answer is empty" in said
    assert f"Once it is back, `inspect eval-retry {log}`" in said

    providers.reply = agreeable
    providers.requests.clear()
    inspect("eval-retry", log)
    assert len(providers.answered) == 2
    assert len(providers.judged) == 2
    ((standing,),) = [board["standings"] for board in as_json("report", "logs")["leaderboards"]]
    assert standing["graded"] == 3


@pytest.mark.parametrize("limits", [{}, {"max_retries": None, "time_limit": 5}])
def test_regrade_tells_an_outage_and_its_command_mends_it(providers, limits):
    log = with_an_outage(providers, two_questions(), **limits)
    done = command("regrade", log.location, "-o", "logs/new.eval")
    assert done.exit_code == 1
    assert "1 unanswered through an outage" in done.stdout
    assert "inspect eval-retry logs/new.eval" in done.stdout
    assert metric(retry("logs/new.eval"), "answered") == 1
    assert len(providers.answered) == 1


@solver
def broken():
    async def solve(state, generate):
        raise KeyError("mine")

    return solve


def test_regrade_tells_a_solvers_bug_from_an_outage():
    result = as_json("regrade", run(two_questions(), solver=broken(), model_roles=ROLES).location)
    assert result["crashes"] == 2
    assert result["outages"] == 0


@pytest.mark.parametrize("edited", [[[10], [7]], [[10]]])
def test_a_retry_is_refused_until_an_edited_rubric_is_put_back(providers, edited):
    log = with_an_outage(providers, two_questions())
    write_rubric(*edited)
    with pytest.raises(InputError, match=r"rubric_file.json have changed.*Put the earlier files"):
        retry(log.location)
    assert providers.requests == []
    assert len(list(Path("logs").iterdir())) == 1
    write_rubric([10], [10])
    assert metric(retry(log.location), "answered") == 1


def test_a_retry_is_refused_after_the_library_has_changed(providers):
    library = shutil.copy(SAMPLE / "library.jsonl", ".")
    task = precision_evidence_task("sample", check_judges=False, library=library)
    log = with_an_outage(providers, task, question="", limit=1)
    write_lines(library, [{"title": "Another study", "abstract": "It helped."}])
    with pytest.raises(InputError, match="library has changed"):
        retry(log.location)


def test_a_retry_is_refused_after_a_rewording_until_the_log_is_regraded(providers):
    log = with_an_outage(providers, two_questions(citation_check=True))
    for sample in log.samples:
        sample.scores["citation_check"].metadata["instructions"] = "older"
    write_eval_log(log, "old.eval")
    with pytest.raises(InputError, match=r"citation_check.*clinical-evals regrade old.eval"):
        retry("old.eval")
    finished = retry(as_json("regrade", "old.eval")["log"])
    assert len({s.scores["citation_check"].metadata["instructions"] for s in finished.samples}) == 1


def test_a_retry_uses_the_hubs_commit_that_the_run_began_with(providers, monkeypatch):
    def serving(*rubrics):
        Path("hub").mkdir(exist_ok=True)
        shutil.move(write_rubric(*rubrics), "hub/rubrics_all_questions_final_version.json")
        server = hub.Hub(Path("hub"))
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        return server

    first = hub.COMMIT
    down_for(providers, "Question 2")
    with serving([10], [10]):
        inspect("eval", "pancanbench_task", *OPTIONS)
    providers.reply = agreeable
    monkeypatch.setattr(hub, "COMMIT", "beef" + "0" * 36)
    with serving([10], [("Says something new.", 10)]):
        inspect("eval-retry", newest_log().location)
    assert metric(newest_log(), "answered") == 1
    assert newest_log().eval.metadata["data"]["commit"] == first
    assert ["Says thing 1." in request.text for request in providers.judged] == [True, True]


def in_a_set(task, **options):
    settings = {"display": "none", "retry_attempts": 1, "model_roles": ROLES} | options
    return eval_set(task, log_dir="set", **settings)


def test_an_eval_set_goes_on_only_with_the_rubric_that_it_began_with(providers):
    model = get_model("openai/tested", memoize=False)
    in_a_set(two_questions(), model=model, limit=1)
    edited = pancanbench_task(write_rubric([10], [7]), check_judges=False)
    with pytest.raises(Exception, match="fresh log directory"):
        in_a_set(edited, model=model)
    in_a_set(two_questions(), model=model)
    assert len(providers.answered) == 2


def test_saved_answers_are_named_as_the_model_and_can_be_retried_scored_and_regraded():
    log = grade([10], system="prod v2/α")
    assert log.eval.model == "none/prod v2/α"
    assert retry(log.location).eval.model == log.eval.model
    assert metric(score(log, pancan_rubric(), action="overwrite", display="none"), "score") == 100
    assert read_eval_log(as_json("regrade", log.location)["log"]).eval.model == log.eval.model


def test_in_an_eval_set_saved_answers_are_named_by_a_tag_and_graded_once(providers):
    mine = saved_answers(write_lines("answers.jsonl", saved_rows(["A.", "B."])), "prod-v2")
    for _ in range(2):
        _, (log,) = in_a_set(two_questions(), model="none/none", solver=mine)
    assert log.eval.tags == ["prod-v2"]
    assert len(providers.judged) == 2


def test_a_log_whose_file_is_named_after_the_model_is_still_written(monkeypatch):
    monkeypatch.setenv("INSPECT_EVAL_LOG_FILE_PATTERN", "{task}_{model}_{id}")
    assert grade([10]).status == "success"


@needs_browser
def test_the_viewers_list_of_logs_shows_the_systems_name(page):
    grade([10], system="prod-v2")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    view = [BIN / "inspect", "view", "--log-dir", "logs", "--port", str(port)]

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def listed(browser):
        browser.goto(f"http://127.0.0.1:{port}")
        return browser.get_by_text("none/prod-v2").first.inner_text(timeout=120_000)

    with subprocess.Popen(view) as viewer:
        try:
            wait_until(is_up, viewer)
            assert page(listed) == "none/prod-v2"
        finally:
            viewer.terminate()
