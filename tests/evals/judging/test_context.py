"""Judges with a small context, or a thinking budget."""

import pytest
from inspect_ai.log import read_eval_log
from inspect_ai.model import GenerateConfig, get_model

from clinical_evals.problems import Cause
from clinical_evals.scoring.stored import scores_in
from stand_ins.providers import Reply, agreeable
from stand_ins.refusals import fits, room, with_context
from tests.running import as_json, grade, metric, try_by_jury, values, write_lines

pytestmark = pytest.mark.usefixtures("providers", "registries")

LONG_ANSWER = "Rest well. " * 800
PAPER = {"title": "A trial", "pmid": "7", "abstract": "It cut deaths by 5% in all who took it."}
CHECKED = {"check_judges": True}


def local(providers, name="small", **config):
    url, config = f"{providers.url}/v1", GenerateConfig(**config)
    return get_model(f"openai-api/local/{name}", config=config, base_url=url, api_key="none")


def test_a_local_judge_with_8192_tokens_is_refused_nothing(providers):
    providers.reply = with_context(8192)
    log = grade([1, 1], answers=[LONG_ANSWER], grader=local(providers), task=CHECKED)
    assert metric(log, "graded") == 1
    assert len(providers.requests) == 3


@pytest.mark.parametrize("code", [400, "context_length_exceeded"])
def test_a_judge_that_refuses_the_room_is_given_less_and_keeps_its_schema(providers, code):
    providers.reply = with_context(4096, code=code)
    judge = local(providers, reasoning_effort="high")
    log = grade([1, 1], answers=[LONG_ANSWER], grader=judge, task=CHECKED)
    assert metric(log, "graded") == 1
    assert all("response_format" in request.body for request in providers.requests)


def test_a_context_that_inspect_knows_is_never_exceeded(providers):
    grade([10], answers=[LONG_ANSWER * 3], grader="openai/gpt-4")
    (request,) = providers.requests
    assert fits(request, 8192)


def test_jurors_have_25000_tokens_where_the_model_can_write_them(providers):
    try_by_jury("It works.", jury=["openai/gpt-5.5", "openai/unknown", "openai/gpt-4o"])
    rooms = {request.model: room(request) for request in providers.judged if not request.statements}
    assert min(rooms["gpt-5.5"], rooms["unknown"]) >= 25_000
    assert rooms["gpt-4o"] == 16_384


def test_the_grader_has_25000_tokens_for_statements_and_what_it_had_for_the_rubric(providers):
    cited = ("It cut deaths by 5% [1].", [{"title": "A trial", "pmid": "7"}])
    task = {"citation_check": True, "library": write_lines("library.jsonl", [PAPER])}
    grade([10], answers=[cited], grader="openai/gpt-5.5", task=task)
    item, statements = map(room, providers.judged)
    assert item == 8050
    assert statements >= 25_000


def test_a_jurors_cut_off_reply_costs_one_more_call(providers):
    providers.reply = lambda r: agreeable(r) if providers.requests[1:] else Reply("{", stop="cut")
    log = try_by_jury("It works.", jury="openai/gpt-5.5", task={"citation_check": False})
    first, second = providers.requests
    assert (second.ids, room(second)) == (first.ids, 2 * room(first))
    assert metric(log, "graded") == 1


def test_more_criteria_get_more_room(providers):
    grade([1], [1] * 30, task={"grading": "question"}, max_samples=1)
    one, thirty = map(room, providers.judged)
    assert thirty - one >= 29 * 40


def test_the_room_never_grows_past_what_the_model_can_write(providers):
    providers.reply = lambda request: Reply("{", stop="cut")
    judge = get_model("google/gemini-4-argon", config=GenerateConfig(max_tokens=30_000))
    grade([10], grader=judge)
    assert list(map(room, providers.judged)) == [30_000, 60_000, 65_536]


@pytest.mark.parametrize(
    "config",
    [
        *({"reasoning_effort": effort} for effort in ("low", "medium", "high", "xhigh")),
        {"reasoning_tokens": 12_000},
        {"reasoning_tokens": 12_000, "max_tokens": 4000},
    ],
    ids=str,
)
def test_the_room_is_above_a_thinking_budget(providers, config):
    grade([10], grader=get_model("anthropic/claude-haiku-4-5", config=GenerateConfig(**config)))
    (request,) = providers.judged
    assert room(request) >= request.body["thinking"]["budget_tokens"] + 4000


def test_a_limit_of_the_users_that_holds_the_thinking_is_kept(providers):
    config = GenerateConfig(reasoning_tokens=2000, max_tokens=3000)
    grade([10], grader=get_model("anthropic/claude-haiku-4-5", config=config))
    assert room(providers.judged[0]) == 3000


@pytest.mark.parametrize("code", [400, "context_length_exceeded"])
def test_a_context_too_small_for_a_real_prompt_fails_the_check(providers, code):
    providers.reply = with_context(2048, code=code)
    log = grade([10], grader=local(providers), task=CHECKED)
    assert "maximum context length is 2048" in log.error.message
    assert providers.judged == []


def test_a_filter_that_stops_the_check_fails_it(providers):
    providers.reply = lambda request: Reply(stop="filter")
    assert grade([10], task=CHECKED).status == "error"
    assert providers.judged == []


def test_answers_that_do_not_fit_are_ungraded_and_do_not_stop_the_judge(providers):
    providers.reply = with_context(2048)
    answers = [LONG_ANSWER] * 13 + ["Rest."]
    log = grade(*[[10]] * 14, answers=answers, grader=local(providers), max_samples=1)
    assert [value["graded"] for value in values(log)] == [0] * 13 + [1]
    assert scores_in(log.samples[0])["pancan_rubric"].cause is Cause.UNJUDGEABLE


@pytest.fixture
def small_juror(providers, registries, impatient):
    """Runs a jury on eight long abstracts. Juror `a` has 8,192 tokens, and `c` gives no verdict."""
    for n in range(1, 9):
        abstract = " ".join(f"Trial {n} found effect {k} in the cohort." for k in range(140))
        registries.add({"pmid": str(n), "title": f"Trial {n}", "abstract": abstract})
    replies = {"a": with_context(8192), "b": agreeable, "c": lambda request: "Unsure."}
    providers.reply = lambda request: replies[request.model](request)
    answer = " ".join(f"It works (PMID {n})." for n in range(1, 9))
    return lambda: try_by_jury(answer, task={"evidence": "resolved", "citation_check": False})


def shortened_to(log):
    (verdict, *_) = log.samples[0].scores["pico_jury"].metadata["verdicts"]
    return [vote["shortened_to"] for vote in verdict["votes"]]


def test_a_juror_with_a_small_context_gets_less_text_marked_as_such(providers, small_juror):
    log = small_juror()
    read = [request for request in providers.judged if request.model == "a"][-1]
    small, *others = shortened_to(log)
    assert metric(log, "graded") == 1
    assert 8192 * 2 < small < 8192 * 4
    assert others == [None, None]
    assert "to fit your context" in read.text
    assert shortened_to(small_juror())[0] == small


def test_what_a_juror_read_survives_regrading(providers, small_juror):
    log = small_juror()
    providers.reply = agreeable
    regraded = read_eval_log(as_json("regrade", log.location)["log"])
    assert shortened_to(regraded) == shortened_to(log)
