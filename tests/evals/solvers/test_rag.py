from pathlib import Path

import pytest

from clinical_evals import evidence_rag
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
