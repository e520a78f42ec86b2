import json

import anyio
import pytest
from inspect_ai.agent import agent, react
from inspect_ai.model import ContentText, ModelOutput, ModelUsage, UrlCitation, get_model
from inspect_ai.solver import solver

from clinical_evals import Source, cite, evidence_rag
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task
from stand_ins.providers import Reply, agreeable
from tests.running import ROLES, answering, command, pancan, run, values, write_lines, write_rubric

pytestmark = pytest.mark.usefixtures("providers", "registries")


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
    assert log.status == "error"
    assert [v["answered"] for v in values(log)] == [1, 0, 1]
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
    assert values(log)[0]["answered"] == 0
    assert providers.judged == []


def test_an_answer_that_was_cut_off_is_graded_and_flagged(providers):
    answering(providers, Reply("The options are", stop="cut"))
    log = pancan()
    assert log.samples[0].scores["pancan_rubric"].answer == "1 of 1 met, cut off"
    told = command("report", log.location).stdout
    assert "openai/tested: 1 of 1 answers were cut off" in told


def test_half_an_emoji_in_a_source_leaves_no_answer_ungraded(providers):
    @solver
    def citing():
        async def solve(state, generate):
            cite(state, [Source(title="Rest \ud83d", text="It helps \ud83d")])
            found = UrlCitation(url="https://a.test", title="Eat \ud83d", cited_text="Eat \ud83d")
            content = [ContentText(text="Rest [1]. Eat \ud83d", citations=[found])]
            state.output = ModelOutput.from_content("m", content)
            return state

        return solve

    assert values(pancan(citing()))[0]["score"] == 100
    assert providers.judged[0].block("answer") == (
        "Rest [1]. [2] Eat ? [2]\n\nSources:\n[1] Rest ?\n[2] Eat ? https://a.test"
    )


def test_an_inspect_agent_is_graded_on_what_it_submits(providers):
    submitted = ModelOutput.for_tool_call("m", "submit", {"answer": "Rest."}, content="")
    submitted.usage = ModelUsage()
    log = pancan(react(), model=get_model("mockllm/m", custom_outputs=[submitted]))
    assert values(log)[0]["score"] == 100
    assert providers.judged[0].block("answer") == "Rest."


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
    solver = evidence_rag(
        write_lines("corpus.jsonl", [{"title": "Aspirin", "abstract": "It helps."}])
    )
    task = pancanbench_task(write_rubric([10]), check_judges=False)
    log = run(task, solver=solver, model="openai/tested", model_roles=ROLES, message_limit=3)
    assert values(log)[0]["answered"] == 0
    assert providers.judged == []
