import json
from pathlib import Path

import anyio
import pytest
from inspect_ai import task_with
from inspect_ai.model import ModelName
from inspect_ai.solver import TaskState
from jsonpath_ng.ext.parser import parse

from clinical_evals import InputError, http_api
from clinical_evals.answers.answer import answer_in
from clinical_evals.answers.attached import attached_sources
from clinical_evals.scoring.stored import grading_in
from clinical_evals.solvers.http_api import EndpointDown, endpoint_name
from clinical_evals.solvers.http_reply import read_body
from clinical_evals.tasks.provenance import system_name
from pancanbench_task import pancanbench_task
from stand_ins.server import Http, Server
from tests.running import ROLES, pancan, run, values

A, B = "https://a.test/walk", "https://b.test/rest"
ANSWER = Http(200, {"answer": "Rest [1].", "sources": ["PMID 90000001"]})
BUSY, DOWN = (Http(status, headers={"Retry-After": "0"}) for status in (429, 503))
KEY = "letmeinplease"


class Product(Server):
    def __init__(self, *replies):
        super().__init__()
        self.replies, self.asked, self.headers = iter(replies), [], []

    def respond(self, method, path, headers, body):
        self.asked.append(json.loads(body))
        self.headers.append(headers)
        return next(self.replies) or self.hang()


@pytest.fixture(autouse=True)
def key_and_no_waits(isolated, monkeypatch):
    monkeypatch.setenv("HTTP_API_KEY", KEY)
    monkeypatch.setattr("clinical_evals.solvers.http_api.WAITS_SECONDS", [0] * 5)


def solve(*replies, question="Why?", **options):
    """The state after the solver alone, and the product that it asked."""
    state = TaskState(ModelName("none/none"), 1, 1, question, [])
    with Product(*replies) as product:
        anyio.run(http_api(product.url, **options), state, None)
    return state, product


def test_the_answer_and_its_sources_are_graded_after_retries(providers):
    with Product(BUSY, Http(502), ANSWER) as product:
        log = pancan(http_api(product.url), "none/none")
    assert product.asked == [{"question": "Question 1?"}] * 3
    assert product.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert providers.judged[0].block("answer") == "Rest [1].\n\nSources:\n[1] PMID 90000001"
    assert log.samples[0].metadata["usage"]["seconds"] > 0


CHAT = {"choices": [{"message": {"content": "Walk [2]."}, "finish_reason": "stop"}]}
RESPONSE = {"status": "completed", "output": [{"content": [{"text": "Walk [2]."}]}]}
AZURES = {"content": "Walk [doc2].", "context": {"citations": [B, A], "intent": '["Why?"]'}}
DOCUMENTS = [{"id": "doc-9", "url": B}, {"id": "doc-7", "url": A}]
IN_HOUSE = [{"id": 1, "title": "Ward guide", "content": "Rest."}]
HITS = [{"link": B, "used": False}, {"link": A, "used": True}]


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ({"answer": "Walk [2].", "citations": [B, A], "id": None, "system": ["x"]}, {}),
        ({"response": "Walk [1].", "sourceDocuments": [A], "retrieved": [B, A]}, {}),
        ({"output": "Walk [2].", "contexts": [B, A]}, {}),
        ({"answer": "Walk [1].", "citations": ["doc-7"], "retrieved": DOCUMENTS}, {}),
        ({"d": {"text": "Walk [2].", "sources": [B, A]}}, {"answer": "d.text"}),
        ({"answer": "Walk [2].", "sources": [B, A], "status": {"code": 200}, "error": 0}, {}),
        ({"answer": "Walk [1].", "citations": [{"doc": "doc-7"}], "retrieved": DOCUMENTS}, {}),
        ({"output": {"answer": "Walk [2].", "sources": [B, A]}, "cost": {"usd": 1}}, {}),
        ({"choices": [CHAT["choices"][0] | {"sources": [B, A]}]}, {}),
        ({"choices": [{"message": AZURES}]}, {"answer": "$.choices[0].message.content"}),
        (CHAT | {"citations": [B, A]}, {}),
        (RESPONSE | {"sourceDocuments": [B, A]}, {}),
        ({"answer": "Walk [1].", "sources": [B, A]}, {"first_marker": 0}),
        ({"d": {"text": "Walk [2].", "hits": HITS}}, {"answer": "d.text", "sources": "$.d.hits"}),
        ([{"text": "Walk [2].", "hits": HITS}], {"answer": "$[0].text", "retrieved": "$..link"}),
        (
            {"answer": "Walk.", "sources": HITS},
            {"sources": "$.sources[?(@.used == true)]", "retrieved": "$.sources"},
        ),
    ],
)
def test_a_reply_is_read_as_a_saved_row_or_by_paths(body, options):
    state, _ = solve(Http(200, body), **options)
    assert [source.url for source in answer_in(state).sources] == [A]
    assert {source.url for source in attached_sources(state)} == {A, B}


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("I found nothing.", {}),
        ({"response": "I found nothing.", "context": [128006, 9125], "feedback_url": A}, {}),
        ({"answer": "I found nothing.", "sources": [A]}, {"retrieved": "$.sources"}),
        ({"answer": "I found nothing.", "related_links": [A]}, {"sources": "none"}),
        ({"answer": "I found nothing.", "hits": [], "docs": [A]}, {"sources": "$.hits[*].url"}),
        ({"answer": "I found nothing.", "sources": [], "expected_sources": [A], "topic": "x"}, {}),
    ],
)
def test_an_answer_that_cites_nothing_gains_nothing_from_its_other_fields(body, options):
    state, _ = solve(Http(200, body), **options)
    assert (answer_in(state).text, answer_in(state).sources) == ("I found nothing.", ())
    assert list(state.metadata) == ["usage"]


def test_a_hit_that_lacks_the_field_of_a_path_shifts_no_marker():
    body = {"answer": "Walk [2].", "hits": [{"rank": 1}, {"link": A}, {"link": B}]}
    state, _ = solve(Http(200, body), sources="$.hits[*].link")
    assert [source.url for source in answer_in(state).sources] == [A]


def test_the_question_stays_text_in_the_request():
    question = 'Is "5 mg" {question} \\1 \\n {0} right?\n", "admin": true, "≥": "'
    template = {"messages": [{"content": "Q: {question}"}], "again": "{{question}}", "k": 3}
    Path("in").mkdir()
    Path("in/request.json").write_text(json.dumps(template))
    _, product = solve(ANSWER, question=question, request=Path("in/request.json"))
    assert product.asked == [
        {"messages": [{"content": f"Q: {question}"}], "again": question, "k": 3}
    ]


def test_the_key_goes_in_the_named_header_and_an_echo_of_it_is_not_kept(providers):
    echoes = Http(200, {"answer": f"Rest, {KEY}."}), Http(401, f"{KEY} has expired")
    with Product(*echoes) as product:
        solver = http_api(product.url, key_header="X-API-Key", connections=1)
        log = pancan(solver, "none/none", questions=2)
    assert (product.headers[0]["X-API-Key"], product.headers[0]["Authorization"]) == (KEY, None)
    assert "has expired" in log.model_dump_json()
    assert KEY not in log.model_dump_json()


def test_a_redirect_is_not_followed():
    with Product(ANSWER) as other, pytest.raises(InputError, match=other.url):
        solve(Http(307, headers={"Location": other.url}))
    assert other.asked == []


@pytest.mark.parametrize(("reply", "options"), [(DOWN, {}), (BUSY, {}), (None, {"timeout": 0.05})])
def test_six_passing_faults_are_an_outage(reply, options):
    with pytest.raises(EndpointDown):
        solve(*[reply] * 6, ANSWER, **options)


@pytest.mark.parametrize(
    ("reply", "options", "shown"),
    [
        (Http(200, {"data": {"text": "Rest.", "n": 1}}), {}, r"\$\.data\.text.*\$\.data\.n"),
        (Http(200, {"answer": "Rest."}), {"answer": "$.text"}, r"\$\.answer"),
        (Http(200, {"a": ["Rest.", "Eat."]}), {"answer": "$.a[*]"}, r"\$\.a"),
        (Http(200, {"answer": {"short": "Rest."}}), {}, r"\$\.answer\.short"),
        (Http(200, [{"output": "Rest."}]), {}, r"\$\[0\]\.output"),
        (Http(200, {"answer": None, "error": "overloaded"}), {}, "overloaded"),
        (Http(200, {"answer": "", "status": "failed"}), {}, "failed"),
        (Http(200, {"text": "", "error": "overloaded"}), {"answer": "text"}, "overloaded"),
        (Http(200, {"answer": "Rest [1].", "d": {"hits": HITS}}), {}, r"\$\.d\.hits"),
        (Http(200, {"answer": "Rest [1].", "hits": HITS}), {"sources": "hts"}, r"\$\.hits"),
        (Http(200, {"answer": "Rest [0].", "sources": [A]}), {}, "first_marker"),
        (Http(200, "<html>Sign in", {"Content-Type": "text/html"}), {}, "Sign in"),
        (Http(200, {"answer": "Rest [1].", "sources": [{"rank": 1}]}), {}, r"\$\.sources"),
        (Http(200, {"answer": "Rest.", "results": IN_HOUSE}), {}, r"\$\.results"),
        (Http(200, {"answer": "Rest [1].", "top": [{"content": "Rest."}]}), {}, r"\$\.top"),
        (Http(200, {"answer": "Sorry, it went wrong.", "error": "timeout"}), {}, "timeout"),
        (Http(200, {"d": {"text": "Sorry.", "status": "error"}}), {"answer": "d.text"}, "status"),
        (Http(401), {}, "HTTP_API_KEY"),
        (Http(422, {"missing": "query"}), {}, "query.*request="),
    ],
)
def test_a_reply_that_would_be_misread_is_refused_with_what_it_has(reply, options, shown):
    with pytest.raises(InputError, match=shown):
        solve(reply, ANSWER, **options)


def read_first(body, **paths):
    parsed = {option: parse(path) for option, path in paths.items()}
    return read_body("product", "1", body, parsed, None, is_first=True).by_question["1"]


@pytest.mark.parametrize(
    ("body", "paths", "shown"),
    [
        ({"answer": "Rest.", "results": IN_HOUSE}, {"sources": "$.result"}, r"\$\.results"),
        ({"answer": "Rest.", "sources": [A], "retrieved_docs": [A, B]}, {}, "retrieved_docs"),
        ({"answer": json.dumps({"text": "Rest.", "sources": [A]})}, {}, "JSON inside"),
        ({"answer": None}, {}, "no answer"),
        ({"r": [{"text": "Rest.", "documents": IN_HOUSE}]}, {"answer": "$.r[0].text"}, "documents"),
        ({"answer": "Sorry.", "success": False}, {}, "is an error"),
        ({"answer": "Sorry.", "error_message": "timeout"}, {}, "timeout"),
        ({"answer": "**ERROR**: Connection error."}, {}, "is an error"),
    ],
)
def test_the_first_reply_must_account_for_its_answer_and_its_lists(body, paths, shown):
    with pytest.raises(InputError, match=shown):
        read_first(body, **paths)


def test_a_filter_that_rightly_finds_nothing_in_the_first_reply_is_no_mistake():
    body = {"answer": "I found nothing.", "hits": HITS[:1]}
    saved = read_first(body, sources="$.hits[?(@.used == true)].link", retrieved="none")
    assert (saved.answer, saved.sources.numbered) == ("I found nothing.", ())


@pytest.mark.parametrize("paths", [{}, {"answer": "$.content"}])
def test_a_messages_citations_are_cited_without_markers(paths):
    sources = read_first({"content": "Walk.", "citations": [A]}, **paths).sources
    assert ([source.url for source in sources.numbered], sources.only_if_marked) == ([A], False)


@pytest.mark.parametrize("path", ["none", "$.sources[?(@.used == true)]"])
def test_a_path_replaces_the_list_in_a_providers_reply_even_if_it_finds_nothing(path):
    saved = read_first(CHAT | {"sources": HITS[:1]}, sources=path, retrieved="$.sources")
    assert saved.sources.only_if_marked


def test_a_span_of_the_answer_is_not_its_own_evidence():
    cited = [{"start": 0, "end": 4, "text": "Walk", "document_ids": ["d"]}]
    body = {"answer": "Walk.", "citations": cited, "retrieved": [{"id": "d", "snippet": "Rest."}]}
    assert [source.text for source in read_first(body).sources.numbered] == ["Rest."]


def test_a_prompt_that_a_filter_refuses_is_unanswered_and_no_error():
    filtered = Http(400, {"error": {"code": "content_filter", "message": "It was filtered."}})
    state, _ = solve(filtered, answer="$.choices[0].message.content")
    assert "content_filter" in state.metadata["no_reply"]


def test_none_says_that_a_further_list_is_not_what_was_retrieved():
    saved = read_first({"answer": "Rest.", "sources": [A], "more_links": [B]}, retrieved="none")
    assert ([source.url for source in saved.sources.numbered], saved.sources.retrieved) == ([A], ())


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ({"answer": None, "refused": True}, {}),
        ({"response": "Take the", "done_reason": "length"}, {}),
        (
            {"m": [{"content": "Take the", "response_metadata": {"finish_reason": "length"}}]},
            {"answer": "$.m[-1].content"},
        ),
        ({"r": [{"text": "Take the", "finish_reason": "length"}]}, {"answer": "$.r[0].text"}),
    ],
)
def test_a_later_reply_that_is_null_or_cut_off_is_unanswered(body, options):
    state, _ = solve(Http(200, body), **options)
    assert state.output.completion == ""


@pytest.mark.parametrize(
    "options",
    [
        {"url": "127.0.0.1:8000"},
        {"url": "http://me:hunter2@127.0.0.1"},
        {"url": "http://127.0.0.1/ask?api_key=hunter2"},
        {"key_header": "X-Key: hunter2"},
        {"answer": "$.[["},
        {"first_marker": 2},
        {"request": "request.json"},
    ],
)
def test_a_wrong_option_is_refused_before_a_run_and_no_key_is_repeated(options, nowhere):
    Path("request.json").write_text('{"query": "question"}')
    with pytest.raises(InputError, match=next(iter(options))) as refusal:
        http_api(**{"url": nowhere} | options)
    assert "hunter2" not in refusal.value.message


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://rag.example.org/", "rag.example.org"),
        ("http://localhost:8000/v2/ask", "localhost:8000/v2/ask"),
        (f"https://a.test/ask?build=7&s={'x' * 32}", "a.test/ask?build=7"),
    ],
)
def test_an_endpoint_is_named_by_its_address(url, name):
    assert endpoint_name(url) == name


def test_an_unreadable_first_reply_stops_the_run_however_the_solver_is_given(providers):
    with Product(*[Http(200, {"data": {"text": "Rest."}})] * 5) as product:
        task = task_with(pancanbench_task("sample"), solver=http_api(product.url))
        log = run(task, model_roles=ROLES)
    assert log.status == "error"
    assert "$.data.text" in log.error.message
    assert (len(product.asked), providers.requests) == (1, [])


def test_a_closed_address_stops_the_run(nowhere):
    log = pancan(http_api(nowhere), "none/none")
    assert (log.status, log.samples or []) == ("error", [])


def test_an_outage_on_one_question_leaves_the_others_to_be_graded(providers):
    with Product(*[DOWN] * 6, ANSWER) as product:
        log = pancan(http_api(product.url), "none/none", questions=2)
    assert [v["answered"] for v in values(log)] == [0, 1]
    assert grading_in(log.samples[0].scores["pancan_rubric"]).answer.problem.kind == "outage"
    assert system_name(log.eval) == product.url.removeprefix("http://")


def test_no_more_requests_are_open_than_connections():
    class Slow(Server):
        open, most = [], 0

        def respond(self, *_):
            self.open.append(1)
            self.most = max(self.most, len(self.open))
            self.closing.wait(0.03)
            self.open.pop()
            return ANSWER

    async def ask_six(solver):
        async with anyio.create_task_group() as group:
            for id in range(6):
                group.start_soon(solver, TaskState(ModelName("none/none"), id, 1, "Why?", []), None)

    with Slow() as product:
        anyio.run(ask_six, http_api(product.url, connections=2))
    assert 1 <= product.most <= 2
