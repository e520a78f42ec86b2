"""Logs whose scorers have been reworded since. Old and new verdicts of one scorer never mix."""

import shlex
import shutil

import pytest
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import GenerateConfig

from clinical_evals.scoring.stored import FORMAT
from precision_evidence_task import precision_evidence_task
from stand_ins.public_data import ROOT
from tests.running import as_json, command, metric, values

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


def test_a_reworded_main_scorer_without_gaps_is_left_as_it_is(providers):
    done = command("regrade", PRECISION, "-o", "new.eval")
    assert done.exit_code == 0
    assert "pico_jury graded this log with another release's instructions" in done.stderr
    assert "--judge openai/" in done.stderr
    assert all(request.statements for request in providers.requests)
    assert stored_score("new.eval", "pico_jury") == stored_score(PRECISION, "pico_jury")
    old, new = (read_eval_log(log).eval.metadata for log in (PRECISION, "new.eval"))
    assert new["instructions"] == old["instructions"]
    assert new["format"] == FORMAT


def test_an_old_citation_check_is_brought_up_to_date_without_asking_the_jury(providers):
    shutil.copytree(ROOT / "tests/fixtures/format-2", ".", dirs_exist_ok=True)
    old, new = read_eval_log(PRECISION), read_eval_log(as_json("regrade", PRECISION)["log"])
    assert [bool(request.statements) for request in providers.requests] == [True]
    assert values(new) == values(old)
    assert "confirmed" not in values(old, "citation_check")[0]
    assert [value["statements"] for value in values(new, "citation_check")] == [1, 0]
    assert metric(new, "confirmed") == 0  # the stand-in finds nothing to quote in so short a text


def test_a_reworded_extra_scorer_with_a_gap_is_graded_afresh_on_new_look_ups(providers):
    with_a_gap(PANCAN, "citation_check")
    new = as_json("regrade", PANCAN)["log"]
    (request,) = providers.requests
    assert PAPER["abstract"] in request.text
    assert metric(read_eval_log(new), "graded", scorer="citation_check") == 1
    wordings = [stored_score(log, "citation_check")["instructions"] for log in (PANCAN, new)]
    assert wordings[0] != wordings[1]


def test_a_reworded_main_scorer_with_a_gap_is_refused_with_a_command_that_works(providers):
    log = with_a_gap(PRECISION, "pico_jury")
    log.eval.model_roles["jurors"][0].config = GenerateConfig(temperature=0.25)
    write_eval_log(log, "my run.eval")
    refused = command("regrade", "my run.eval")
    assert refused.exit_code == 2
    assert providers.requests == []

    _, *advised = shlex.split(refused.stderr.splitlines()[-1])
    new = read_eval_log(as_json(*advised)["log"])
    seats = {(request.model, request.body.get("temperature")) for request in providers.judged}
    assert seats == {("a", 0.25), ("b", None), ("c", None)}
    assert all(PAPER["abstract"] in request.text for request in providers.judged)
    today = precision_evidence_task("sample").metadata["instructions"]
    assert new.eval.metadata["instructions"] == today
    assert new.samples[0].scores["pico_jury"].metadata["instructions"] == today
