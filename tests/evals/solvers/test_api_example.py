import importlib.util
import json
import runpy

import httpx
import pytest

from stand_ins.public_data import ROOT
from stand_ins.server import Http, Server
from tests.running import pancan, values

ANSWER = Http(200, {"answer": "Rest [1].", "sources": ["PMID 90000001"]})
BUSY, DOWN = (Http(status, headers={"Retry-After": "0"}) for status in (429, 503))


class Product(Server):
    def __init__(self, replies):
        super().__init__()
        self.replies, self.asked = iter(replies), []

    def respond(self, method, path, headers, body):
        self.asked.append((headers["Authorization"], json.loads(body)))
        return next(self.replies)


@pytest.fixture
def ask(providers, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "a-key-for-tests")
    my_api = runpy.run_path(str(ROOT / "examples/my_api.py"))["my_api"]

    def with_replies(*replies):
        with Product(replies) as product:
            return pancan(my_api(product.url), model="none/none"), product.asked

    return with_replies


def test_the_answer_and_its_sources_are_graded_after_retries(ask, providers):
    _, asked = ask(BUSY, Http(502), ANSWER)
    assert asked == [("Bearer a-key-for-tests", {"question": "Question 1?"})] * 3
    assert providers.judged[0].block("answer") == "Rest [1].\n\nSources:\n[1] PMID 90000001"


@pytest.mark.parametrize(
    ("replies", "error"),
    [
        ([DOWN] * 6, "the product replied HTTP 503"),
        ([Http(401)], "the product replied HTTP 401"),
        ([Http(200, {"error": "overloaded", "answer": None})], "reply has no answer"),
    ],
)
def test_a_product_that_keeps_failing_is_an_error_and_no_empty_answer(ask, replies, error):
    log, asked = ask(*replies, ANSWER)
    assert len(asked) == len(replies)
    assert values(log)[0]["answered"] == 0
    assert error in log.samples[0].error.message


def test_a_timeout_is_named(providers):
    async def too_slow(url, question):
        raise httpx.ReadTimeout("")

    spec = importlib.util.spec_from_file_location("my_api", ROOT / "examples/my_api.py")
    spec.loader.exec_module(example := importlib.util.module_from_spec(spec))
    example.ask = too_slow
    log = pancan(example.my_api("http://127.0.0.1"), model="none/none")
    assert "the product did not reply (ReadTimeout)" in log.samples[0].error.message
