import anyio
import pytest
from inspect_ai.model import (
    ChatMessageUser,
    ContentReasoning,
    ContentText,
    DocumentCitation,
    ModelName,
    ModelOutput,
    UrlCitation,
    get_model,
)
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import answer_in
from clinical_evals.solvers.saved import read_saved_answers
from stand_ins.server import Http
from tests.running import write_lines

PAGES = [f"https://a.test/{name}" for name in ("hip", "gout", "sleep")]


def answered(content, model="m", stop_reason="stop"):
    output = ModelOutput.from_content(model, content, stop_reason)
    asked = [ChatMessageUser(content="Why?")]
    return answer_in(TaskState(ModelName("mockllm/m"), 1, 1, "Why?", asked, output=output))


def after_search(text, model="m"):
    return answered([ContentText(text=text, citations=[UrlCitation(url=u) for u in PAGES])], model)


@pytest.mark.parametrize("model", ["sonar", "grok-4"])
def test_search_results_that_the_answer_does_not_use_are_not_its_sources(model):
    answer = after_search("There is no evidence.", model)
    assert answer.written_out() == "There is no evidence."
    assert answer.sources == ()
    assert answer.uncited == ()


def test_a_marker_is_the_search_result_in_that_place():
    answer = after_search("Eat [2]. Rest [9].")
    assert answer.written_out() == f"Eat [2]. Rest [9].\n\nSources:\n[2] {PAGES[1]}"
    assert answer.dangling == ("9",)


def test_the_answers_own_list_is_not_paired_with_search_results_by_position():
    (source,) = after_search("Eat [1].\n\nReferences\n1. Ng A. Gout and diet. Gut. 2020.").sources
    assert source.url is None


def test_grok_cites_only_the_pages_that_it_links():
    answer = after_search(f"Sleep.[[1]]({PAGES[2]}) Eat [2].", "grok-4")
    assert [(source.number, source.url) for source in answer.sources] == [(1, PAGES[2])]
    assert answer.dangling == ("2",)


@pytest.mark.parametrize("title", ["Checking your browser", "Vol. 12 No. 3 Journal of Bone Care"])
def test_a_providers_title_for_a_link_is_no_claim(title):
    text = f"Walk ([a.test]({PAGES[0]}?utm_source=openai))."
    cited = UrlCitation(url=PAGES[0], title=title, cited_text=(5, len(text) - 1))
    (source,) = answered([ContentText(text=text, citations=[cited])]).sources
    assert source.title is None
    assert source.link_title == title


def test_a_reply_with_reasoning_and_no_text_was_cut_off_while_thinking():
    answer = answered([ContentReasoning(reasoning="Perhaps")], stop_reason="max_tokens")
    assert answer.problem.kind == "stopped"


def cited_for(text, *spans):
    pages = zip(PAGES, spans, strict=False)
    return ContentText(text=text, citations=[UrlCitation(url=u, cited_text=s) for u, s in pages])


@pytest.mark.parametrize(
    ("text", "spans", "marked"),
    [
        ("Walk. Rest.", [(0, 6), (6, 11)], "Walk. [1] Rest. [2]"),
        ("Walk. Rest. Eat.", [(0, 11)], "Walk. [1] Rest. [1] Eat."),
        ("Walk. Rest.", ["A quote from the source."], "Walk. [1] Rest. [1]"),
        ("Do:\n1. Walk\n2. Rest\n\nEat.", [(4, 21)], "Do:\n1. Walk [1]\n2. Rest [1]\n\nEat."),
        ("Early walking helps.", [(0, 10)], "Early walking [1] helps."),
        ("Take 2.5 mg.", [(0, 6)], "Take 2.5 [1] mg."),
        ("Take 2.5 mg.", [(0, 7)], "Take 2.5 [1] mg."),
    ],
)
def test_each_sentence_of_a_span_is_marked_and_no_other(text, spans, marked):
    assert answered([cited_for(text, *spans)]).text == marked


def test_documents_without_titles_stay_apart():
    cited = [
        DocumentCitation(cited_text="A quote.", internal={"document_index": n}) for n in (0, 1)
    ]
    answer = answered([ContentText(text="Walk. ", citations=[each]) for each in cited])
    assert answer.text == "Walk. [1] Walk. [2]"
    assert [source.markers for source in answer.sources] == [("1",), ("2",)]


WALK, DRINK = "Early walking shortens the stay by ≥ 1 day.", "Protein drinks made no difference."


@pytest.mark.parametrize("route", ["saved", "through Inspect"])
@pytest.mark.parametrize(
    ("parts", "segments"),
    [
        ([f"{WALK} ", DRINK], [(0, 45, None), (0, 34, 1)]),
        (
            ["I will look that up for you now.\n\n", f"{WALK} {DRINK}"],
            [(0, 45, None), (46, 80, None)],
        ),
        ([WALK[:9], f"{WALK[9:]} ", DRINK], [(0, 45, None), (46, 80, None)]),
    ],
)
def test_geminis_offsets_may_count_from_any_part(providers, route, parts, segments):
    supports = [
        {"segment": {"startIndex": s, "endIndex": e, "partIndex": p}, "groundingChunkIndices": [n]}
        for n, (s, e, p) in enumerate(segments)
    ]
    chunks = [{"web": {"uri": url}} for url in PAGES]
    candidate = {
        "content": {"role": "model", "parts": [{"text": part} for part in parts]},
        "finishReason": "STOP",
        "groundingMetadata": {"groundingChunks": chunks, "groundingSupports": supports},
    }
    reply = {"candidates": [candidate]}
    if route == "saved":
        file = write_lines("a.jsonl", [{"id": 1, "response": reply}])
        ((_, answer),) = read_saved_answers(file).as_graded()
    else:
        providers.reply = lambda request: Http(200, reply)
        model = get_model("google/gemini-4-argon", memoize=False)
        output = anyio.run(model.generate, "Why?")
        answer = answered(output.message.content, output.model)
    assert answer.text.endswith(f"{WALK} [1] {DRINK} [2]")
