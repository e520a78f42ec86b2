import email.utils
import time
from types import SimpleNamespace

import pytest

from clinical_scorers.judging.failures import Failure, asked_wait, failure_of


@pytest.mark.parametrize(
    ("status", "message", "failure"),
    [
        (402, "Insufficient credits.", Failure.NO_CREDIT),
        (400, "You have reached your specified API usage limits.", Failure.NO_CREDIT),
        (429, "Too many tokens, please wait before trying again.", Failure.RATE_LIMIT),
        (429, "Request too large for gpt-5.5 on tokens per min: Limit 10000", Failure.TOO_LONG),
        (400, "the request exceeds the available context size", Failure.TOO_LONG),
        (400, "max_tokens is too large: 8050.", Failure.TOO_LONG),
        (413, "Payload too large", Failure.TOO_LONG),
        (403, "Flagged input: 'my API key to a good life'", Failure.MODERATED),
        (403, "Key limit exceeded.", Failure.NO_ACCESS),
        (400, "response_format is not supported", Failure.BAD_REQUEST),
        (503, "The safety service is down.", Failure.OTHER),
    ],
)
def test_an_error_is_told_by_its_status_and_its_words_and_not_by_the_prompt(
    status, message, failure
):
    error = Exception("Request: Your credit balance is too low.")
    error.status_code, error.provider_message = status, message
    assert failure_of(error) is failure


def limited(retry_after):
    error = Exception()
    error.response = SimpleNamespace(headers={"retry-after": retry_after})
    return error


def test_retry_after_may_be_a_date():
    date = email.utils.formatdate(time.time() + 120, usegmt=True)
    assert asked_wait(limited(date)) == pytest.approx(120, abs=10)


@pytest.mark.parametrize("header", ["", "soon", "-5", "nan"])
def test_a_retry_after_that_makes_no_sense_asks_for_nothing(header):
    assert asked_wait(limited(header)) is None
