"""How providers say no, in the forms that their documentation and users' reports give."""

from stand_ins.providers import agreeable
from stand_ins.server import Http

_OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details."


def rate_limit(request, seconds):
    if request.provider == "google":
        retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"}
        return _gemini_429(_OVER_QUOTA, details=[retry])
    body = {"error": {"type": "rate_limit_error", "message": "Rate limit reached."}}
    return Http(429, body, {"Retry-After": str(seconds)})


def no_credit(request):
    if request.provider == "google":
        return _gemini_429(f"{_OVER_QUOTA} Quota exceeded for metric: free_tier_requests, limit: 0")
    if request.provider == "anthropic":
        message = "Your credit balance is too low to access the Anthropic API."
        return Http(400, {"error": {"type": "invalid_request_error", "message": message}})
    return Http(429, {"error": {"code": "insufficient_quota", "message": _OVER_QUOTA}})


def spending_cap(request):
    if request.provider == "google":
        return _gemini_429("Your project has exceeded its monthly spending cap.")
    error = {"type": "rate_limit_error", "message": "You have reached your API usage limits."}
    return Http(429, {"error": error | {"details": {"error_code": "enforced_spend_limit_reached"}}})


def moderated():
    message = 'This model requires moderation. Your input was flagged for "self-harm".'
    return Http(403, {"error": {"code": 403, "message": message}})


def room(request):
    """The request's limit on the reply's tokens."""
    body = request.body | request.body.get("generationConfig", {})
    names = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")
    return next(body[name] for name in names if name in body)


def fits(request, tokens):
    return len(request.text) // 4 + room(request) <= tokens


def with_context(tokens, reply=agreeable, code=400):
    """A server like vLLM. With OpenAI's `code`, Inspect makes the refusal into a reply."""
    message = f"This model's maximum context length is {tokens} tokens."
    refusal = Http(400, {"error": {"message": message, "type": "BadRequestError", "code": code}})
    return lambda request: reply(request) if fits(request, tokens) else refusal


def _gemini_429(message, **more):
    error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": message}
    return Http(429, {"error": error | more})
