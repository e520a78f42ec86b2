"""Whole benchmarks through the `inspect` command, the real SDKs and servers on loopback."""

import csv
import json
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

from clinical_scorers.arithmetic import PICO_ITEMS
from pancanbench_task.dataset import SAMPLE as PANCAN_SAMPLE
from precision_evidence_task.dataset import SAMPLE
from stand_ins.providers import agreeable, verdicts
from stand_ins.public_data import ANSWERS, HUB, lines, questions, recorded, replay
from tests.needs import needs_data
from tests.running import (
    as_json,
    inspect,
    inspect_here,
    metric,
    newest_log,
    notes,
    values,
    write_lines,
)

pytestmark = pytest.mark.usefixtures("providers", "registries")


def replayed(providers, system, *options):
    providers.reply = replay(system)
    saved = ["--solver", "saved_answers", "-S", f"path={ANSWERS[system]}", "-S", f"system={system}"]
    done = inspect_here("eval", "pancanbench_task", "-T", f"data={HUB}", *saved, *options)
    return newest_log(), done.output


@needs_data
@pytest.mark.slow
def test_full_replays_give_the_authors_figures_and_their_paired_gap(providers):
    options = ["-T", "grading=question", "--model-role", "grader=openai/gpt-5.5"]
    gpt, _ = replayed(providers, "gpt-5", *options)
    sent = sum(len(request.text) for request in providers.requests)
    assert len(providers.judged) == 282
    assert sent <= 2_350_000
    grok, _ = replayed(providers, "grok-4-latest", *options)
    for log, mean, stderr in ((gpt, 78.41, 1.01), (grok, 80.44, 0.90)):
        assert log.status == "success"
        assert metric(log, "graded") == 1
        assert metric(log, "answered") == 1
        assert metric(log, "score") == pytest.approx(mean, abs=0.01)
        assert metric(log, "stderr") == pytest.approx(stderr, abs=0.01)
    (board,) = as_json("report", gpt.location)["leaderboards"]
    assert board["standings"][0]["system"] == "gpt-5"
    assert board["benchmark_result"] is True

    gap = as_json("compare", grok.location, gpt.location)
    assert gap["n"] == 282
    assert round(gap["difference"], 2) == 2.03
    assert round(gap["stderr"], 2) == 0.94
    saved = ["-S", f"path={ANSWERS['gpt-5']}"]
    (planned,) = as_json("estimate", "pancanbench_task", "-T", f"data={HUB}", *saved)["grading"][
        "question"
    ]
    assert planned["calls"] == 283
    assert planned["input_characters"] == sent


@needs_data
@pytest.mark.slow
def test_the_references_subset_replays_item_by_item_with_the_default_judge(providers):
    log, _ = replayed(providers, "claude-haiku-4-5-20251001", "-T", "subset=references")
    assert metric(log, "score") == pytest.approx(45.97, abs=0.01)
    assert len(providers.judged) == sum(len(recorded("gpt-5")[sample.id]) for sample in log.samples)
    assert {request.provider for request in providers.judged} == {"anthropic"}
    texts = {item["description"] for question in questions() for item in question["rubric_items"]}
    assert all(any(text in request.text for text in texts) for request in providers.judged[::20])


def test_pancanbench_runs_on_the_sample_from_the_model_to_the_report(providers):
    providers.reply = lambda r: verdicts({id: id == "1" for id in r.ids}) if r.ids else "Call."
    inspect_here("eval", "pancanbench_task", "-T", "data=sample", "--model", "openai/tested")
    rubrics = json.loads((PANCAN_SAMPLE / "rubrics.json").read_bytes())["questions"]
    points = [[item["max_points"] for item in rubric["rubric_items"]] for rubric in rubrics]
    first_items_share = sum(100 * each[0] / sum(each) for each in points) / len(points)
    assert metric(newest_log(), "score") == pytest.approx(first_items_share, abs=0.01)
    ((standing,),) = [board["standings"] for board in as_json("report", "logs")["leaderboards"]]
    assert standing["mean"] == pytest.approx(first_items_share, abs=0.01)


@pytest.mark.slow
def test_a_run_says_at_its_end_what_is_unanswered_and_ungraded(providers):
    providers.reply = lambda request: agreeable(request) if request.is_check else "Unsure."
    rows = [{"question_id": 1, "answer": "Rest."}]
    saved = ["--solver", "saved_answers", "-S", f"path={write_lines('a.jsonl', rows)}"]
    done = inspect("eval", "pancanbench_task", "-T", "data=sample", *saved, "--limit", 2)
    found = notes(newest_log()).values()
    assert len(found) == 2
    assert all(" ".join(note.fact.split()[:6]) in done.output for note in found)


def trial_questions(count=209):
    """A folder of questions made from doctors' prompts on real trials, and each one's paper."""
    prompts = list({p["pmid"]: p for p in lines("trials/prompts.jsonl")}.values())[:count]
    asked = {
        f"t{n}": f"Patient {n}: {p['intervention']} or {p['comparator']} for {p['outcome']}?"
        for n, p in enumerate(prompts)
    }
    Path("bench").mkdir()
    shutil.copy(SAMPLE / "rubric.json", "bench")
    with Path("bench/questions.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("question_id", "question"), *asked.items()])
    return asked


@needs_data
@pytest.mark.slow
def test_209_questions_and_the_default_jury_give_independently_worked_figures(providers):
    asked, chance = trial_questions(), random.Random(1)
    votes = {
        (question, provider): [chance.random() < p for p in (0.8, 0.3, 0.5, 0.5, 0.5)]
        for question in asked.values()
        for provider in ("openai", "anthropic", "google")
    }

    def reply(request):
        if request.model == "tested":
            return "It works (PMID: 123)."
        if request.is_check:
            return agreeable(request)
        return verdicts(
            dict(zip(PICO_ITEMS, votes[request.block("question"), request.provider], strict=True))
        )

    providers.reply = reply
    options = ["-T", "data=bench", "-T", "evidence=as_cited", "--model", "openai/tested"]
    inspect_here("eval", "precision_evidence_task", *options)
    log = newest_log()

    yeses = [
        [
            sum(column)
            for column in zip(*(v for (q, _), v in votes.items() if q == question), strict=True)
        ]
        for question in asked.values()
    ]
    ratings = Counter(
        1 if f < 2 else 5 if full >= 2 else {0: 2, 1: 3, 2: 4, 3: 4}[sum(p >= 2 for p in partial)]
        for f, full, *partial in yeses
    )
    assert Counter(request.provider for request in providers.judged) == dict.fromkeys(
        ("openai", "anthropic", "google"), 209
    )
    assert metric(log, "graded") == 1
    assert metric(log, "top_rating") == pytest.approx(ratings[5] / 209)
    for rating in range(1, 6):
        assert metric(log, f"rated_{rating}") == pytest.approx(ratings[rating] / 209)
    names = ("faithful", "full_pico", "pic", "pio", "pco")
    for name, counts in zip(names, zip(*yeses, strict=True), strict=True):
        assert metric(log, name) == pytest.approx(sum(count >= 2 for count in counts) / 209)


def test_real_invented_swapped_and_retracted_papers_are_told_apart(providers, registries):
    titles = [
        "Fictoxaban and major bleeding among octogenarians with atrial fibrillation",
        "Knitting circles against loneliness during polar winters",
        "Imaginumab after methotrexate failure in rheumatoid arthritis",
    ]
    real, other, withdrawn = (
        {"pmid": str(n), "title": title, "abstract": f"Finding number {n}, in so many words."}
        for n, title in enumerate(titles, 1)
    )
    registries.add(real, other, withdrawn | {"retracted": True})
    cited = [
        (real, real["pmid"]),
        (real, "99999999"),
        (real, other["pmid"]),
        (withdrawn, withdrawn["pmid"]),
    ]
    rows = [
        {
            "question_id": f"sample-{n}",
            "answer": f"Yes [1].\n\nReferences\n1. {p['title']}. PMID: {pmid}",
        }
        for n, (p, pmid) in enumerate(cited, 1)
    ]
    saved = ["--solver", "saved_answers", "-S", f"path={write_lines('a.jsonl', rows)}"]
    inspect_here("eval", "precision_evidence_task", "-T", "data=sample", *saved, "--limit", 4)
    log = newest_log()
    keys = ("verified", "not_found", "mismatched", "retracted")
    counts = [[value[key] for key in keys] for value in values(log, "citation_check")]
    assert counts == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 1]]
    shown = [r.block("source-1") for r in providers.judged if r.ids[0] in PICO_ITEMS]
    assert sum(" ".join(real["abstract"].split()) in block for block in shown) == 3
    assert sum("RETRACTED" in block for block in shown) == 3

    shutil.rmtree("cache")
    registries.calls.clear()
    asked = len(providers.judged)
    inspect_here("score", log.location, "--overwrite", "--action", "overwrite")
    assert len(providers.judged) == 2 * asked
    assert values(newest_log(), "citation_check") == values(log, "citation_check")
    assert registries.calls == []


@needs_data
@pytest.mark.slow
def test_209_answers_with_five_pmids_each_are_gentle_on_pubmed(registries):
    papers, chance = lines("trials/abstracts.jsonl"), random.Random(2)
    registries.add(*papers)
    rows = [
        {
            "question_id": id,
            "answer": json.dumps([f"PMID {p['pmid']}" for p in chance.sample(papers, 5)]),
        }
        for id in trial_questions()
    ]
    saved = ["--solver", "saved_answers", "-S", f"path={write_lines('a.jsonl', rows)}"]
    options = ["-T", "data=bench", *saved, "--model-role", "jurors=openai/a"]
    inspect_here("eval", "precision_evidence_task", *options)
    times = [call.time for call in registries.calls]
    assert {value["verified"] for value in values(newest_log(), "citation_check")} == {5}
    assert len(times) <= 209
    assert times[-1] - times[0] >= (len(times) - 1) / 3
    inspect_here("eval", "precision_evidence_task", *options, "--log-dir", "again")
    assert values(newest_log("again"), "citation_check") == values(newest_log(), "citation_check")
    assert len(registries.calls) == len(times)
