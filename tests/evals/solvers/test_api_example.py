import json
import runpy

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


@pytest.mark.parametrize("replies", [[DOWN] * 6, [Http(401)]], ids=["down", "refused"])
def test_a_product_that_keeps_failing_has_not_answered(ask, replies):
    log, asked = ask(*replies, ANSWER)
    assert len(asked) == len(replies)
    assert values(log)[0]["answered"] == 0
