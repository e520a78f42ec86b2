from pathlib import Path

import pytest

from clinical_evals import Source, evidence_rag
from clinical_evals.solvers.rag import renumbered
from precision_evidence_task import precision_evidence_task
from stand_ins.providers import Reply
from stand_ins.server import Http
from tests.running import (
    ROLES,
    answering,
    pancan,
    run,
    values,
    write_lines,
)

pytestmark = pytest.mark.usefixtures("providers", "registries")


PAPERS = [
    {"pmid": "1", "title": "Aspirin and stroke", "abstract": "Aspirin prevented strokes."},
    {"pmid": "2", "title": "Statins and stroke", "abstract": "Statins prevented strokes."},
    {"pmid": "3", "title": "Yoga and sleep", "abstract": "Yoga did nothing."},
]


def test_rag_searches_again_and_attaches_only_what_it_cites(providers):
    turns = (
        Reply(searches="aspirin"),
        Reply(searches="statin stroke"),
        "Statins work [2]. Also [9].",
    )
    answering(providers, *turns)
    log = pancan(evidence_rag(write_lines("corpus.jsonl", PAPERS)))
    assert "Aspirin prevented" in providers.answered[1].text
    assert "Yoga" not in providers.answered[2].text
    assert log.samples[0].output.completion == "Statins work [1]. Also [9]."
    assert [source["pmid"] for source in log.samples[0].store["clinical_evals:sources"]] == ["2"]


def test_rag_stops_searching_and_says_when_it_found_nothing(providers):
    answering(providers, Reply(searches="zinc"), Reply(searches="the"), "Perhaps rest.")
    Path("corpus.csv").write_text("Title;Text\nAspirin;It works.\n")
    log = pancan(evidence_rag("corpus.csv", turns=2))
    assert [bool(request.body.get("tools")) for request in providers.answered] == [
        True,
        True,
        False,
    ]
    assert log.samples[0].output.completion.startswith("The search found no evidence")


@pytest.mark.parametrize(("text", "label"), [("", "unanswered"), ("It is", "1 of 1 met, cut off")])
def test_rag_hides_neither_an_empty_reply_nor_a_cut_one(providers, text, label):
    answering(providers, Reply(searches="zinc"), Reply(text, stop="cut"))
    log = pancan(evidence_rag(write_lines("corpus.jsonl", PAPERS)))
    assert log.samples[0].scores["pancan_rubric"].answer == label


def test_rag_makes_no_answer_of_a_reply_that_was_cut_off_while_thinking(providers):
    answering(providers, Reply(searches="zinc"), Reply("<think>Perhaps zinc", stop="cut"))
    log = pancan(evidence_rag(write_lines("corpus.jsonl", PAPERS)))
    assert "cut off while thinking" in log.samples[0].scores["pancan_rubric"].explanation
    assert providers.judged == []


FIVE = [Source(pmid=n) for n in range(1, 6)]


@pytest.mark.parametrize(
    "words",
    [
        "The score fell [5-2]",
        "The score fell [4, 5-2]",
        "The stay was 3 days [2-4]",
        "The median was 2.5 [1, 4]",
        "The stay was short, IQR [2-4]",
        "It doubled, 95% CI [1, 3]",
        "The score fell [0-3]",
        "It took long [13-18]",
    ],
)
def test_rag_leaves_intervals_as_they_are(words):
    assert renumbered(f"{words} [5].", FIVE) == (f"{words} [1].", [FIVE[4]])


@pytest.mark.parametrize(
    ("written", "tidied", "pmids"),
    [
        ("It helps in type 2 diabetes [1-3].", "It helps in type 2 diabetes [1][2][3].", "123"),
        ("It takes 14 days [2, 4].", "It takes 14 days [1][2].", "24"),
        ("It helps [Source 4].", "It helps [1].", "4"),
    ],
)
def test_rag_counts_markers_from_one(written, tidied, pmids):
    assert renumbered(written, FIVE) == (tidied, [Source(pmid=n) for n in pmids])


def test_rag_searches_pubmed_for_the_jury(providers, registries, impatient):
    registries.add(*PAPERS)
    answering(providers, Reply(searches="stroke"), "Both work [1-2].")
    task = precision_evidence_task("sample")
    log = run(task, solver=evidence_rag(), model="openai/tested", model_roles=ROLES, limit=1)
    assert values(log, "citation_check")[0]["verified"] == 2


def test_a_pubmed_outage_is_not_taken_for_a_lack_of_evidence(providers, registries, impatient):
    registries.override = lambda call: Http(500)
    answering(providers, Reply(searches="stroke"), "There is no evidence.")
    assert values(pancan(evidence_rag()))[0]["answered"] == 0
