import json
from pathlib import Path

import pytest

import precision_evidence_task
from clinical_scorers.arithmetic import PICO_ITEMS
from precision_evidence_task.dataset import SAMPLE
from stand_ins.providers import agreeable, verdicts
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


def test_each_juror_and_the_majority_are_reported_by_kind(providers, registries):
    providers.reply = lambda r: agreeable(r) if r.is_check or r.model == "yes" else knowing(r)
    result = as_json(*CHECK, "--judge", "openai/a,openai/b,openai/yes")
    right = {juror["judge"]: juror["right"] for juror in result["jurors"]}
    # To say yes is right for the 4 right answers, and for the 4 with nothing to match.
    assert right == {"openai/a": 40, "openai/b": 40, "openai/yes": 8, "majority": 40}
    assert result["jurors"][2]["kinds"]["retracted"] == {"n": 4, "right": 0, "undecided": 0}
    assert len(result["jurors"][0]["kinds"]) == 10

    asked = {CASES[r.block("answer")]["question_id"]: r for r in providers.judged}
    for case in CASES.values():
        prompt = asked[case["question_id"]].text
        assert ("RETRACTED" in prompt) == (case["kind"] == "retracted")
        assert ("NOT READ" in prompt) == case["kind"].startswith("invented")
    assert not [call for call in registries.calls if "term" in call.params]


@pytest.mark.slow
def test_a_juror_with_no_verdicts_is_undecided_and_not_wrong(providers):
    providers.reply = lambda r: agreeable(r) if r.is_check else "Unsure."
    done = command(*CHECK, "--judge", "openai/a")
    assert done.exit_code == 1
    assert "0 of 40, 40 undecided" in done.stdout
    assert "Mistakes" not in done.stdout
