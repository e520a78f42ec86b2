"""`eval-retry` and `eval-set`: what they mend, what they refuse, and what the log list shows."""

import re
import shutil
from pathlib import Path

import pytest
from inspect_ai import eval, eval_retry, eval_set, score
from inspect_ai.log import read_eval_log
from inspect_ai.model import get_model
from inspect_ai.solver import solver

from clinical_evals import saved_answers
from clinical_scorers import pancan_rubric
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task
from precision_evidence_task.dataset import SAMPLE
from stand_ins import hub
from stand_ins.providers import agreeable, error
from tests.running import (
    QUICK,
    ROLES,
    as_json,
    command,
    grade,
    inspect,
    metric,
    newest_log,
    notes,
    run,
    saved_rows,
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


@pytest.mark.slow
def test_the_end_of_a_run_tells_an_outage_and_its_command_mends_it(providers):
    def reply(request):
        if request.model != "tested":
            return agreeable(request)
        faults = {"Question 2": error(503), "Question 3": "", "Question 4": error(400)}
        return next((f for question, f in faults.items() if question in request.text), "Rest.")

    providers.reply = reply
    data = f"data={write_rubric(*[[10]] * 4)}"
    said = inspect("eval", "pancanbench_task", "-T", data, *OPTIONS).output
    log = newest_log().location
    found = notes(newest_log())
    assert {kind: note.questions for kind, note in found.items()} == {
        "outage": ("2",),
        "crash": ("4",),
        "empty": ("3",),
    }
    assert all(" ".join(note.fact.split()[:8]) in said for note in found.values())
    assert f"Once it is back, `inspect eval-retry {log}`" in said

    providers.reply = agreeable
    providers.requests.clear()
    inspect("eval-retry", log)
    assert len(providers.answered) == 2
    assert len(providers.judged) == 2
    ((standing,),) = [board["standings"] for board in as_json("report", "logs")["leaderboards"]]
    assert standing["graded"] == 3


@pytest.mark.parametrize("limits", [{}, {"max_retries": None, "time_limit": 5}])
@pytest.mark.slow
def test_regrade_tells_an_outage_and_its_command_mends_it(providers, limits):
    log = with_an_outage(providers, two_questions(), **limits)
    done = command("regrade", log.location, "-o", "logs/new.eval")
    assert done.exit_code == 1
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
    assert [(note["kind"], note["questions"]) for note in result["notes"]] == [
        ("crash", ["1", "2"])
    ]


def refusal(providers, location):
    refused = retry(location)
    assert refused.status == "error"
    assert providers.requests == []
    return refused.error.message


@pytest.mark.parametrize("edited", [[[10], [7]], [[10]]])
def test_a_retry_is_refused_until_an_edited_rubric_is_put_back(providers, edited):
    log = with_an_outage(providers, two_questions())
    write_rubric(*edited)
    said = refusal(providers, log.location)
    assert re.search(r"rubric_file.json have changed.*Put the earlier files", said)
    write_rubric([10], [10])
    ((standing,),) = [board["standings"] for board in as_json("report", "logs")["leaderboards"]]
    assert standing["graded"] == 1
    assert metric(retry(log.location), "answered") == 1


def test_a_retry_is_refused_after_the_library_has_changed(providers):
    library = shutil.copy(SAMPLE / "library.jsonl", ".")
    task = precision_evidence_task("sample", check_judges=False, library=library)
    log = with_an_outage(providers, task, question="", limit=1)
    write_lines(library, [{"title": "Another study", "abstract": "It helped."}])
    assert "library of this run has changed" in refusal(providers, log.location)


def test_a_retry_is_refused_after_a_rewording_until_the_log_is_regraded(providers):
    with pytest.MonkeyPatch.context() as earlier_release:
        earlier_release.setattr("clinical_scorers.citations.statement_hash", lambda: "older")
        log = with_an_outage(providers, two_questions(citation_check=True))
    assert re.search("citation_check.*clinical-evals regrade", refusal(providers, log.location))
    finished = retry(as_json("regrade", log.location)["log"])
    assert finished.status == "success"
    assert len({s.scores["citation_check"].metadata["prompt_hash"] for s in finished.samples}) == 1


def test_a_retry_is_refused_when_the_hub_has_other_data_and_names_the_commit(
    providers, monkeypatch, hub_at
):
    def serving(*rubrics):
        Path("hub").mkdir(exist_ok=True)
        shutil.move(write_rubric(*rubrics), "hub/rubrics_all_questions_final_version.json")
        server = hub.Hub(Path("hub"))
        hub_at(server.url)
        return server

    first = hub.COMMIT
    with serving([10], [10]):
        log = with_an_outage(providers, pancanbench_task(check_judges=False))
    monkeypatch.setattr(hub, "COMMIT", "beef" + "0" * 36)
    with serving([10], [("Says something new.", 10)]):
        assert f"-T revision={first}" in refusal(providers, log.location)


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


def test_an_eval_set_with_errored_samples_finishes_the_rest_fails_and_then_completes(providers):
    providers.reply = lambda r: error(400) if "Question 1" in r.text else agreeable(r)
    model = get_model("openai/tested", memoize=False)
    is_done, (log,) = in_a_set(two_questions(), model=model, max_samples=1, retry_attempts=0)
    assert not is_done
    assert (metric(log, "score_at_least"), metric(log, "score_at_most")) == (50, 100)

    providers.reply = agreeable
    providers.requests.clear()
    is_done, (log,) = in_a_set(two_questions(), model=model, max_samples=1)
    assert is_done
    assert (metric(log, "score"), len(providers.answered)) == (100, 1)


def test_an_eval_set_with_a_missing_key_gives_the_remedy_once(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    tasks = [pancanbench_task("sample", grading=mode) for mode in ("item", "question")]
    _, logs = in_a_set(tasks, model="openai/tested", model_roles=None, retry_attempts=0)
    assert sorted("--model-role grader=" in log.error.message for log in logs) == [False, True]


def test_saved_answers_are_named_by_a_tag_and_can_be_retried_scored_and_regraded():
    log = grade([10], system="prod v2/α")
    assert log.tags == ["prod v2/α"]
    assert retry(log.location).tags == log.tags
    assert metric(score(log, pancan_rubric(), action="overwrite", display="none"), "score") == 100
    assert read_eval_log(as_json("regrade", log.location)["log"]).tags == log.tags


def test_each_of_two_models_is_warned_of_by_its_own_log(providers, caplog):
    providers.reply = lambda request: "" if request.model == "silent" else agreeable(request)
    models = [get_model(f"openai/{name}", memoize=False) for name in ("silent", "tested")]
    eval(two_questions(), model=models, model_roles=ROLES, **QUICK)
    assert re.findall(r"\d of \d answers", caplog.text) == ["2 of 2 answers"]


def test_in_an_eval_set_saved_answers_are_named_by_a_tag_and_graded_once(providers):
    mine = saved_answers(write_lines("answers.jsonl", saved_rows(["A.", "B."])), "prod-v2")
    for _ in range(2):
        _, (log,) = in_a_set(two_questions(), model="none/none", solver=mine)
    assert read_eval_log(log.location).tags == ["prod-v2"]
    assert len(providers.judged) == 2
