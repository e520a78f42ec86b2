import json
import re
from pathlib import Path

import pytest

import precision_evidence_task
from clinical_scorers.arithmetic import PICO_ITEMS
from precision_evidence_task.dataset import SAMPLE
from stand_ins.providers import agreeable, findings, verdicts
from tests.running import as_json, command

pytestmark = pytest.mark.usefixtures("providers", "registries", "impatient")

FILE = Path(precision_evidence_task.__file__).parent / "jury_cases/cases.jsonl"
CASES = {case["answer"]: case for case in map(json.loads, FILE.read_text().splitlines())}
VOTES = {1: "nnnnn", 2: "ynnnn", 3: "yynnn", 4: "yyynn", 5: "yyyyy"}
CHECK = ["check-judge", "--task", "precision_evidence_task", "--ratings", SAMPLE]


def knowing(request):
    faithful, *partial, full = VOTES[CASES[request.block("answer")]["ratings"][0]]
    votes = dict(zip(PICO_ITEMS, [faithful, full, *partial], strict=True))
    return verdicts({id: votes[id] == "y" for id in request.ids})


def literal(request):
    """A judge of statements who wants every figure in the source as it is written."""
    figure = r"(?<![\[\w-])\d[\d,.]*\d"
    given = set(re.findall(figure, request.block("answer")))
    real = set(re.findall(figure, str(request.statements)))
    return findings(request, "full" if given <= real else "partial", answers_question=bool(given))


@pytest.mark.slow
def test_each_juror_the_majority_and_the_judge_of_statements_are_reported_by_kind(providers):
    def reply(request):
        if request.statements:
            return literal(request)
        return (
            agreeable(request) if request.is_check or request.model == "yes" else knowing(request)
        )

    providers.reply = reply
    result = as_json(*CHECK, "--judge", "openai/a,openai/b,openai/yes")
    right = {juror["judge"]: juror["right"] for juror in result["jurors"]}
    # To say yes is right for the 20 that may have a 5, and for the 4 with nothing to match.
    assert right == {"openai/a": 56, "openai/b": 56, "openai/yes": 24, "majority": 56}
    assert result["jurors"][2]["kinds"]["retracted"] == {"n": 4, "right": 0, "undecided": 0}
    assert result["statement_judge"]["judge"] == "openai/a"
    kinds = result["statement_judge"]["kinds"]
    assert [kinds[kind]["right"] for kind in ("right", "invented figure", "bare list")] == [4, 4, 4]
    assert [kinds[kind]["right"] for kind in ("rounded figures", "derived figures")] == [0, 0]

    to_jurors = [request for request in providers.judged if not request.statements]
    asked = {CASES[r.block("answer")]["question_id"]: r for r in to_jurors}
    for case in CASES.values():
        prompt = asked[case["question_id"]].text
        assert ("RETRACTED" in prompt) == (case["kind"] == "retracted")
        assert ("NOT READ" in prompt) == (case["kind"] == "invented beside a real source")


@pytest.mark.slow
def test_in_private_mode_a_named_judge_is_checked_and_no_registry_is_asked(
    providers, registries, monkeypatch
):
    monkeypatch.setenv("CLINICAL_EVALS_PRIVATE", "1")
    done = command(*CHECK, "--judge", "openai/yes")
    assert done.exit_code == 0
    assert re.search(r"case-43 +invented figure +confirmed", done.stdout)
    assert re.search(r"case-44 +bare list +confirmed", done.stdout)
    assert {request.model for request in providers.requests} == {"yes"}
    assert registries.calls == []


def test_in_private_mode_the_default_jury_is_not_asked(providers, monkeypatch):
    monkeypatch.setenv("CLINICAL_EVALS_PRIVATE", "1")
    done = command(*CHECK)
    assert done.exit_code == 2
    assert "--judge" in done.stderr
    assert providers.requests == []


@pytest.mark.slow
def test_a_judge_with_no_usable_verdicts_is_undecided_and_not_wrong(providers):
    def reply(request):
        if request.statements:
            return findings(request, quote="These words are in none of the studies.")
        return agreeable(request) if request.is_check else "Unsure."

    providers.reply = reply
    done = command(*CHECK, "--judge", "openai/a")
    assert done.exit_code == 1
    assert "0 of 56, 56 undecided" in done.stdout
    assert "0 of 28, 28 undecided" in done.stdout
    assert "case-" not in done.stdout
