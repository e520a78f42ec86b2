import email.utils
import time
from types import SimpleNamespace

import httpx
import pytest
from botocore.exceptions import ClientError

from clinical_evals.judging.failures import Failure, diagnose


@pytest.mark.parametrize(
    ("status", "message", "failure"),
    [
        (402, "Insufficient credits.", Failure.NO_CREDIT),
        (400, "You have reached your specified API usage limits.", Failure.SPENDING_CAP),
        (429, "Too many tokens, please wait before trying again.", Failure.RATE_LIMIT),
        (429, "Request too large for gpt-5.5 on tokens per min: Limit 10000", Failure.TOO_LONG),
        (400, "the request exceeds the available context size", Failure.TOO_LONG),
        (400, "max_tokens is too large: 8050.", Failure.TOO_LONG),
        (400, "`max_tokens` must be less than or equal to `8192`", Failure.TOO_LONG),
        (413, "Payload too large", Failure.TOO_LONG),
        (403, "Flagged input: 'my API key to a good life'", Failure.MODERATED),
        (403, "Key limit exceeded.", Failure.NO_ACCESS),
        (400, "response_format is not supported", Failure.BAD_REQUEST),
        (503, "The safety service is down.", Failure.OVERLOAD),
        (500, "The safety service is down.", Failure.OTHER),
    ],
)
def test_an_error_is_told_by_its_status_and_its_words_and_not_by_the_prompt(
    status, message, failure
):
    error = Exception("Request: Your credit balance is too low.")
    error.status_code, error.provider_message = status, message
    assert diagnose(error).kind is failure


def from_bedrock(code, status=None):
    metadata = {"ResponseMetadata": {"HTTPStatusCode": status}} if status else {}
    return ClientError({"Error": {"Code": code, "Message": "No."}, **metadata}, "Converse")


def from_grpc(name):
    error = Exception("No.")
    error.code = lambda: SimpleNamespace(name=name)
    return error


@pytest.mark.parametrize(
    ("error", "failure"),
    [
        (from_bedrock("ThrottlingException", 429), Failure.RATE_LIMIT),
        (from_bedrock("throttlingException"), Failure.RATE_LIMIT),
        (from_bedrock("ResourceNotFoundException", 404), Failure.NO_ACCESS),
        (from_bedrock("ServiceUnavailableException", 503), Failure.OVERLOAD),
        (from_grpc("RESOURCE_EXHAUSTED"), Failure.RATE_LIMIT),
        (from_grpc("UNAUTHENTICATED"), Failure.NO_ACCESS),
        (from_grpc("UNAVAILABLE"), Failure.OVERLOAD),
        (
            httpx.HTTPStatusError("No.", request=None, response=httpx.Response(429)),
            Failure.RATE_LIMIT,
        ),
    ],
)
def test_the_status_is_found_wherever_an_sdk_keeps_it(error, failure):
    assert diagnose(error).kind is failure
    assert diagnose(error).asked_wait is None


def limited(retry_after):
    error = Exception()
    error.response = SimpleNamespace(headers={"retry-after": retry_after})
    return error


def test_retry_after_may_be_a_date():
    date = email.utils.formatdate(time.time() + 120, usegmt=True)
    assert diagnose(limited(date)).asked_wait == pytest.approx(120, abs=10)


@pytest.mark.parametrize("header", ["", "soon", "-5", "nan"])
def test_a_retry_after_that_makes_no_sense_asks_for_nothing(header):
    assert diagnose(limited(header)).asked_wait is None
