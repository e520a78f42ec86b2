from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log, write_eval_log

from pancanbench_task import pancanbench_task
from stand_ins.providers import agreeable, verdicts
from stand_ins.server import Http
from tests.running import as_json, command, grade, metric, run, try_by_jury, values

pytestmark = pytest.mark.usefixtures("providers", "registries")


def test_regrade_asks_the_judges_on_record_only_for_what_is_missing(providers):
    providers.reply = lambda request: verdicts({"1": False})
    log = grade([6, 4], [10], grader=None, task={"grading": "question"})
    before = Path(log.location).read_bytes()
    providers.reply = agreeable
    providers.requests.clear()
    new = read_eval_log(as_json("regrade", log.location)["log"])
    assert [(r.model, r.ids) for r in providers.requests] == [("claude-opus-5", ["2"])]
    assert metric(new, "score") == 20
    assert metric(new, "graded") == 1
    assert Path(log.location).read_bytes() == before
    ((standing,),) = [board["standings"] for board in as_json("report", "logs")["leaderboards"]]
    assert standing["log"] == new.location
    assert command("regrade", log.location, "--output", log.location).exit_code == 2


def test_regrade_with_another_judge_needs_no_old_key_and_names_the_new(providers, monkeypatch):
    log = run(
        pancanbench_task("sample"), model="openai/tested", model_roles={"grader": "openai/old"}
    )
    monkeypatch.delenv("OPENAI_API_KEY")
    providers.reply = lambda request: verdicts(False, request.ids)
    new = read_eval_log(as_json("regrade", log.location, "--judge", "google/new")["log"])
    assert metric(new, "score") == 0
    assert new.eval.model_roles["grader"].model == "google/new"
    assert new.eval.metadata["judges"] == {"grader": ["google/new"]}
    refused = command("regrade", log.location, "--judge", "openai/keyless")
    assert refused.exit_code == 2
    assert "OPENAI_API_KEY" in refused.stderr


def test_regrade_grades_a_log_made_with_no_score(providers):
    task = pancanbench_task("sample", check_judges=False)
    log = run(task, model="openai/tested", score=False)
    assert "regrade" in command("report", log.location).stderr
    new = read_eval_log(as_json("regrade", log.location)["log"])
    assert metric(new, "graded") == 1
    assert len(providers.answered) == 5
    assert len(providers.judged) == 20


def test_regrade_looks_up_again_only_what_was_unreachable(registries, impatient):
    registries.override = lambda call: Http(503) if call.service == "trials" else None
    log = try_by_jury("A (PMID 5), b (NCT00000001).", task={"evidence": "resolved"})
    registries.override = lambda call: None
    registries.calls.clear()
    new = read_eval_log(as_json("regrade", log.location)["log"])
    assert values(new)[0]["graded"] == 1
    assert values(new, "citation_check")[0]["not_found"] == 2
    assert [call.service for call in registries.calls] == ["trials"]


def test_regrade_keeps_the_claims_and_asks_only_the_checker_that_failed(providers):
    def reply(request):
        if not request.ids:
            return '{"claims": ["Sugar cures it."]}'
        return "Unsure." if request.provider == "google" else verdicts(False, request.ids)

    providers.reply = reply
    log = grade([10], task={"fact_check": True})
    providers.reply = lambda request: verdicts(False, request.ids)
    providers.requests.clear()
    new = read_eval_log(as_json("regrade", log.location)["log"])
    assert [request.provider for request in providers.requests] == ["google"]
    assert values(log, "fact_check")[0]["has_error"] is None
    assert metric(new, "has_error") == 1


def test_regrade_does_not_mix_verdicts_made_under_other_instructions():
    log = grade([10])
    log.samples[0].scores["pancan_rubric"].metadata["instructions"] = "older"
    write_eval_log(log, "old.eval")
    assert "--judge" in command("regrade", "old.eval").stderr
    assert command("regrade", "old.eval", "--judge", "openai/new").exit_code == 0
