import math
from collections import defaultdict
from pathlib import Path

import pytest

import clinical_analysis
from clinical_evals import evidence_rag
from precision_evidence_task import precision_evidence_task
from stand_ins.providers import Reply, agreeable
from tests.analysis.small_runs import edited
from tests.running import (
    as_json,
    command,
    grade,
    run,
    saved_rows,
    try_by_jury,
    write_lines,
    write_rubric,
)

pytestmark = pytest.mark.usefixtures("providers", "registries")

PRICE = {"input": 2, "output": 10, "input_cache_write": 2.5, "input_cache_read": 0.2}


@pytest.mark.parametrize(
    ("grading", "evidence", "calls"),
    # The first check, and the two answers. With no source, only faithfulness is left to ask.
    [
        ("item", "resolved", 1 + 5 + 1),
        ("question", "resolved", 1 + 2),
        ("item", "as_cited", 1 + 5 + 5),
    ],
)
@pytest.mark.slow
def test_estimate_needs_no_key_and_matches_the_run(
    providers, registries, impatient, monkeypatch, grading, evidence, calls
):
    registries.add({"pmid": "7", "title": "Aspirin", "abstract": "It helped. " * 999})
    task = {"evidence": evidence, "grading": grading, "check_judges": True, "citation_check": True}
    try_by_jury("It works (PMID 7).", "No evidence.", "", jury=None, task=task)
    for name in ("OPENAI", "ANTHROPIC", "GOOGLE"):
        monkeypatch.delenv(f"{name}_API_KEY")
    options = ["-T", "data=sample", "--solver", "saved_answers", "-S", "path=answers.jsonl"]
    options += ["-T", f"evidence={evidence}", "-T", "citation_check=true"]
    result = as_json("estimate", "precision_evidence_task", *options)
    estimated = result["grading"][grading]
    sent = defaultdict(list)
    for request in providers.requests:
        sent[f"{request.provider}/{request.model}"].append(request.text)
    assert [u["calls"] for u in estimated] == [calls + 1, calls, calls]  # one checks statements
    assert sorted((u["model"], u["calls"], u["input_characters"]) for u in estimated) == sorted(
        (model, len(texts), sum(map(len, texts))) for model, texts in sent.items()
    )
    assert result["total"][grading]["calls"] == len(providers.requests)
    (statements,) = (request for request in providers.requests if request.statements)
    assert result["statement_check"]["input_characters"] == len(statements.text)


def test_the_mode_that_would_run_comes_first():
    def modes(*options):
        return list(as_json("estimate", *options, "-T", "data=sample")["grading"])

    assert modes("precision_evidence_task") == ["question", "item"]
    assert modes("precision_evidence_task", "-T", "grading=item") == ["item", "question"]
    assert modes("pancanbench_task") == ["item", "question"]


def test_the_statement_check_is_priced_for_all_the_statements_that_are_assumed():
    prices = write_lines("prices.json", [{"openai/a": PRICE}])
    options = {"model_roles": {"grader": "openai/a"}, "reasoning_tokens": 0, "prices": prices}
    result = clinical_analysis.estimate("precision_evidence_task", {"data": "sample"}, **options)
    check = result.statement_check
    assert check.calls == 5
    assert check.output_tokens == 5 * 20 * 150
    assert check.input_characters > 5 * 5 * 3000
    assert check.cost == pytest.approx((2 * check.input_tokens + 10 * check.output_tokens) / 1e6)


def test_the_total_has_a_price_only_if_every_model_has_one():
    prices = write_lines("prices.json", [{"openai/a": PRICE}])
    options = {"model_roles": {"grader": "openai/a"}, "prices": prices}
    unnamed = clinical_analysis.estimate("pancanbench_task", {"data": "sample"}, **options)
    assert unnamed.total["item"].cost is None
    named = clinical_analysis.estimate(
        "pancanbench_task", {"data": "sample"}, model="openai/a", **options
    )
    system, grader = named.grading["item"]
    assert named.total["item"].cost == pytest.approx(system.cost + grader.cost)


def test_a_trial_is_scaled_up_from_what_its_agent_and_judges_really_used(providers):
    def reply(request):
        if request.model != "tested":
            return agreeable(request)
        return "It helped [1]." if "It helped" in request.text else Reply(searches="aspirin")

    providers.reply = reply
    papers = write_lines("papers.jsonl", [{"title": "Aspirin", "abstract": "It helped. " * 400}])
    log = run(
        precision_evidence_task("sample", library=papers, check_judges=False),
        solver=evidence_rag(papers),
        model="openai/tested",
        model_roles={"jurors": "openai/a"},
        limit=2,
    )
    prices = write_lines("prices.json", [dict.fromkeys(["openai/tested", "openai/a"], PRICE)])
    result = as_json("estimate", log.location, "--epochs", 2, "--model-cost-config", prices)
    agent, juror = result["grading"]["question"]
    # The stand-in bills a token for four characters. Ten answers are five times the trial's two.
    assert (agent["role"], agent["calls"]) == ("model", 5 * 4)
    assert agent["input_tokens"] == 5 * sum(len(r.text) // 4 for r in providers.answered)
    assert agent["cost"] == pytest.approx(
        (2 * agent["input_tokens"] + 10 * agent["output_tokens"]) / 1e6
    )
    assert (juror["role"], juror["calls"]) == ("jurors", 5 * 4)
    assert result["statement_check"]["calls"] == 5 * 2
    assert command("estimate", log.location, "-T", "grading=item").exit_code == 2


def test_a_trials_unanswered_questions_do_not_make_the_run_look_cheap():
    log = grade(*[[10]] * 6, answers=["A.", "", *["A."] * 4], limit=2)
    result = clinical_analysis.estimate(log.location)
    assert (result.questions, result.total["item"].calls) == (6, 6)
    log = grade([10], answers=[""])
    assert command("estimate", log.location).exit_code == 2


def test_a_trial_whose_server_counts_no_tokens_is_not_free(providers):
    def forget_usage(log):
        for event in log.samples[0].events:
            if event.event == "model":
                event.output.usage = None

    edited(grade([10]).location, forget_usage)
    (request,) = providers.requests
    total = clinical_analysis.estimate("logs").total["item"]
    assert total.input_tokens == pytest.approx(len(request.text) / 4, abs=1)


def test_saved_answers_take_all_their_options():
    answer = ("It helps [1].", [{"title": "Short"}, {"title": "A longer title"}])
    write_lines("answers.jsonl", saved_rows([answer], "sample-"))

    def characters(first_marker):
        options = ["-T", "data=sample", "-T", "evidence=as_cited", "--solver", "saved_answers"]
        options += ["-S", "path=answers.jsonl", "-S", f"first_marker={first_marker}"]
        result = as_json("estimate", "precision_evidence_task", *options)
        return result["grading"]["question"][0]["input_characters"]

    assert characters(0) - characters(1) == len("A longer title") - len("Short")


def test_in_private_mode_no_default_judge_is_assumed(monkeypatch):
    monkeypatch.setenv("CLINICAL_EVALS_PRIVATE", "1")
    assert "--model-role grader=" in sample_estimate().stderr
    assert sample_estimate("--model-role", "grader=ollama/llama").exit_code == 0


def test_estimate_prices_what_has_a_price_and_covers_fact_check():
    options = ["-T", "data=sample", "-T", "fact_check=true", "--model-cost-config"]
    options.append(write_lines("prices.json", [{"anthropic/claude-opus-5": PRICE}]))
    system, grader, *checkers = as_json("estimate", "pancanbench_task", *options)["grading"]["item"]
    assert system["calls"] == 5
    assert system["cost"] is None
    assert grader["calls"] == 1 + 20 + 5
    assert len(checkers) == 2
    assert grader["cost"] == pytest.approx(
        (2 * grader["input_tokens"] + 10 * grader["output_tokens"]) / 1e6
    )
    assert grader["cached_cost"] < grader["cost"]
    assert "prices.json" in as_json("estimate", "pancanbench_task", *options)["assumptions"][-1]
    assert "fact_check" in command("estimate", "pancanbench_task", "-T", "x=1").stderr


def graders(names, answer="An answer.", **options):
    """Each grader's usage in item mode, for one answer and three items."""
    task = {"data": write_rubric([1, 1, 1]), "check_judges": False}
    saved = {"path": write_lines("answers.jsonl", saved_rows([answer]))}
    return clinical_analysis.estimate(
        "pancanbench_task", task, solver_args=saved, model_roles={"grader": names}, **options
    ).grading["item"]


def test_what_is_cacheable_is_the_prefix_of_an_answers_later_calls(providers):
    price = {"input": 2, "output": 10, "input_cache_write": 0, "input_cache_read": 0.5}
    prices = write_lines("prices.json", [{"openai/a": price}])
    (judge,) = graders("openai/a", prices=prices)
    grade([1, 1, 1])
    prefix = providers.judged[0].text.rpartition("<criterion")[0]
    assert judge.cacheable_tokens == 2 * math.ceil(len(prefix) / 4)
    assert judge.cost - judge.cached_cost == pytest.approx(judge.cacheable_tokens * 1.5 / 1e6)


def test_epochs_multiply_all_but_the_trial_call():
    task = {"data": write_rubric([1, 1, 1])}
    system, grader = clinical_analysis.estimate("pancanbench_task", task, epochs=2).grading["item"]
    assert (system.calls, grader.calls) == (2, 1 + 2 * 3)


def test_reasoning_is_a_stated_part_of_the_output():
    names = "[openai/gpt-5.5, {model: openai/gpt-5.5, reasoning_effort: none}]"
    thinking, plain = graders(names, reasoning_tokens=200)
    assert thinking.reasoning_tokens == 3 * 200
    assert thinking.output_tokens == plain.output_tokens + 3 * 200
    assert " 500 " in sample_estimate().stdout
    assert " 1,000 " in sample_estimate("--reasoning-tokens", 1000).stdout


def sample_estimate(*options):
    return command("estimate", "pancanbench_task", "-T", "data=sample", *options)


@pytest.mark.parametrize("solver", ["evidence_rag", "generate", "mine.py", "mine.py@product"])
def test_any_solver_is_estimated_without_running_it_and_that_is_said(providers, solver):
    Path("mine.py").write_text("raise SystemExit('It needs a key.')")
    done = sample_estimate("--solver", solver, "-S", "turns=2")
    assert done.exit_code == 0
    assert solver in done.stdout
    assert providers.requests == []


def test_the_default_solvers_options_change_its_prompt():
    def characters(*options):
        estimate = as_json("estimate", "pancanbench_task", "-T", "data=sample", *options)
        return estimate["grading"]["item"][0]["input_characters"]

    bare = characters("--solver", "cited_answer", "-S", "citations=false")
    assert bare == characters("-T", "citations=false")
    assert bare < characters()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--solver", "saved_answer"], "There is no solver saved_answer"),
        (["--solver", "absent.py@mine"], "absent.py: there is no such file"),
        (["--solver", "saved_answers"], "-S path=FILE"),
        (["--solver", "saved_answers", "-S", "path=a.csv", "-S", "x=1"], "first_marker"),
        (["--solver", "cited_answer", "-S", "citations=maybe"], "citations"),
        (["--model-role", "grader={model_args: {api_key: sk-123}}"], "api_key: ...}"),
    ],
)
def test_a_wrong_option_is_named(options, said):
    done = sample_estimate(*options)
    assert done.exit_code == 2
    assert said in done.stderr


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("a/b: {input: 1}\nc/d: [1\n}", "prices.yaml, line 3"),
        ("a/b: {input: 1}", "prices.yaml: a/b.output is missing"),
    ],
)
def test_a_fault_in_the_prices_is_placed(text, place):
    Path("prices.yaml").write_text(text)
    options = ["-T", "data=sample", "--model-cost-config", "prices.yaml"]
    result = command("estimate", "pancanbench_task", *options)
    assert result.exit_code == 2
    assert place in result.output
