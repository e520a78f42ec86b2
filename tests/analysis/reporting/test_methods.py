"""The methods text says what the logs record."""

import pytest
from inspect_ai.log import write_eval_log
from inspect_ai.model import GenerateConfig, get_model

from clinical_analysis.logs.runs import read_runs
from clinical_analysis.reporting.methods import differences_from_published, methods
from clinical_evals.keys import publishable
from stand_ins.providers import agreeable
from stand_ins.public_data import ROOT
from tests.running import answering, grade, pancan, try_by_jury, write_lines

pytestmark = pytest.mark.usefixtures("providers", "registries")


def text_of(*logs):
    return methods(read_runs(logs or ["logs"]))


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
    assert "Only 2 of 5 questions were asked." in text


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


def test_a_trial_is_said_to_differ_from_the_published_scores():
    log = grade(*[[1] * 13] * 255, *[[1] * 12] * 27, limit=2, task={"grading": "question"})
    differences = differences_from_published(read_runs([log.location]))
    assert "Only 2 of 282 questions were asked." in differences
