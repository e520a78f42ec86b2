"""Neither a key nor a user's own questions go where only a log, or a default, says they should."""

import pytest
from inspect_ai.log import write_eval_log
from inspect_ai.model import GenerateConfig, ModelConfig

from stand_ins.providers import Providers, agreeable
from tests.running import command, grade, inspect_here, write_lines, write_rubric

pytestmark = pytest.mark.usefixtures("providers", "registries")


@pytest.fixture
def elsewhere():
    """A second server on loopback, which only the log names."""
    with Providers() as server:
        yield server


def ungraded(providers, roles=None, **options):
    """Write the log of a run whose judges gave no verdict, with these roles in its header."""
    providers.reply = lambda request: "Unsure." if request.ids else '{"claims": ["It is so."]}'
    log = grade([10], **options)
    log.eval.model_roles = (log.eval.model_roles or {}) | (roles or {})
    write_eval_log(log, "theirs.eval")
    providers.reply = agreeable
    providers.requests.clear()
    return log


def test_a_judges_address_gets_no_key_until_it_is_named(providers, elsewhere):
    url = f"{elsewhere.url}/v1"
    ungraded(providers, {"grader": ModelConfig(model="openai/grader", base_url=url)})
    refused = command("regrade", "theirs.eval")
    assert refused.exit_code == 2
    assert url in refused.stderr
    assert command("estimate", "theirs.eval").exit_code == 2  # nothing in it is graded
    assert command("regrade", "theirs.eval", "--judge", "openai/mine").exit_code == 0
    assert elsewhere.keys == set()
    assert command("regrade", "theirs.eval", "--allow-address", url).exit_code == 0
    assert len(elsewhere.judged) == 1


def test_inspect_score_uses_a_judges_address_only_if_it_is_typed(providers, elsewhere):
    url = f"{elsewhere.url}/v1"
    ungraded(providers, {"grader": ModelConfig(model="openai/grader", base_url=url)})
    score = ["score", "theirs.eval", "--overwrite", "--action", "overwrite"]
    assert url in inspect_here(*score).output
    assert elsewhere.keys == set()
    role = f"grader={{model: openai/grader, model_args: {{base_url: '{url}'}}}}"
    assert inspect_here(*score, "--model-role", role).returncode == 0
    assert len(elsewhere.judged) == 1


def test_nor_does_a_fact_checkers_when_the_grader_is_replaced(providers, elsewhere):
    config = GenerateConfig(extra_body={"api_base": elsewhere.url})
    checker = ModelConfig(model="openai/checker", config=config)
    roles = {"grader": "openai/grader", "fact_checkers": "openai/checker"}
    ungraded(providers, {"fact_checkers": checker}, task={"fact_check": True}, model_roles=roles)
    refused = command("regrade", "theirs.eval", "--judge", "openai/mine")
    assert refused.exit_code == 2
    assert elsewhere.url in refused.stderr
    assert providers.requests == []


@pytest.mark.parametrize(("planned", "exit_code"), [(["1"], 0), (["1", "2"], 2)])
def test_the_tested_models_address_must_be_named_if_answers_are_missing(
    providers, elsewhere, planned, exit_code
):
    log = ungraded(providers)
    log.eval.model, log.eval.model_base_url = "openai/tested", elsewhere.url
    log.eval.dataset.sample_ids = planned
    write_eval_log(log, "theirs.eval")
    done = command("regrade", "theirs.eval")
    assert done.exit_code == exit_code
    assert (elsewhere.url in done.stderr) == bool(exit_code)
    assert elsewhere.keys == set()


@pytest.mark.parametrize(
    ("run", "options", "stops"),
    [
        ({"grader": None}, [], True),
        ({"grader": None}, ["--judge", "openai/mine"], False),
        ({"task": {"citation_check": True}}, [], True),
        ({}, [], False),
    ],
)
def test_own_questions_go_to_nobody_unnamed_without_consent(
    providers, monkeypatch, run, options, stops
):
    ungraded(providers, **run)
    monkeypatch.delenv("CLINICAL_EVALS_PRIVATE")
    done = command("regrade", "theirs.eval", *options)
    assert ("CLINICAL_EVALS_PRIVATE" in done.stderr) == stops
    assert bool(providers.requests) != stops


@pytest.mark.parametrize(("private", "exit_code"), [("", 2), ("1", 0), ("0", 0)])
def test_estimate_looks_own_answers_up_only_with_consent(
    registries, impatient, monkeypatch, private, exit_code
):
    monkeypatch.setenv("CLINICAL_EVALS_PRIVATE", private)
    letter = {
        "question_id": 1,
        "answer": "Rest [1].",
        "sources": [{"title": "Clinic letter on Jo"}],
    }
    options = ["-T", f"data={write_rubric([10])}", "-T", "citation_check=true"]
    options += [
        "--model-role",
        "grader=openai/mine",
        "-S",
        f"path={write_lines('a.jsonl', [letter])}",
    ]
    assert command("estimate", "pancanbench_task", *options).exit_code == exit_code
    assert bool(registries.calls) == (private == "0")
