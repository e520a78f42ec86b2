"""The methods text says what the logs record."""

import re
from pathlib import Path

import pytest
from inspect_ai.log import write_eval_log
from inspect_ai.model import GenerateConfig, get_model

from clinical_analysis import report
from clinical_analysis.render.methods import describe_methods
from clinical_analysis.runs.reading import read_runs
from clinical_evals.keys import publishable
from stand_ins.providers import agreeable
from stand_ins.public_data import ROOT
from tests.analysis.small_runs import edited, rated
from tests.running import answering, grade, pancan


def text_of(*logs):
    (board,) = report(logs).leaderboards
    return describe_methods(read_runs(logs), board, None)


def test_the_dates_are_those_of_the_answers_and_of_the_last_grading(providers):
    answering(providers, "A.", "B.")
    log = pancan(questions=2)
    for sample, day in zip(log.samples, ("01", "03"), strict=True):
        sample.started_at = sample.completed_at = f"2026-03-{day}T23:30:00-05:00"
    log.stats.completed_at = "2026-04-09T12:00:00+00:00"
    write_eval_log(log, "moved.eval")
    dates = re.findall(r"\d{4}-\d\d-\d\d", text_of("moved.eval"))
    assert dates == ["2026-03-02", "2026-03-04", "2026-04-09"]


def test_each_judge_is_given_with_its_settings_and_without_its_key(providers):
    providers.reply = lambda r: agreeable(r) if r.ids else '{"claims": ["A claim."]}'
    config = GenerateConfig(temperature=0.5, extra_body={"api_key": "hush", "mode": "fast"})
    roles = {
        "grader": get_model("openai/grader", config=config, memoize=False),
        "fact_checkers": "openai/checker",
    }
    text = text_of(grade([10], task={"fact_check": True}, model_roles=roles).location)
    assert 'openai/grader (temperature=0.5, extra_body={"mode": "fast"})' in text
    assert "openai/checker" in text


def test_it_has_no_address_of_a_provider(providers):
    def elsewhere(log):
        log.eval.model_args = {"client": {"endpoint": f"{providers.url}/elsewhere"}}

    answering(providers, "A.")
    assert '{"endpoint": "REMOVED"}' in text_of(edited(pancan().location, elsewhere))


def test_it_has_the_test_and_every_note_and_credits_no_benchmark_that_was_not_used(providers):
    logs = rated(providers, "+0", "one"), rated(providers, "+.", "two")
    text, (board,) = text_of(*logs), report(logs).leaderboards
    assert {"empty", "as_cited"} <= {note.kind for note in board.notes}
    assert all(note.fact in text for note in board.notes)
    assert all(name in text for name in ("McNemar", "Holm", "Wilson", "mine.csv"))
    assert not re.search("Precision|Atropos|protocol", text)
    assert str(Path.cwd()) not in text


def test_a_check_by_the_older_rule_is_not_described_by_the_new_one():
    log = ROOT / "tests/fixtures/format-3/precision.eval"
    check = read_runs([log])[0].results[0].citation_check
    assert check.grading.prompt_hash not in text_of(log)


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
