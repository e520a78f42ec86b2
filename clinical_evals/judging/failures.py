"""What a provider's error means. A status alone does not tell: 429 is also how credit runs out."""

import enum
import re

import tenacity

from clinical_evals.keys import without_keys
from clinical_evals.retry_after import retry_after

# A vote's reason begins with one of these if the same judge would fail on that prompt again.
REFUSED = "its provider's moderation refused this prompt"
TOO_LONG = "the material is too long for its context window"


class JudgeFailed(Exception):
    """A call brought no reply, even after retries."""


class TooLong(JudgeFailed):
    """The prompt leaves the judge no room for a reply."""


class Failure(enum.Enum):
    NO_CREDIT = enum.auto()
    SPENDING_CAP = enum.auto()
    NO_ACCESS = enum.auto()
    RATE_LIMIT = enum.auto()
    OVERLOAD = enum.auto()
    BATCH_REJECTED = enum.auto()
    TOO_LONG = enum.auto()
    MODERATED = enum.auto()
    BAD_REQUEST = enum.auto()
    OTHER = enum.auto()


_NO_CREDIT = (
    "insufficient_quota",  # OpenAI's code
    "billing_hard_limit",
    "credit balance is too low",  # Anthropic
    "credits are depleted",  # Gemini, prepaid
    r"quota.*limit: 0\b",  # Gemini, for a model that needs a paid tier
    "all available credits",  # xAI
)
_SPENDING_CAP = (
    "spend_limit_reached",  # Anthropic's codes
    "(your|specified|workspace) api usage limits",
    "spend(ing)? cap",  # Gemini: "... has exceeded its monthly spending cap"
)
_TOO_LONG = (
    "context.(length|window|size|limit)",  # vLLM: "This model's maximum context length is 8192"
    "max(imum)?.model.len",
    "(prompt|input) is too long",
    r"max_\w*tokens\W* is too large",
    "max_new_tokens",  # TGI: "`inputs` tokens + `max_new_tokens` must be <= 8192"
)
# OpenRouter: "... requires moderation on OpenAI. Your input was flagged for "violence""
_MODERATED = ("moderat", "flagged", "guardrail", "safety", "(content|usage).(filter|polic)")
_ABOUT_THE_KEY = (r"\b(api.?)?key\b", "credential")
_GRPC_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
}


def failure_of(error: BaseException) -> Failure:
    error = _last(error)
    status = _status(error)
    text = f"{_said(error)} {_body(error)}".lower()

    def says(*patterns: str) -> bool:
        return any(re.search(pattern, text) for pattern in patterns)

    if says(*_SPENDING_CAP):
        return Failure.SPENDING_CAP
    # Gemini words a passing limit as OpenAI words an empty account.
    over_quota = says("exceeded your current quota") and not says("resource_exhausted|retrydelay")
    if status == 402 or over_quota or says(*_NO_CREDIT):
        return Failure.NO_CREDIT
    if status == 429 or getattr(error, "code", None) == "rate_limit_exceeded":
        # OpenAI, when one call is more than a whole minute's allowance.
        return Failure.TOO_LONG if says("request too large") else Failure.RATE_LIMIT
    if status in (503, 529) or says("overloaded_error"):  # in a stream, the status is 200
        return Failure.OVERLOAD
    if says("batch rejected", "token_limit_exceeded"):
        return Failure.BATCH_REJECTED
    if status == 403 and says(*_MODERATED):
        return Failure.MODERATED
    if status in (401, 404) or (status == 403 and says(*_ABOUT_THE_KEY)):
        return Failure.NO_ACCESS
    if status == 413 or says(*_TOO_LONG):
        return Failure.TOO_LONG
    return Failure.BAD_REQUEST if status in (400, 422) else Failure.OTHER


def asked_wait(error: BaseException) -> float | None:
    """The seconds that the provider asks us to wait, if it says."""
    error = _last(error)
    if gemini := re.search(r"retryDelay\W+(\d+(\.\d+)?)s", _body(error)):  # 'retryDelay': '34s'
        return float(gemini[1])
    return retry_after(getattr(getattr(error, "response", None), "headers", None) or {})


def refused(cause: str) -> str:
    return f"{REFUSED} ({cause}). Choose another judge, or give this one fallback_models"


def describe(error: BaseException) -> str:
    """A short reason with no key in it."""
    error = _last(error)
    status = _status(error)
    # Inspect's own errors are written in Rich's markup.
    said = re.sub(r"\[/?(bold|blue|red|italic)( \w+)?\]", "", without_keys(_said(error)))
    text = " ".join(said.split())
    return f"{f'HTTP {status}' if status else type(error).__name__}: {text[:300]}"


def _last(error: BaseException) -> BaseException:
    if isinstance(error, tenacity.RetryError):
        return error.last_attempt.exception() or error
    return error


def _status(error: BaseException) -> int | None:
    """Each SDK keeps it somewhere else."""
    code, response = getattr(error, "code", None), getattr(error, "response", None)
    if callable(code):  # Grok
        return _GRPC_STATUSES.get(getattr(code(), "name", ""))
    if isinstance(response, dict):  # Bedrock, whose streams give an error no status
        if "throttl" in str(response.get("Error", {}).get("Code")).lower():
            return 429
        code = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    places = getattr(error, "status_code", None), code, getattr(response, "status_code", None)
    return next((status for status in places if isinstance(status, int)), None)


def _said(error: BaseException) -> str:
    """Not `str` of Inspect's own error, which quotes the prompt."""
    return str(getattr(error, "provider_message", None) or getattr(error, "message", None) or error)


def _body(error: BaseException) -> str:
    return str(getattr(error, "body", None) or getattr(error, "details", None) or "")
