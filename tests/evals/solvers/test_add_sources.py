import anyio
import pytest
from inspect_ai.model import ChatMessageAssistant, ModelOutput, ModelUsage, get_model
from inspect_ai.solver import SolverSpec, solver
from inspect_ai.tool import ToolCall

from clinical_evals import InputError, Source, add_sources, cite
from clinical_evals.answers.attached import attach, attached_sources
from clinical_evals.scoring.stored import grading_in
from stand_ins.public_data import ROOT
from tests.running import answering, pancan, write_lines

pytestmark = pytest.mark.usefixtures("providers", "registries")

A, B, C = (Source(pmid=f"9110000{n}") for n in (1, 2, 3))
PAPERS = [
    {"pmid": "1", "title": "Aspirin and stroke", "abstract": "Aspirin settles the question."},
    {"pmid": "2", "title": "Statins and stroke", "abstract": "Statins prevented strokes."},
]


def answer_of(sample):
    return grading_in(sample.scores["pancan_rubric"]).answer


def cited(sample):
    return {source.number: source.pmid for source in answer_of(sample).sources}


def solved(prepare, *answers):
    """The samples of a run in which `prepare` attaches sources before each answer is given."""

    @solver
    def scripted():
        async def solve(state, generate):
            await prepare(state)
            state.output = ModelOutput.from_content("m", answers[state.sample_id - 1])
            return state

        return solve

    log = pancan(scripted(), questions=len(answers))
    assert [sample.error for sample in log.samples] == [None] * len(answers)
    return log.samples


def test_retrieved_sources_count_only_where_the_answer_points_to_them():
    async def prepare(state):
        assert add_sources([A, B]) == [1, 2]

    samples = solved(prepare, "I found no evidence.", "Rest [2].", "Rest (PMID 91100001).")
    assert [*map(cited, samples)] == [{}, {2: B.pmid}, {1: A.pmid}]
    assert all([s.pmid for s in attached_sources(each)] == [A.pmid, B.pmid] for each in samples)


def test_a_work_keeps_its_number_and_gains_each_passage():
    async def prepare(state):
        assert add_sources([A, {"pmid": B.pmid, "text": "One."}, A]) == [1, 2, 1]
        assert add_sources([C, {"pmid": B.pmid, "text": "Two."}, f"PMID {A.pmid}"]) == [3, 2, 1]
        assert add_sources([Source(text="a"), Source(text="b"), Source(text="a")]) == [4, 5, 4]
        assert add_sources([]) == []

    (sample,) = solved(prepare, "Rest [2].")
    assert answer_of(sample).sources[0].text == "One.\nTwo."


def test_calls_from_several_threads_share_one_numbering():
    numbers = {}

    def add(pmid):
        (numbers[pmid],) = add_sources([Source(pmid=pmid)])

    async def prepare(state):
        async with anyio.create_task_group() as calls:
            for pmid in range(1, 21):
                calls.start_soon(anyio.to_thread.run_sync, add, str(pmid))

    (sample,) = solved(prepare, "Rest [1-20].")
    assert cited(sample) == {number: pmid for pmid, number in numbers.items()}


def test_numbers_go_on_from_an_earlier_cite():
    async def prepare(state):
        cite(state, [A, B])
        assert add_sources([C, A]) == [3, 1]

    unmarked, marked = solved(prepare, "Rest.", "Rest [3].")
    assert cited(unmarked) == {1: A.pmid, 2: B.pmid}
    assert cited(marked) == {3: C.pmid}


def test_a_later_cite_sets_its_numbers_and_loses_nothing_that_was_retrieved():
    async def prepare(state):
        add_sources([A, B, C])
        cite(state, [B])

    (sample,) = solved(prepare, "Rest [1]. Walk [3].")
    assert cited(sample) == {1: B.pmid, 3: C.pmid}
    assert {source.pmid for source in attached_sources(sample)} == {A.pmid, B.pmid, C.pmid}


def test_sources_that_count_from_zero_keep_the_answers_numbers(providers):
    async def prepare(state):
        attach(state, [A, B, C], first_marker=0)

    (sample,) = solved(prepare, "Rest [0]. Walk [2].")
    assert cited(sample) == {0: A.pmid, 2: C.pmid}
    assert providers.judged[0].block("answer").endswith(f"[0] PMID {A.pmid}\n[2] PMID {C.pmid}")


def test_an_empty_source_is_refused_by_its_place():
    with pytest.raises(InputError, match="add_sources, source 2 is empty"):
        add_sources([A, None])


def example(name):
    corpus = write_lines("corpus.jsonl", PAPERS)
    return SolverSpec(str(ROOT / f"examples/{name}.py"), {"corpus": corpus}, {"corpus": corpus})


def test_the_react_example_numbers_the_results_of_parallel_searches():
    calls = [ToolCall(query, "search", {"query": query}) for query in ("aspirin", "stroke")]
    turns = [
        ModelOutput.from_message(ChatMessageAssistant(content="", tool_calls=calls)),
        ModelOutput.from_content("m", "Statins work [2]."),
    ]
    for turn in turns:
        turn.usage = ModelUsage()
    model = get_model("mockllm/m", custom_outputs=turns)
    (sample,) = pancan(example("react_agent"), model=model).samples
    assert any("[2] Statins and stroke" in message.text for message in sample.messages)
    assert cited(sample) == {2: "2"}
    assert len(attached_sources(sample)) == 2


def test_the_bridged_example_asks_the_model_under_test(providers):
    answering(providers, "Aspirin works [1].")
    (sample,) = pancan(example("bridged_agent")).samples
    assert "[1] Aspirin and stroke" in providers.answered[0].text
    assert cited(sample) == {1: "1"}
