"""What a sample's events say about how its solver ended."""

from collections.abc import Sequence

from inspect_ai.event import ErrorEvent, Event, SampleLimitEvent

from clinical_evals.keys import without_keys

CRASHED = "the solver failed"
STOPPED_BY_LIMIT = "a limit stopped the solver"

# Inspect retries only what may pass: a 5xx, a rate limit, a timeout, a lost connection.
_RETRIES_RAN_OUT = "tenacity.RetryError"
_CANCELLED = "model call cancelled"
_CLOCKS = ("time", "working")


def solver_failure(events: Sequence[Event]) -> str | None:
    """Why the output is at most a draft."""
    ending = _ending(events)
    if ending is None:
        begun = {e.id for e in events if e.event == "span_begin" and e.name == "solvers"}
        ended = {e.id for e in events if e.event == "span_end"}
        return "the run was killed before the solver ended" if begun - ended else None
    failed_call = _failed_call(events, ending)
    if ending.event == "sample_limit":
        if failed_call and solver_outage(events):
            return f"{STOPPED_BY_LIMIT} while the model's provider was down: {_brief(failed_call)}"
        return f"{STOPPED_BY_LIMIT}: {ending.message}"
    if failed_call and solver_outage(events):
        return f"the model's provider was down: {_brief(failed_call)}"
    if failed_call and failed_call in ending.error.traceback:
        return f"{CRASHED}, as its model's call did: {_brief(failed_call)}"
    return f"{CRASHED}: {_brief(ending.error.message)}"


def solver_outage(events: Sequence[Event]) -> bool:
    """Whether the solver ended because its model's provider was down, too slow or rate-limited."""
    ending = _ending(events)
    if ending is None or not _failed_call(events, ending):
        return False
    if ending.event == "sample_limit":
        return ending.type in _CLOCKS  # time ran out between retries
    return _RETRIES_RAN_OUT in ending.error.traceback


def _ending(events: Sequence[Event]) -> ErrorEvent | SampleLimitEvent | None:
    """The crash or limit that ended the solver."""
    if crash := next((event for event in events if event.event == "error"), None):
        return crash
    # A solver that returns, as it does after a limit on one of its own steps, leaves a state event.
    outcomes = [event for event in events if event.event in ("state", "sample_limit")]
    return outcomes[-1] if outcomes and outcomes[-1].event == "sample_limit" else None


def _failed_call(events: Sequence[Event], ending: Event) -> str | None:
    """The error of the last model call that came to an end before the solver did, if it had one."""
    error = None
    for event in events:
        if event is ending:
            break
        if event.event == "model" and not event.pending and _CANCELLED not in (event.error or ""):
            error = event.error
    return error


def _brief(error: str) -> str:
    return without_keys(error)[:300]
