"""What a failed call means. A status alone does not tell: 429 is also how credit runs out."""

import dataclasses
import enum
import re

import tenacity
from inspect_ai.model import ModelOutput

from clinical_evals.keys import without_keys
from clinical_evals.problems import Cause
from clinical_evals.retry_after import retry_after


class Failure(enum.Enum):
    """The kinds of failure that call for different remedies, and how each is worded."""

    NO_CREDIT = "its account is out of credit, or its plan lacks this model ({said})"
    SPENDING_CAP = "its account has reached its spending cap ({said})"
    NO_ACCESS = "its key or its name was refused ({said})"
    RATE_LIMIT = "its rate limit lasts over {minutes} minutes ({said})"
    OVERLOAD = "it is overloaded or down for over {minutes} minutes ({said})"
    BATCH_REJECTED = (
        "its batch was rejected, most likely for being over the account's queue limit ({said}). "
        "Send fewer calls at a time, with --max-samples 50, or leave out -T batch=true"
    )
    TOO_LONG = "the material is too long for its context window ({said})"
    MODERATED = (
        "its provider's moderation refused this prompt ({said}). Choose another judge, or give "
        "this one fallback_models"
    )
    BAD_REQUEST = "its provider refused the request ({said})"
    CUT_OFF = "its reply was cut off {said}"
    OTHER = "{said}"


# A server that is down for good also answers 503, so an overload gets less time.
PATIENCE_SECONDS = {Failure.RATE_LIMIT: 30 * 60, Failure.OVERLOAD: 5 * 60}


@dataclasses.dataclass(eq=False)
class JudgeFailed(Exception):
    """A call brought no usable reply."""

    said: str
    kind: Failure = Failure.OTHER
    may_pass: bool = False
    """Whether a plain retry may mend it, as after a 500, a hang or a key that can be renewed."""
    asked_wait: float | None = None
    """The seconds that the provider asks us to wait, if it says."""

    @property
    def cause(self) -> Cause:
        is_lasting = self.kind in (Failure.TOO_LONG, Failure.MODERATED)
        return Cause.UNJUDGEABLE if is_lasting else Cause.UNDECIDED

    def __str__(self) -> str:
        minutes = PATIENCE_SECONDS.get(self.kind, 0) // 60
        return self.kind.value.format(said=self.said, minutes=minutes)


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
    r"max_?\w*tokens.{0,80}(too large|less than|at most|maximum|exceed|range)",
    "max_new_tokens",  # TGI: "`inputs` tokens + `max_new_tokens` must be <= 8192"
    "streaming is required",  # Anthropic's SDK, for a high limit with streaming=False
)
# OpenRouter: "... requires moderation on OpenAI. Your input was flagged for "violence""
_MODERATED = ("moderat", "flagged", "guardrail", "safety", "(content|usage).(filter|polic)")
_ABOUT_THE_KEY = (r"\b(api.?)?key\b", "credential")
_PASSING_400 = "grammar compilation timed out"  # Anthropic
_GRPC_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
}


def diagnose(raised: Exception, in_batch: bool = False) -> JudgeFailed:
    """Say what an error of any provider's SDK means."""
    if isinstance(raised, JudgeFailed):
        return raised
    # Inspect wraps the errors that it would try again. In a batch it has done so already.
    wrapped = raised.last_attempt.exception() if isinstance(raised, tenacity.RetryError) else None
    error = wrapped or raised
    body = getattr(error, "body", None) or getattr(error, "details", None) or ""
    text = f"{_message(error)} {body}".lower()
    kind = _classify(error, text)
    is_unexplained = kind in (Failure.OTHER, Failure.BAD_REQUEST, Failure.NO_ACCESS)
    may_pass = bool(wrapped and not in_batch and is_unexplained) or _PASSING_400 in text
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    delay = re.search(r"retrydelay\W+(\d+(\.\d+)?)s", text)  # Gemini: 'retryDelay': '34s'
    wait = float(delay[1]) if delay else retry_after(headers)
    return JudgeFailed(describe(error), kind, may_pass, wait)


def _classify(error: BaseException, text: str) -> Failure:
    status = _status(error)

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


def describe(error: BaseException) -> str:
    """Give an error's status and words in one short line, with no key in it."""
    status = _status(error)
    # Inspect's own errors are written in Rich's markup.
    said = re.sub(r"\[/?(bold|blue|red|italic)( \w+)?\]", "", without_keys(_message(error)))
    text = " ".join(said.split())
    return f"{f'HTTP {status}' if status else type(error).__name__}: {text[:300]}"


def _status(error: BaseException) -> int | None:
    """Find the HTTP status, which each SDK keeps somewhere else."""
    code, response = getattr(error, "code", None), getattr(error, "response", None)
    if callable(code):  # Grok
        return _GRPC_STATUSES.get(getattr(code(), "name", ""))
    if isinstance(response, dict):  # Bedrock, whose streams give an error no status
        if "throttl" in str(response.get("Error", {}).get("Code")).lower():
            return 429
        code = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    places = getattr(error, "status_code", None), code, getattr(response, "status_code", None)
    return next((status for status in places if isinstance(status, int)), None)


def _message(error: BaseException) -> str:
    """The provider's own words. `str` of Inspect's error would quote the prompt too."""
    return str(getattr(error, "provider_message", None) or getattr(error, "message", None) or error)


def usable_text(output: ModelOutput, judge: str) -> str:
    """A reply's text, with no key in it. Raises JudgeFailed if nothing in it can be trusted."""
    if output.empty:
        raise JudgeFailed("its reply was empty")
    if output.stop_reason == "content_filter":
        if (details := output.choices[0].stop_details) and details.category:
            said = f"its safety classifier, category {details.category}"
            raise JudgeFailed(said, Failure.MODERATED)
        raise JudgeFailed("it refused, or a content filter stopped it")
    if output.stop_reason == "max_tokens":
        raise JudgeFailed("at the token limit", Failure.CUT_OFF)
    # Inspect gives Anthropic's schema_enforcement_failed as "unknown", which from other servers
    # is a normal ending.
    if output.stop_reason == "unknown" and ("claude" in judge or judge.startswith("anthropic/")):
        raise JudgeFailed("its reply stopped abnormally, as when it breaks the schema")
    return without_keys(output.completion)
