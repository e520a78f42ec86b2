"""The methods text says what the logs record."""

import re
from pathlib import Path

import pytest
from inspect_ai.log import write_eval_log
from inspect_ai.model import GenerateConfig, get_model

from clinical_analysis.render.methods import methods
from clinical_analysis.results.leaderboard import leaderboard
from clinical_analysis.runs.runs import read_runs
from clinical_evals import saved_answers
from clinical_evals.keys import publishable
from clinical_scorers.arithmetic import PICO_ITEMS
from pancanbench_task import pancanbench_task
from stand_ins.providers import Reply, agreeable, verdicts
from stand_ins.public_data import ROOT
from tests.analysis.small_runs import rated
from tests.running import (
    ROLES,
    answering,
    command,
    grade,
    pancan,
    run,
    saved_rows,
    try_by_jury,
    write_lines,
    write_rubric,
)

pytestmark = pytest.mark.usefixtures("providers", "registries")


def text_of(*logs):
    runs = read_runs(logs or ["logs"])
    return methods(runs, leaderboard(runs))


def test_query_dates_are_those_of_the_answers_and_not_of_a_later_regrade(providers):
    answering(providers, "A.", "B.")
    log = pancan(questions=2)
    for sample, day in zip(log.samples, ("01", "03"), strict=True):
        sample.started_at = sample.completed_at = f"2026-03-{day}T23:30:00-05:00"
    log.stats.completed_at = "2026-04-09T12:00:00+00:00"
    write_eval_log(log, "moved.eval")
    text = text_of("moved.eval")
    assert "without web search, between 2026-03-02 and 2026-03-04 (UTC)" in text
    assert "Grading ended on 2026-04-09 (UTC)." in text


def test_saved_answers_get_no_query_date_and_unanswered_ones_are_counted():
    grade([10], [10], answers=["A.", ""])
    assert (
        "mine was graded on answers made elsewhere (1 of 2 graded; 1 unanswered), from "
        "answers.jsonl; the log does not record when or how they were made."
    ) in text_of()


def test_each_judge_is_given_with_its_settings_and_checkers_with_their_search(providers):
    providers.reply = lambda r: agreeable(r) if r.ids else '{"claims": ["A claim."]}'
    config = GenerateConfig(temperature=0.5, extra_body={"api_key": "hush", "mode": "fast"})
    roles = {
        "grader": get_model("openai/grader", config=config, memoize=False),
        "fact_checkers": "anthropic/claude-opus-5",
    }
    grade([10], task={"fact_check": True}, model_roles=roles)
    text = text_of()
    assert 'The judge was openai/grader (temperature=0.5, extra_body={"mode": "fast"}).' in text
    assert "Of these, anthropic/claude-opus-5 had web search." in text


def test_an_old_log_does_not_claim_to_know_who_searched():
    text = text_of(ROOT / "tests/fixtures/format-1/pancanbench.eval")
    assert "does not record which checkers had web search" in text


def test_a_yes_or_no_headline_is_compared_by_mcnemars_test_and_a_trial_says_so():
    for system in ("one", "two"):
        try_by_jury("A.", "B.", system=system)
    text = text_of()
    assert "by McNemar's exact test, at 5% after Holm's correction" in text
    assert "Only 2 of the 5 questions were asked." in text


def test_a_library_and_verdicts_by_rule_are_told():
    library = write_lines("library.jsonl", [{"title": "Our study", "abstract": "It helped."}])
    try_by_jury("No source.", task={"evidence": "resolved", "library": library})
    text = text_of()
    assert "a library of our own documents (content hash" in text
    assert "failed by rule" in text


@pytest.mark.parametrize(
    "secret",
    [
        {"api_key": "abc"},
        {"authToken": "abc"},
        {"options": [{"password": "abc"}]},
        {"sent": "Bearer abc"},
        {"url": "https://me:abc@example.org"},
        {"url": "https://example.org/ask?sig=abc"},
        {"anything": "abc-from-the-environment"},
    ],
)
def test_a_key_is_not_published(secret, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "abc-from-the-environment")
    assert "abc" not in str(publishable(secret))


def test_ordinary_arguments_are_published_whole():
    plain = {"max_tokens": 5, "keywords": ["a"], "corpus": "s3://bucket/papers.csv", "key": None}
    assert publishable(plain) == plain


def test_each_judges_missing_votes_are_told_and_unanimity_counts_only_full_panels(providers):
    def reply(request):
        is_first = request.block("answer") == "First."
        if request.model == "c" and not is_first:
            return "Unsure."
        return verdicts({id: request.model != "c" or id != PICO_ITEMS[0] for id in request.ids})

    providers.reply = reply
    try_by_jury("First.", "Second.")
    text = text_of()
    assert "On mine, openai/c failed to give 5 of its 10 votes." in text
    assert "unanimous on 80.0% of the items on which all of them voted" in text


def test_a_fallback_models_votes_are_told(providers):
    providers.reply = lambda request: Reply(agreeable(request), served_by="claude-sonnet-5")
    config = GenerateConfig(fallback_models=["claude-sonnet-5"])
    grade([10, 5], grader=get_model("anthropic/claude-opus-5", config=config, memoize=False))
    assert (
        "the fallback model anthropic/claude-sonnet-5 gave 2 of the votes, where "
        "anthropic/claude-opus-5 refused"
    ) in text_of()


def test_a_model_that_judges_itself_is_said_to():
    pancan(model="openai/grader")
    assert "openai/grader, was itself a judge of its own answers" in text_of()
    other = text_of(pancan(model="openai/tested").location)
    assert "itself a judge" not in other
    assert "The judge openai/grader is from the same provider as openai/tested." in other


def test_the_statement_check_is_described_as_it_was_made():
    library = write_lines("library.jsonl", [{"title": "Our study", "abstract": "It helped."}])
    try_by_jury("No source.", task={"evidence": "resolved", "library": library})
    text = text_of()
    assert "Against the source's own text, openai/a rated each" in text
    assert "The confirmed top rating is" in text
    old = text_of(ROOT / "tests/fixtures/format-1/precision.eval")
    assert "judged whether each source supported" in old
    assert "confirmed" not in old


def test_a_systems_usage_is_given_where_it_is_known():
    rows = [{"question_id": n, "answer": "A.", "seconds": n, "cost": 0.25} for n in (1, 2)]
    task = pancanbench_task(write_rubric([10], [10]), check_judges=False)
    run(task, solver=saved_answers(write_lines("timed.jsonl", rows)), model_roles=ROLES)
    assert "By that file, an answer took on average 1.5 seconds and $0.25." in text_of()
    assert "on average" not in text_of(grade([10]).location)


def test_a_users_own_questions_head_the_text_and_no_benchmark_is_credited(providers):
    for log, file in (
        (grade([10]).location, "rubric_file.json"),
        (rated(providers, "+"), "mine.csv"),
    ):
        command("report", log, "--bundle", "paper")
        text = Path("paper/methods.txt").read_text()
        assert text.startswith(f"Leaderboard 1: {file} (")
        assert f"with the questions in {file}." in text
        assert not re.search("PanCan|Pancreatic|Zhao|Precision|Atropos|protocol", text)


def test_drafts_corrections_and_private_mode_are_stated(monkeypatch):
    monkeypatch.setenv("CLINICAL_EVALS_PRIVATE", "1")
    Path("ours.csv").write_text(
        "question,criterion,points,written_by,checked_by\n"
        "Why?,Says why,5,model-written,\nWhy?,Says when,5,model-written,AB\n"
    )
    answers = saved_answers(write_lines("answers.jsonl", saved_rows(["A."])), "mine")
    log = run(pancanbench_task("ours.csv", check_judges=False), solver=answers, model_roles=ROLES)
    Path("mended.csv").write_text("question_id,item_id,met,by\n1,2,no,AB\n")
    command("regrade", log.location, "--corrections", "mended.csv")
    (corrected,) = (run for run in read_runs(["logs"]) if run.corrections)
    text = text_of(corrected.header.location)
    assert "drafts that nobody had checked made up 1 of the rubric items" in text
    assert "people overruled 1 of the verdicts" in text
    assert "ran in private mode" in text


def test_our_system_message_is_among_the_differences_from_the_protocol():
    def text(citations):
        log = pancan(citations=citations)
        log.eval.metadata["data"]["release"] = "3,639 items"
        write_eval_log(log, "released.eval")
        return text_of("released.eval")

    assert "A system message of ours" in text(citations=True)
    assert "A system message of ours" not in text(citations=False)
