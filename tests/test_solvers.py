import json
from pathlib import Path

import anyio
import pytest
from inspect_ai.agent import agent, react
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import solver

from clinical_evals import Source, cite, evidence_rag, saved_answers
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task
from tests.running import (
    GRADER,
    JURY,
    command,
    grade,
    metric,
    run,
    values,
    write_lines,
    write_rubric,
)
from tests.stand_ins.providers import Reply, agreeable
from tests.stand_ins.server import Http

ROLES = {"grader": GRADER, "jurors": JURY}
PAPERS = [
    {"pmid": "1", "title": "Aspirin and stroke", "abstract": "Aspirin prevented strokes."},
    {"pmid": "2", "title": "Statins and stroke", "abstract": "Statins prevented strokes."},
    {"pmid": "3", "title": "Yoga and sleep", "abstract": "Yoga did nothing."},
]


def answering(providers, *turns):
    replies = iter(turns)
    providers.reply = lambda r: next(replies) if r.model == "tested" else agreeable(r)


def pancan(solver=None, model="openai/tested", questions=1, **options):
    task = pancanbench_task(write_rubric(*[[10]] * questions), check_judges=False, **options)
    return run(task, solver=solver, model=model, model_roles=ROLES)


def test_the_question_goes_as_written_and_the_rubric_does_not(providers):
    pancan()
    pancan(citations=False)
    cited, bare = providers.answered
    assert cited.text.endswith("Question 1?") and "numbered citations" in cited.text
    assert "thing" not in cited.text
    assert bare.text == "Question 1?"


def test_precision_asks_for_evidence_that_fits_the_patient(providers):
    task = precision_evidence_task("sample", evidence="as_cited")
    run(task, model="openai/tested", model_roles=ROLES, limit=1)
    assert all(
        word in providers.answered[0].text for word in ("follow-up window", "PMID", "no evidence")
    )


@pytest.mark.parametrize(
    "model", ["openai/gpt-5.5", "anthropic/claude-opus-5", "google/gemini-4-argon"]
)
def test_native_citations_reach_the_judge(providers, model):
    found = Reply("Enzymes help.", cites="https://a.test/x")
    providers.reply = lambda request: agreeable(request) if request.ids else found
    pancan(model=model, web_search=True)
    assert "search" in json.dumps(providers.requests[0].body["tools"]).lower()
    shown = providers.judged[0].block("answer")
    assert shown == "Enzymes help. [1]\n\nSources:\n[1] A page https://a.test/x"


def test_empty_and_missing_answers_are_unanswered_and_a_refusal_is_an_answer(providers):
    answers = [None, "NA", "NO RESPONSE GENERATED", "<think>Hm.", "I will not answer."]
    log = grade(*[[10]] * 6, answers=answers)
    assert [(v["answered"], v["graded"]) for v in values(log)] == [(0, None)] * 4 + [
        (1, 1),
        (0, None),
    ]
    assert (metric(log, "score"), len(providers.judged)) == (100, 1)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"question_id": "Q9"}, "line 1: the data has no question 9"),
        ({"question_id": 1, "question": "What is the capital of Peru?"}, "filed under question 1"),
        (
            {
                "question_id": 1,
                "question": "My mother has pancreatic cancer. Should my brother and I have tests?",
            },
            "its question text is that of 3",
        ),
    ],
)
def test_misfiled_answers_stop_the_run_before_any_judge_is_paid(providers, row, message):
    answers = saved_answers(write_lines("a.jsonl", [row | {"answer": "Rest."}]))
    log = run(pancanbench_task("sample"), solver=answers, model_roles=ROLES)
    assert (log.status, message in log.error.message, providers.requests) == ("error", True, [])


def test_a_crash_is_counted_and_its_half_made_answer_is_not_graded(providers):
    @solver
    def fragile():
        async def solve(state, generate):
            state = await generate(state)
            if state.sample_id == 2:
                raise RuntimeError("the index is down")
            return state

        return solve

    log = pancan(fragile(), questions=3)
    assert (log.status, [v["answered"] for v in values(log)]) == ("success", [1, 0, 1])
    assert "the index is down" in log.samples[1].scores["pancan_rubric"].explanation
    assert len(providers.judged) == 2


def test_a_draft_left_by_a_limit_is_not_graded(providers):
    @solver
    def slow():
        async def solve(state, generate):
            state.output = ModelOutput.from_content("m", "First I will search.")
            await anyio.sleep_forever()

        return solve

    task = pancanbench_task(write_rubric([10]), check_judges=False)
    log = run(task, solver=slow(), model_roles=ROLES, time_limit=2)
    assert (values(log)[0]["answered"], providers.judged) == (0, [])


def test_an_answer_that_was_cut_off_is_graded_and_flagged(providers):
    answering(providers, Reply("The options are", stop="cut"))
    log = pancan()
    assert log.samples[0].scores["pancan_rubric"].answer == "1 of 1 met, cut off"
    assert "1 answers of openai/tested were cut off" in command("report", log.location).stdout


def test_an_inspect_agent_is_graded_on_what_it_submits(providers):
    submitted = ModelOutput.for_tool_call("m", "submit", {"answer": "Rest."}, content="")
    submitted.usage = ModelUsage()
    log = pancan(react(), model=get_model("mockllm/m", custom_outputs=[submitted]))
    assert (values(log)[0]["score"], providers.judged[0].block("answer")) == (100, "Rest.")


def test_an_agent_can_cite_too(providers):
    @agent
    def citing():
        async def execute(state):
            cite(state, [Source(pmid=7)])
            state.output = ModelOutput.from_content("m", "Rest [1].")
            return state

        return execute

    pancan(citing())
    assert providers.judged[0].block("answer") == "Rest [1].\n\nSources:\n[1] PMID 7"


def test_an_agent_stopped_in_a_tool_call_has_not_answered(providers):
    answering(providers, Reply(searches="aspirin"))
    solver = evidence_rag(write_lines("corpus.jsonl", PAPERS))
    task = pancanbench_task(write_rubric([10]), check_judges=False)
    log = run(task, solver=solver, model="openai/tested", model_roles=ROLES, message_limit=3)
    assert (values(log)[0]["answered"], providers.judged) == (0, [])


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
