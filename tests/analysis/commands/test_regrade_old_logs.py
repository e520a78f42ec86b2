"""Logs whose scorers have been reworded since. Old and new verdicts of one scorer never mix."""

import shutil

import pytest
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import GenerateConfig

from clinical_evals.scoring.stored import FORMAT, scores_in
from clinical_scorers import pico_jury
from stand_ins.public_data import ROOT
from tests.running import as_json, metric, values

PANCAN, PRECISION = "pancanbench-with-sources.eval", "precision.eval"
PAPER = {"pmid": "7", "title": "A real paper", "abstract": "As it is read today."}


@pytest.fixture(autouse=True)
def stored(providers, registries):
    for name in (PANCAN, PRECISION):
        shutil.copy(ROOT / "tests/fixtures/format-1" / name, ".")
    registries.add(PAPER)


def with_a_gap(name, scorer):
    log = read_eval_log(name)
    score = log.samples[0].scores[scorer]
    score.value["graded"] = 0
    score.metadata["verdicts"][0] |= {"met": None, "votes": []}
    write_eval_log(log, name)
    return log


def stored_score(location, scorer):
    return read_eval_log(location).samples[0].scores[scorer].metadata


@pytest.mark.parametrize("format", [1, 2, 3])
def test_an_older_precision_log_is_brought_up_to_date_without_new_answers(providers, format):
    shutil.copytree(ROOT / f"tests/fixtures/format-{format}", ".", dirs_exist_ok=True)
    old, new = read_eval_log(PRECISION), read_eval_log(as_json("regrade", PRECISION)["log"])
    assert providers.requests == providers.judged
    assert [s.output.completion for s in new.samples] == [s.output.completion for s in old.samples]
    assert new.eval.metadata["format"] == FORMAT
    today = pico_jury().settings(new.samples[0].metadata).prompt_hash
    assert new.eval.metadata["settings"]["pico_jury"]["prompt_hash"] == today
    for scores in map(scores_in, new.samples):
        assert scores["pico_jury"].grading.prompt_hash == today
        assert not any(scored.grading.older_rule for scored in scores.values())
    assert values(new, "citation_check")[0]["confirmed_top_rating"] in (0, 1)
    assert new.results.headline.metric == "top_rating"


def test_a_reworded_extra_scorer_with_a_gap_is_graded_afresh_on_new_look_ups(providers):
    with_a_gap(PANCAN, "citation_check")
    new = as_json("regrade", PANCAN)["log"]
    (request,) = providers.requests
    assert PAPER["abstract"] in request.text
    assert metric(read_eval_log(new), "graded", scorer="citation_check") == 1
    old_wording = stored_score(PANCAN, "citation_check")["instructions"]
    assert stored_score(new, "citation_check")["prompt_hash"] != old_wording


def test_an_older_jury_is_asked_again_with_its_own_settings_on_new_look_ups(providers):
    log = read_eval_log(PRECISION)
    log.eval.model_roles["jurors"][0].config = GenerateConfig(temperature=0.25)
    write_eval_log(log, PRECISION)
    as_json("regrade", PRECISION)
    seats = {(request.model, request.body.get("temperature")) for request in providers.judged}
    assert seats == {("a", 0.25), ("b", None), ("c", None)}
    assert all(PAPER["abstract"] in request.text for request in providers.judged)


def test_a_sweep_resumes_from_an_older_log_only_once_that_is_regraded():
    shutil.copy(ROOT / "tests/fixtures/format-3/pancanbench.eval", ".")
    old = read_eval_log("pancanbench.eval")
    new = read_eval_log(as_json("regrade", old.location)["log"])
    assert new.eval.task_version != old.eval.task_version
