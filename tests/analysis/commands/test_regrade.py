import json
import re
from pathlib import Path

import pytest
from inspect_ai.log import list_eval_logs, read_eval_log, write_eval_log
from inspect_ai.model import GenerateConfig, get_model

from clinical_analysis.regrading.new_log import is_listed
from clinical_evals import saved_answers
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task
from stand_ins.providers import agreeable, error, verdicts
from stand_ins.server import Http
from tests.running import (
    ROLES,
    as_json,
    command,
    grade,
    metric,
    run,
    try_by_jury,
    values,
    write_lines,
    write_rubric,
)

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


def test_regrade_keeps_the_judges_settings_and_other_settings_grade_afresh(providers):
    providers.reply = lambda request: verdicts({"1": True})
    cold = get_model("openai/grader", config=GenerateConfig(temperature=0.25), memoize=False)
    log = grade([6, 4], grader=cold, task={"grading": "question"})
    providers.reply = agreeable
    providers.requests.clear()
    finished = as_json("regrade", log.location)["log"]
    as_json("regrade", finished, "--judge", "{model: openai/grader, temperature: 0.75}")
    asked = [(request.body["temperature"], request.ids) for request in providers.judged]
    assert asked == [(0.25, ["2"]), (0.75, ["1", "2"])]


def test_regrade_goes_by_the_settings_in_the_scores_where_the_header_has_others(providers):
    providers.reply = lambda request: "Unsure."
    log = grade([10])
    settings = {"openai/grader": {"temperature": 0.5}}  # as `inspect score` leaves it
    log.samples[0].scores["pancan_rubric"].metadata["judge_settings"] = settings
    write_eval_log(log, "scored.eval")
    providers.reply = agreeable
    as_json("regrade", "scored.eval")
    assert providers.judged[-1].body["temperature"] == 0.5


def test_the_grader_on_record_is_the_jury_again(providers):
    task = precision_evidence_task("sample", evidence="as_cited", check_judges=False)
    log = run(task, "openai/tested", model_roles={"grader": "openai/g"}, limit=1, score=False)
    assert as_json("regrade", log.location)["graded"] == 1
    assert {request.model for request in providers.judged} == {"g"}


def test_an_undecided_penalty_on_an_answer_with_no_points_stays_ungraded(providers):
    providers.reply = lambda request: verdicts({"1": False})
    done = command("regrade", grade([10, -5]).location, "--json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["graded"], result["ungraded"]) == (1, 0, 1)
    assert [note["kind"] for note in result["notes"]] == ["undecided"]


def test_a_log_with_an_errored_sample_is_no_success(providers):
    providers.reply = lambda r: error(401) if providers.requests[1:] and not r.ids else agreeable(r)
    task = pancanbench_task(write_rubric([10], [10]), check_judges=False)
    log = run(task, "openai/tested", model_roles=ROLES, max_samples=1)
    assert command("regrade", log.location, "-o", "new.eval").exit_code == 1
    new = read_eval_log("new.eval")
    assert (new.status, new.results.completed_samples) == ("error", 1)


def test_a_name_that_report_would_not_find_is_refused_before_anything_is_paid(providers):
    log = grade([10])
    providers.requests.clear()
    refused = command("regrade", log.location, "-o", "logs/done.json", "--judge", "openai/new")
    assert refused.exit_code == 2
    assert ".eval" in refused.stderr
    assert providers.requests == []


@pytest.mark.parametrize("name", ["a.eval", "a.json", "2026-01-31T09-30-00_a.json", "2026_a.json"])
def test_a_name_is_taken_only_if_inspect_lists_it(name):
    Path(name).touch()
    assert is_listed(name) == bool(list_eval_logs("."))


def test_regrade_uses_the_runs_library_and_refuses_another(providers, registries):
    library = write_lines("library.jsonl", [{"title": "Our own study of rest", "text": "Good."}])
    providers.reply = lambda request: "Unsure."
    answer = ("Rest helps [1].", [{"title": "Our own study of rest"}])
    log = try_by_jury(answer, task={"evidence": "resolved", "library": library})
    providers.reply = agreeable
    new = read_eval_log(as_json("regrade", log.location)["log"])
    assert values(new, "citation_check")[0]["verified"] == 1
    assert metric(new, "graded") == 1
    write_lines(library, [{"title": "Our own study of rest", "text": "Bad."}])
    assert "library of" in command("regrade", log.location).stderr
    Path(library).unlink()
    assert library in command("regrade", log.location).stderr


def test_the_own_provider_warning_follows_the_model_and_not_its_name(caplog):
    task = pancanbench_task("sample", check_judges=False)
    named = {"metadata": {"system": "prod-v2"}, "limit": 1}
    log = run(task, model="openai/tested", model_roles={"grader": "openai/a"}, **named)
    assert re.search("openai/a .* prod-v2", caplog.text)
    regraded = command("regrade", log.location, "--judge", "openai/b")
    assert re.search("openai/b .* prod-v2", regraded.stderr)


def test_and_for_saved_answers_the_name_in_their_file():
    rows = [{"question_id": 1, "system": "gpt-5", "answer": "Rest."}]
    log = run(
        pancanbench_task("sample", check_judges=False),
        solver=saved_answers(write_lines("answers.jsonl", rows)),
        model_roles={"grader": "openai/a"},
        metadata={"system": "prod-v2"},
        limit=1,
    )
    (board,) = as_json("report", log.location)["leaderboards"]
    assert "own_provider" in [note["kind"] for note in board["standings"][0]["caveats"]]


def test_the_transcript_has_the_calls_behind_the_verdicts_that_count_and_one_score(providers):
    def transcript(result):
        events = read_eval_log(result["log"]).samples[0].events
        return [e.model if e.event == "model" else "score" for e in events if e.event in kinds]

    kinds, log = ("model", "score"), grade([10]).location
    assert transcript(as_json("regrade", log)) == ["openai/grader", "score"]
    assert transcript(as_json("regrade", log, "--judge", "openai/new")) == ["openai/new", "score"]
