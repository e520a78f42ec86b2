from pathlib import Path

import anyio
import pytest
from inspect_ai.solver import solver

from clinical_evals import InputError, cited_answer, evidence_rag, paper_search
from clinical_evals.answers.attached import attached_sources
from clinical_evals.scoring.stored import grading_in
from precision_evidence_task import precision_evidence_task
from stand_ins.providers import Reply
from stand_ins.server import Http
from tests.running import ROLES, answering, pancan, run, values, write_lines

pytestmark = pytest.mark.usefixtures("providers", "registries")


PAPERS = [
    {"pmid": "1", "title": "Aspirin and stroke", "abstract": "Aspirin prevented strokes."},
    {"pmid": "2", "title": "Statins and stroke", "abstract": "Statins prevented strokes."},
    {"pmid": "3", "title": "Yoga and sleep", "abstract": "Yoga did nothing."},
]


def test_rag_searches_again_and_keeps_all_that_it_retrieved(providers):
    turns = (
        Reply(searches="aspirin"),
        Reply(searches="statin stroke"),
        "Statins work [2]. Also [9].",
    )
    answering(providers, *turns)
    log = pancan(evidence_rag(write_lines("corpus.jsonl", PAPERS)))
    assert "Aspirin prevented" in providers.answered[1].text
    assert "Yoga" not in providers.answered[2].text
    (sample,) = log.samples
    answer = grading_in(sample.scores["pancan_rubric"]).answer
    assert answer.text == "Statins work [2]. Also [9]."
    assert [(source.number, source.pmid) for source in answer.sources] == [(2, "2")]
    assert [source.pmid for source in attached_sources(sample)] == ["1", "2"]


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


@pytest.mark.parametrize(
    "make", [paper_search, evidence_rag, lambda: cited_answer(web_search=True)]
)
def test_private_mode_refuses_to_search_outside(make, monkeypatch):
    monkeypatch.setenv("CLINICAL_EVALS_PRIVATE", "1")
    with pytest.raises(InputError, match="CLINICAL_EVALS_PRIVATE is set"):
        make()


@solver
def own_retriever():
    async def solve(state, generate):
        await paper_search()(state.input_text)
        return await generate(state)

    return solve


@pytest.mark.parametrize("make", [evidence_rag, own_retriever])
def test_own_questions_are_not_searched_for_without_consent(
    make, providers, registries, monkeypatch
):
    monkeypatch.delenv("CLINICAL_EVALS_PRIVATE")
    answering(providers, Reply(searches="Mrs Ng fever"), "Rest.")
    log = pancan(make())
    assert "CLINICAL_EVALS_PRIVATE=0" in (log.error or log.samples[0].error).message
    assert registries.calls == providers.answered == []


def test_the_samples_questions_are_searched_for_without_consent(
    providers, registries, impatient, monkeypatch
):
    monkeypatch.delenv("CLINICAL_EVALS_PRIVATE")
    answering(providers, Reply(searches="zinc"), "Rest.")
    task = precision_evidence_task("sample")
    run(task, "openai/tested", solver=evidence_rag(), limit=1, model_roles=ROLES)
    assert any(call.params.get("term") == "zinc" for call in registries.calls)


def test_private_mode_searches_a_corpus(monkeypatch):
    monkeypatch.setenv("CLINICAL_EVALS_PRIVATE", "1")
    found = anyio.run(paper_search(write_lines("corpus.jsonl", PAPERS)), "yoga")
    assert [source.pmid for source in found] == ["3"]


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
