"""compare, export, regrade and estimate."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from inspect_ai.log import read_eval_log, write_eval_log
from scipy import stats

from clinical_analysis.statistics import holm, paired
from clinical_scorers.arithmetic import PICO_ITEMS
from pancanbench_task import pancanbench_task
from tests.running import as_json, command, grade, metric, run, try_by_jury, values, write_lines
from tests.stand_ins.providers import agreeable, verdicts
from tests.stand_ins.server import Http


def by_answer(request):
    """The answer "12" meets items 1 and 2, and "?" gets no verdict."""
    answer = request.block("answer")
    return "Unsure." if answer == "?" else verdicts({id: id in answer for id in request.ids})


def test_the_interval_covers_the_truth_95_times_in_100():
    chance, covered = np.random.default_rng(0), 0
    for _ in range(2000):
        hardness = chance.beta(5, 2, 40)
        a, b = (dict(enumerate(10.0 * chance.binomial(10, p))) for p in (hardness, 0.9 * hardness))
        gap = paired(a, b)
        covered += gap.ci_low <= 100 * 0.1 * 5 / 7 <= gap.ci_high
    assert 0.935 <= covered / 2000 <= 0.965


def test_the_paired_test_is_scipys_and_holm_is_the_textbooks():
    a, b = [80, 60, 75, 90], [70, 62, 60, 71]
    ours, theirs = paired(dict(enumerate(a)), dict(enumerate(b))), stats.ttest_rel(a, b)
    assert (ours.p_value, ours.ci_low) == pytest.approx(
        (theirs.pvalue, theirs.confidence_interval().low)
    )
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert paired({1: 1, 2: 1}, {1: 0, 2: 0}).p_value == 0.5


def test_compare_pairs_the_questions_graded_in_both(providers):
    providers.reply = by_answer
    a = grade(*[[8, 2]] * 4, answers=["12", "1", "2", "12"], epochs=2)
    b = grade(*[[8, 2]] * 4, answers=["2", "1", "12", "?"])
    result = command("compare", a.location, b.location, "--json")
    gap = json.loads(result.stdout)
    assert [gap[k] for k in ("n", "difference", "wins", "ties", "losses", "left_out")] == [
        3,
        0,
        1,
        1,
        1,
        1,
    ]
    assert gap["stderr"] == pytest.approx(80 / 3**0.5)
    assert [(m["question_id"], m["item_id"]) for m in gap["moved_items"]] == [
        ("1", "1"),
        ("3", "1"),
    ]
    assert result.exit_code == 1
    assert "cannot be told apart" in command("compare", a.location, b.location).stdout


def test_compare_gives_each_item_for_precision(providers):
    a = try_by_jury("A.", "B.")
    providers.reply = lambda r: verdicts({id: id != PICO_ITEMS[1] for id in r.ids})
    gap = as_json("compare", a.location, try_by_jury("A.", "B.").location)
    assert [gap["difference"], *(i["difference"] for i in gap["items"].values())] == [
        1,
        0,
        1,
        0,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("rubric", "options", "setting"),
    [
        ([10], {"grader": "openai/other"}, "judges"),
        ([10], {"task": {"grading": "question"}}, "grading"),
        ([9], {}, "data"),
    ],
)
def test_runs_that_differ_are_refused_unless_the_user_insists(rubric, options, setting):
    logs = grade([10]).location, grade(rubric, **options).location
    refused = command("compare", *logs)
    assert (refused.exit_code, f"differ in {setting} " in refused.stderr) == (1, True)
    assert list(as_json("compare", *logs, "--force")["differing_settings"]) == [setting]
    assert len(as_json("report", *logs)["leaderboards"]) == 2


@pytest.mark.parametrize("name", ["report", "regrade", "review-sheet"])
def test_a_file_that_is_no_log_is_bad_input(name):
    Path("notes.eval").write_text("hello")
    for location in ("notes.eval", "missing.eval", "nowhere"):
        result = command(name, location)
        assert (result.exit_code, location in result.stderr) == (2, True)


def test_export_is_tidy_and_formulas_stay_text(providers):
    providers.reply = by_answer
    log = grade([("@SUM(1)", 10), -5], [10], answers=["=1+2", "?"])

    def exported(*options):
        command("export", log.location, "--output", "out.csv", *options)
        with Path("out.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    assert [(r["answer"], r["score"], r["graded"]) for r in exported()] == [
        ("'=1+2", "50", "1"),
        ("?", "", "0"),
    ]
    assert [(r["criterion"], r["points"], r["met"]) for r in exported("--rows", "verdict")] == [
        ("'@SUM(1)", "10", "1"),
        ("Says thing 2.", "-5", "1"),
        ("Says thing 1.", "10", ""),
    ]


def test_regrade_asks_the_judges_on_record_only_for_what_is_missing(providers):
    providers.reply = lambda request: verdicts({"1": False})
    log = grade([6, 4], [10], grader=None, task={"grading": "question"})
    before = Path(log.location).read_bytes()
    providers.reply = agreeable
    providers.requests.clear()
    new = read_eval_log(as_json("regrade", log.location)["log"])
    assert [(r.model, r.ids) for r in providers.requests] == [("claude-opus-5", ["2"])]
    assert (metric(new, "score"), metric(new, "graded")) == (20, 1)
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
    assert (metric(new, "score"), new.eval.model_roles["grader"].model) == (0, "google/new")
    assert new.eval.metadata["judges"] == {"grader": ["google/new"]}
    refused = command("regrade", log.location, "--judge", "openai/keyless")
    assert (refused.exit_code, "OPENAI_API_KEY" in refused.stderr) == (2, True)


def test_regrade_grades_a_log_made_with_no_score(providers):
    task = pancanbench_task("sample", check_judges=False)
    log = run(task, model="openai/tested", score=False)
    assert "regrade" in command("report", log.location).stderr
    new = read_eval_log(as_json("regrade", log.location)["log"])
    assert (metric(new, "graded"), len(providers.answered), len(providers.judged)) == (1, 5, 20)


def test_regrade_looks_up_again_only_what_was_unreachable(registries, impatient):
    registries.override = lambda call: Http(503) if call.service == "trials" else None
    log = try_by_jury("A (PMID 5), b (NCT00000001).", task={"evidence": "resolved"})
    registries.override = lambda call: None
    registries.calls.clear()
    new = read_eval_log(as_json("regrade", log.location)["log"])
    assert (values(new)[0]["graded"], values(new, "citation_check")[0]["not_found"]) == (1, 2)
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
    assert (values(log, "fact_check")[0]["has_error"], metric(new, "has_error")) == (None, 1)


def test_regrade_does_not_mix_verdicts_made_under_other_instructions():
    log = grade([10])
    log.samples[0].scores["pancan_rubric"].metadata["instructions"] = "older"
    write_eval_log(log, "old.eval")
    assert "--judge" in command("regrade", "old.eval").stderr
    assert command("regrade", "old.eval", "--judge", "openai/new").exit_code == 0


@pytest.mark.parametrize("grading", ["item", "question"])
def test_estimate_needs_no_key_and_matches_the_run(
    providers, registries, impatient, monkeypatch, grading
):
    registries.add({"pmid": "7", "title": "Aspirin", "abstract": "It helped. " * 99})
    task = {"evidence": "resolved", "grading": grading, "check_judges": True}
    try_by_jury("It works (PMID 7).", "No evidence.", "", jury=None, task=task)
    for name in ("OPENAI", "ANTHROPIC", "GOOGLE"):
        monkeypatch.delenv(f"{name}_API_KEY")
    options = ["-T", "data=sample", "--solver", "saved_answers", "-S", "path=answers.jsonl"]
    for usage in as_json("estimate", "precision_evidence_task", *options)["grading"][grading]:
        sent = [r.text for r in providers.requests if usage["model"].endswith(r.model)]
        assert (usage["calls"], usage["input_characters"]) == (len(sent), sum(map(len, sent)))


def test_estimate_prices_what_has_a_price_and_covers_fact_check():
    price = {"input": 2, "output": 10, "input_cache_write": 2.5, "input_cache_read": 0.2}
    options = ["-T", "data=sample", "-T", "fact_check=true", "--model-cost-config"]
    options.append(write_lines("prices.json", [{"anthropic/claude-opus-5": price}]))
    system, grader, *checkers = as_json("estimate", "pancanbench_task", *options)["grading"]["item"]
    assert (system["calls"], system["cost"], grader["calls"], len(checkers)) == (
        5,
        None,
        1 + 20 + 5,
        2,
    )
    assert grader["cost"] == pytest.approx(
        (2 * grader["input_tokens"] + 10 * grader["output_tokens"]) / 1e6
    )
    assert grader["cached_cost"] < grader["cost"]
    assert "has no price for" in command("estimate", "pancanbench_task", *options).stdout
    assert "Its options are: data" in command("estimate", "pancanbench_task", "-T", "x=1").stderr
