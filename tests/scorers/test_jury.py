import itertools
import threading

import pytest

from clinical_evals.tasks.provenance import judge_notes
from clinical_scorers.arithmetic import FAITHFUL, PICO_ITEMS
from precision_evidence_task import precision_evidence_task
from stand_ins.providers import Reply, agreeable, error, verdicts
from tests.running import JURY, metric, notes, run, try_by_jury, values

pytestmark = pytest.mark.usefixtures("providers", "registries")

FAILURES = ["Unsure.", error(500), error(400), Reply("{", stop="cut"), Reply(stop="filter")]


@pytest.mark.parametrize(
    ("failure", "order"), list(zip(FAILURES, itertools.permutations("abc"), strict=False))
)
def test_a_failed_juror_never_decides_a_vote(providers, failure, order):
    ballots = [(True, True, None), (True, False, None), (False, False, None), (True, None, None)]

    def reply(request):
        vote = ballots[int(request.block("answer"))][order.index(request.model)]
        return failure if vote is None else verdicts(vote, request.ids)

    providers.reply = reply
    found = values(try_by_jury(*"0123", max_retries=0, max_samples=1))
    assert [value["rating"] for value in found] == [5, None, 1, None]
    assert [value[f"{FAITHFUL}_share"] for value in found] == [1, 0.5, 0, 1]


def test_jurors_are_asked_at_once_and_see_the_same(providers):
    together = threading.Barrier(3, timeout=30)

    def reply(request):
        together.wait()
        return agreeable(request)

    providers.reply = reply
    assert values(try_by_jury("It works."))[0]["rating"] == 5
    assert len({request.text for request in providers.judged}) == 1


def test_each_marked_source_has_its_own_block(providers):
    sources = [{"title": f"Study {n}", "text": f"Finding {n}."} for n in range(1, 51)]
    try_by_jury(("It works [2][50].", sources))
    request = providers.judged[0]
    assert "Study 2" in request.block("source-2")
    assert "Finding 50." in request.block("passage-for-source-50")
    assert request.text.count("<source-") == 2


def test_votes_are_kept_as_cast_with_shares_and_ratings(providers):
    votes = {"a": [1, 1, 0, 0, 0], "b": [1, 1, 0, 0, 0], "c": [0, 1, 1, 0, 0]}
    providers.reply = lambda r: verdicts(
        dict(zip(PICO_ITEMS, map(bool, votes[r.model]), strict=True))
    )
    log = try_by_jury("It works.", task={"grading": "item"})
    (value,) = values(log)
    assert [value[item] for item in PICO_ITEMS] == [1, 1, 0, 0, 0]
    assert [value[f"{item}_share"] for item in PICO_ITEMS] == [0.67, 1, 0.33, 0, 0]
    assert metric(log, "rated_5") == 1
    assert len(providers.judged) == 15
    assert "Faithful  yes  yes  no   YES" in log.samples[0].scores["pico_jury"].explanation


def test_a_narrow_jury_and_a_judge_from_the_systems_provider_are_warned_of(caplog):
    try_by_jury("It works.", system="gpt-5")
    found = judge_notes("jurors", "gpt-5", JURY, "gpt-5")
    assert [note.kind for note in found] == [*["own_provider"] * 3, "few_providers"]
    assert {str(note) for note in found} <= set(caplog.messages)


def test_the_runs_end_counts_a_jurors_missing_votes(providers, caplog):
    def reply(request):
        is_failing = request.model == "c" and "First" not in request.block("answer")
        return "Unsure." if is_failing else verdicts(request.model != "c", request.ids)

    providers.reply = reply
    log = try_by_jury("First (PMID 1).", "Second (PMID 1).", "Third (PMID 1).")
    assert metric(log, "graded") == 1
    assert notes(log)["missing_votes"].questions == ("sample-2", "sample-3")
    assert notes(log)["missing_votes"].fact in caplog.text


def test_the_grader_is_the_jury_where_no_jurors_are_named(providers):
    task = precision_evidence_task("sample", evidence="as_cited")
    log = run(task, "openai/tested", model_roles={"grader": "openai/g"}, limit=1)
    assert metric(log, "graded") == 1
    assert {request.model for request in providers.judged} == {"g"}
