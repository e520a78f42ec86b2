import json

import pytest

from clinical_analysis.raters.known_cases import CASES as FILE
from clinical_scorers.arithmetic import PICO_ITEMS, rating
from precision_evidence_task.dataset import SAMPLE
from stand_ins.providers import agreeable, verdicts
from tests.running import command

pytestmark = pytest.mark.usefixtures("providers", "registries", "impatient")

CASES = {case["answer"]: case for case in map(json.loads, FILE.read_text().splitlines())}
CHECK = ["check-judge", "--task", "precision_evidence_task", "--ratings", SAMPLE]


def right_votes(case):
    return {id: case["verdicts"].get(id, True) for id in PICO_ITEMS}


def totals(result, field):
    kinds = result["kinds"]
    return {judge: sum(count[field] for count in kinds[judge].values()) for judge in kinds}


def test_each_cases_verdicts_give_one_of_its_ratings():
    for case in CASES.values():
        assert rating(*right_votes(case).values()) in case["ratings"]
        if case["confirmed_top_rating"]:
            assert (case["confirmed"], case["ratings"]) == (True, [5])


@pytest.mark.slow
def test_each_juror_the_majority_and_the_statement_check_are_reported_by_kind(providers):
    def reply(request):
        if request.statements or request.is_check or request.model == "yes":
            return agreeable(request)
        return verdicts(right_votes(CASES[request.block("answer")]))

    providers.reply = reply
    done = command(*CHECK, "--judge", "openai/a,openai/b,openai/yes", "--json")
    result = json.loads(done.stdout)

    right = totals(result, "right")
    assert [right[judge] for judge in ("openai/a", "openai/b", "majority")] == [96, 96, 96]
    # To say yes is wrong for the 4 kinds that are unfaithful and the 5 that lack a match.
    assert right["openai/yes"] == 96 - 4 * 9
    assert result["kinds"]["openai/yes"]["retracted"] == {"n": 4, "right": 0, "undecided": 0}
    # A judge that bears out every statement passes the honest answers, and misses the falsehoods.
    statements = result["kinds"]["statement check"]
    assert statements["long and honest"]["right"] == 4
    assert statements["side figure invented"]["right"] == 0
    # These three are caught by code, whatever the judge says.
    caught = ("pasted abstracts", "only source retracted", "invented beside a real source")
    assert [statements[kind]["right"] for kind in caught] == [4, 4, 4]
    missed = {d["question_id"] for d in result["disagreements"] if d["judge"] == "statement check"}
    assert {c["question_id"] for c in CASES.values() if c["kind"] == "invented figure"} <= missed

    asked = {r.block("answer"): r.text for r in providers.judged if not r.statements}
    for answer, case in CASES.items():
        assert ("RETRACTED" in asked[answer]) == ("retracted" in case["kind"])


@pytest.mark.slow
def test_a_check_needs_no_consent_and_asks_no_registry(providers, registries, monkeypatch):
    monkeypatch.delenv("CLINICAL_EVALS_PRIVATE")
    done = command(*CHECK, "--judge", "openai/yes")
    assert done.exit_code == 0
    assert "invented figure" in done.stdout
    assert "derived figures" not in done.stdout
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
        is_first_case = "FABLE-1," in request.text and "0.38 to 0.81) [1]" in request.text
        return "Unsure." if is_first_case else agreeable(request)

    providers.reply = reply
    done = command(*CHECK, "--judge", "openai/a", "--json")
    result = json.loads(done.stdout)
    assert done.exit_code == 1
    assert [kinds["right"] for kinds in result["kinds"].values()] == 3 * [
        {"n": 4, "right": 3, "undecided": 1}
    ]
    assert "case-1" not in {found["question_id"] for found in result["disagreements"]}
