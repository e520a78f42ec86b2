"""The results of providers' batches, as saved answers."""

import json
from pathlib import Path

import pytest

from clinical_evals import InputError, saved_answers
from clinical_evals.answers.statements import statements
from clinical_evals.solvers.saved import read_saved_answers
from stand_ins.public_data import lines
from tests.needs import needs_data
from tests.running import pancan, values, write_lines

URL = "https://a.test/walk"
SPAN = {"url": URL, "title": "Walking", "start_index": 0, "end_index": 5}


def openai(body, status=200, id="Q1"):
    reply = {"status_code": status, "body": body}
    return {"id": "batch_req_7", "custom_id": id, "response": reply, "error": None}


def chat(stop="stop", **message):
    return {"choices": [{"finish_reason": stop, "message": {"content": "Walk. Rest."} | message}]}


def response(*before, annotations=(), **more):
    text = {"type": "output_text", "text": "Walk. Rest.", "annotations": list(annotations)}
    return {
        "status": "completed",
        "output": [*before, {"type": "message", "content": [text]}],
    } | more


def anthropic(*content, stop="end_turn", id="Q1"):
    blocks = list(content) or [{"type": "text", "text": "Walk. Rest."}]
    message = {"content": blocks, "stop_reason": stop}
    return {"custom_id": id, "result": {"type": "succeeded", "message": message}}


def gemini(*parts, stop="STOP", **more):
    content = {"role": "model", "parts": list(parts) or [{"text": "Walk. Rest."}]}
    return {"candidates": [{"content": content, "finishReason": stop} | more]}


def vertex(reply, status=""):
    request = {"contents": [], "labels": {"custom_id": "q1"}}
    return {"status": status, "processed_time": "2026", "request": request, "response": reply}


def read(*lines):
    return read_saved_answers(write_lines("batch.jsonl", lines))


@pytest.mark.parametrize(
    "line",
    [
        openai(chat()),
        *(openai(chat(stop)) for stop in ("COMPLETE", "eos_token", "stopstop")),
        openai(chat(content=None, refusal="Walk. Rest.")),
        openai(response({"type": "reasoning", "summary": [{"text": "Hm."}]})),
        anthropic({"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Walk. Rest."}),
        {"question_id": 1, "response": chat()},
        {"question_id": 1, "response": json.dumps(response())},
        {name: str(cell) for name, cell in anthropic().items()},
        {"custom_id": "Q1", "response": str(openai(chat())["response"])},
        {
            "key": "Q1",
            "response": gemini({"text": "Hm.", "thought": True}, {"text": "Walk. Rest."}),
        },
        {"key": "Q1", "response": json.dumps(gemini({"text": "Walk."}, {"text": " Rest."}))},
        {"metadata": {"key": "Q1"}, "response": gemini() | {"prompt_feedback": None}},
        vertex(gemini()),
        {"id": 1, "output": json.dumps({"role": "assistant", "content": "Walk. Rest."})},
        {
            "id": 1,
            "outputs": json.dumps({"answer": "Walk. Rest."}),
            "status": "success",
            "error": "",
        },
        {"id": "a-run", "inputs": {"question_id": 1}, "outputs": {"output": "Walk. Rest."}},
        {"id": '"1"', "output": json.dumps(json.dumps("Walk. Rest."))},
        {"id": 1, "output": json.dumps(json.dumps(chat())), "error": "False", "status": 200},
    ],
)
def test_a_finished_reply_is_the_answer(line):
    answers = read(line)
    assert answers.by_question["1"].answer == "Walk. Rest."
    assert answers.notes() == []


CUT_MESSAGE = {"type": "ai", "content": "Walk", "response_metadata": {"finish_reason": "length"}}
BEDROCKS, UNFINISHED = {"stopReason": "max_tokens"}, {"status": "incomplete"}
EXPIRED = {"custom_id": "Q1", "result": {"type": "expired"}}
CUT = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ({"custom_id": "Q1", "response": None, "error": {"message": "Too late."}}, "Too late"),
        (openai({"error": {"message": "No such model."}}, 404), "No such model"),
        (openai(None, 500), "HTTP 500"),
        (openai(chat("length")), "length"),
        (openai(chat("content_filter")), "content_filter"),
        (openai(chat(tool_calls=[{"id": "1"}])), "tool_calls"),
        (openai({"choices": chat()["choices"] * 2}), "2 choices"),
        (openai(response(**CUT)), "max_output_tokens"),
        (openai(response({"type": "function_call"})), "function_call"),
        (EXPIRED, "expired"),
        (EXPIRED | {"result": str(EXPIRED["result"])}, "expired"),
        (
            EXPIRED | {"result": {"type": "errored", "error": {"error": {"message": "Busy"}}}},
            "Busy",
        ),
        *((anthropic(stop=stop), stop) for stop in ("max_tokens", "pause_turn", "refusal")),
        ({"key": "Q1", "error": {"code": 8, "message": "Quota exceeded."}}, "Quota exceeded"),
        ({"key": "Q1", "response": gemini(stop="MAX_TOKENS")}, "MAX_TOKENS"),
        ({"key": "Q1", "response": {"candidates": [{"finishReason": "SAFETY"}]}}, "SAFETY"),
        ({"key": "Q1", "response": gemini({"functionCall": {"name": "f"}})}, "function_call"),
        ({"key": "Q1", "response": {"promptFeedback": {"blockReason": "OTHER"}}}, "blocked"),
        (vertex({}, status="Bad Request"), "Bad Request"),
        ({"id": 1, "answer": CUT_MESSAGE}, "length"),
        ({"id": 1, "answer": {"type": "ai", "data": CUT_MESSAGE}}, "length"),
        ({"id": 1, "answer": CUT_MESSAGE | {"response_metadata": CUT}}, "max_output_tokens"),
        ({"id": 1, "answer": CUT_MESSAGE | {"response_metadata": BEDROCKS}}, "max_tokens"),
        ({"id": 1, "answer": CUT_MESSAGE | {"response_metadata": UNFINISHED}}, "incomplete"),
        ({"id": 1, "answer": "Walk", "finish_reason": "length"}, "length"),
        ({"id": 1, "answer": "", "error": "Out of credit"}, "Out of credit"),
        ({"id": 1, "answer": None, "status_code": 503}, "503"),
        ({"id": 1, "answer": '{"error": {"message": "No quota."}}'}, "No quota"),
        ({"id": 1, "answer": "Error code: 429 - {'error': 'insufficient_quota'}"}, "429"),
    ],
)
def test_a_failed_or_cut_off_request_is_no_answer_and_is_warned_of(line, reason):
    answers = read(line, anthropic(id="Q2"))
    assert not answers.by_question["1"].answer
    (note,) = answers.notes()
    assert (note.kind, note.questions) == ("no_reply", ("1",))
    assert reason in str(note)


@pytest.mark.parametrize("lines", [[EXPIRED, anthropic()], [anthropic(), EXPIRED]])
def test_a_request_that_was_sent_again_has_its_answer(lines):
    assert read(*lines).by_question["1"].answer == "Walk. Rest."


@pytest.mark.parametrize(
    "traced",
    [
        "Walk.\nRest.",
        {"type": "ai", "content": "Walk.\nRest."},
        [{"role": "user", "content": "How?"}, {"role": "assistant", "content": "Walk.\nRest."}],
    ],
)
def test_a_tracing_tools_json_gives_its_text(traced):
    (saved,) = read({"id": 1, "output": f"{json.dumps(traced)}\n"}).by_question.values()
    assert saved.answer == "Walk.\nRest."


def test_text_beside_an_error_is_graded_and_noted():
    answers = read({"id": 1, "answer": "Walk.", "status": "failed"})
    assert answers.by_question["1"].answer == "Walk."
    assert [note.kind for note in answers.notes()] == ["ambiguous_columns"]


def test_a_gemini_line_with_only_a_status_has_failed():
    line = {"key": "1", "status": {"code": 3, "message": "Invalid argument"}}
    assert read(line).by_question["1"].failure == "Invalid argument"


def test_an_answer_that_happens_to_be_json_stays_text():
    answer = json.dumps({"content": "Walk.", "choices": ["rest"]})
    assert read({"id": 1, "answer": answer}).by_question["1"].answer == answer


@pytest.mark.parametrize("name", ["sources", "citations", "references", "search_results"])
@pytest.mark.parametrize(
    "body",
    [
        chat(content="Walk [1]."),
        {"output": [{"content": [{"text": "Walk [1]."}]}]},
        {"content": "Walk [1]."},
    ],
)
def test_a_list_of_sources_inside_a_reply_is_kept(body, name):
    (source,) = read({"id": 1, "response": body | {name: [URL]}}).by_question["1"].sources.numbered
    assert source.url == URL


def test_the_rows_own_list_comes_before_the_replys_of_that_name():
    line = {"id": 1, "response": chat() | {"sources": ["https://b.test"]}, "sources": [URL]}
    assert [source.url for source in read(line).by_question["1"].sources.numbered] == [URL]


def test_a_message_saved_alone_keeps_its_native_citations():
    message = {"content": "Walk. Rest.", "annotations": [{"url_citation": SPAN}]}
    (block,) = read({"id": 1, "response": message}).by_question["1"].blocks
    assert [citation.url for citation in block.citations] == [URL]


def test_two_documents_without_titles_stay_two_sources():
    blocks = [
        {"type": "text", "text": text, "citations": [{"cited_text": text, "document_index": n}]}
        for n, text in enumerate(["Walk.", " Rest."])
    ]
    ((_, answer),) = read(anthropic(*blocks)).as_graded()
    assert (answer.text, len(answer.sources)) == ("Walk. [1] Rest. [2]", 2)


def test_a_reply_of_unknown_shape_is_refused():
    with pytest.raises(InputError, match="line 1: response is neither text nor a reply"):
        read(openai({"data": [{"embedding": [0.1]}]}))


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ({"outputs": {"verdict": "Walk."}, "status": "success", "error": None}, "outputs"),
        ({"answer": "The ideal answer.", "response": "Walk."}, "response"),
    ],
)
def test_a_row_whose_answer_is_in_doubt_is_refused_by_its_column(row, named):
    with pytest.raises(InputError, match=f"line 1: .*{named}"):
        read({"id": 1} | row)


def test_azures_documents_are_cited_only_where_they_are_marked():
    context = {"citations": [{"url": "https://b.test", "content": "No."}, {"url": URL}]}
    texts = enumerate(["Walk [doc2].", "It is not in the documents."])
    answers = read(*({"id": n, "response": chat(content=t, context=context)} for n, t in texts))
    assert [[s.url for s in answer.sources] for _, answer in answers.as_graded()] == [[URL], []]


def test_a_run_grades_native_citations_and_tells_of_failures(providers, caplog):
    quote = {"url": URL, "title": "Walking", "cited_text": "It helps."}
    searched = [{"type": "text", "text": "I will search."}, {"type": "server_tool_use"}]
    blocks = [{"text": "Walk.", "citations": [quote]}, {"text": " Rest."}]
    perplexitys = {"citations": [URL, "https://b.test"], "search_results": [SPAN]}
    lines = [
        openai(chat(annotations=[{"url_citation": SPAN}]), id="1"),
        openai(response({"type": "web_search_call"}, annotations=[SPAN]), id="2"),
        anthropic(*searched, *({"type": "text"} | block for block in blocks), id="3"),
        openai(chat(content="Walk. [1] Rest.") | perplexitys, id="4"),
        anthropic(stop="max_tokens", id="5"),
    ]
    log = pancan(saved_answers(write_lines("batch.jsonl", lines)), "none/none", questions=5)
    assert [v["answered"] for v in values(log)] == [1, 1, 1, 1, 0]
    assert [request.block("answer") for request in providers.judged] == [
        f"Walk. [1] Rest.\n\nSources:\n[1] Walking {URL}"
    ] * 4
    assert "max_tokens" in caplog.text


def test_geminis_grounding_is_placed_by_bytes():
    grounding = {
        "groundingChunks": [{"web": {"uri": "https://b.test"}}, {"web": {"uri": URL}}],
        "groundingSupports": [{"segment": {"endIndex": 10}, "groundingChunkIndices": [1]}],
    }
    line = {"key": "1", "response": gemini({"text": "≥ 5 µg. Rest."}, groundingMetadata=grounding)}
    ((_, answer),) = read(line).as_graded()
    assert answer.text == "≥ 5 µg. [1] Rest."
    assert [source.url for source in answer.sources] == [URL]


@pytest.mark.parametrize(
    "reply",
    [
        chat() | {"usage": {"prompt_tokens": 30, "completion_tokens": 7, "total_tokens": 37}},
        response(usage={"input_tokens": 30, "output_tokens": 7}),
        anthropic()["result"]["message"]
        | {"usage": {"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 7}},
        gemini()
        | {
            "usageMetadata": {
                "promptTokenCount": 30,
                "candidatesTokenCount": 3,
                "thoughtsTokenCount": 4,
            }
        },
    ],
)
def test_a_replys_own_tokens_count_where_the_row_gives_none(reply):
    rows = read({"id": 1, "response": reply}, {"id": 2, "response": reply, "input_tokens": 0})
    assert [row.usage for row in rows.by_question.values()] == [
        {"input_tokens": 30, "output_tokens": 7},
        {"input_tokens": 0, "output_tokens": 7},
    ]


@needs_data
@pytest.mark.parametrize(
    "id", ["gemini-part", "gemini-no-part", "gemini-space", "span", "azure", "s-markers", "cut-off"]
)
def test_a_providers_citations_land_on_the_right_statements(id):
    (case,) = (case for case in lines("failing_inputs/statements.jsonl") if case["id"] == id)
    row = {"id": 1, "answer": case["answer"], "sources": case.get("sources")}
    ((_, answer),) = read(row).as_graded()
    found, right = statements(answer), case["right"]
    for words, sources in right.get("statements", []):
        assert [(s.sources, s.marked) for s in found if words in s.text] == [(tuple(sources), True)]
    assert not [s for s in found for words in right.get("not_statements", []) if words in s.text]
    assert len(answer.sources) == right.get("cited", len(answer.sources))


@needs_data
def test_a_langsmith_table_is_read():
    (case,) = (c for c in lines("failing_inputs/statements.jsonl") if c["id"] == "langsmith")
    Path("a.csv").write_text(case["answers_file"]["text"])
    (saved,) = read_saved_answers("a.csv").by_question.values()
    assert saved.question == "Does walking help?"
    assert saved.answer == "Early walking shortens the stay in hospital."
