"""Telling from a sample's events whether an outage, a crash, a limit or a kill ended its solver."""

from collections.abc import Sequence

from inspect_ai.event import ErrorEvent, Event, SampleLimitEvent

from clinical_evals.keys import without_keys
from clinical_evals.problems import Cause, Problem

# Inspect retries only what may pass: a 5xx, a rate limit, a timeout, a lost connection.
_RETRIES_RAN_OUT = "tenacity.RetryError"
_ENDPOINT_DOWN = "EndpointDown("  # `http_api`'s exception, of which an event has only the repr
_CANCELLED = "model call cancelled"
_CLOCKS = ("time", "working")


def solver_failure(events: Sequence[Event]) -> Problem | None:
    """Why the output is at most a draft, or None if the solver ended well."""
    ending = _ending(events)
    if ending is None:
        begun = {e.id for e in events if e.event == "span_begin" and e.name == "solvers"}
        ended = {e.id for e in events if e.event == "span_end"}
        killed = _problem(Cause.STOPPED, "the run was killed before the solver ended")
        return killed if begun - ended else None
    call = _failed_call(events, ending)
    if ending.event == "sample_limit":
        if call and ending.type in _CLOCKS:  # time ran out between retries
            what = "a limit stopped the solver while the model's provider was down"
            return _problem(Cause.OUTAGE_UNTIL_LIMIT, f"{what}: {call}")
        return _problem(Cause.STOPPED, f"a limit stopped the solver: {ending.message}")
    if ending.error.message.startswith(_ENDPOINT_DOWN):
        return _problem(Cause.OUTAGE, f"the endpoint was down: {ending.error.message}")
    if call and _RETRIES_RAN_OUT in ending.error.traceback:
        return _problem(Cause.OUTAGE, f"the model's provider was down: {call}")
    if call and call in ending.error.traceback:
        return _problem(Cause.CRASH, f"the solver failed, as its model's call did: {call}")
    return _problem(Cause.CRASH, f"the solver failed: {ending.error.message}")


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


def _problem(kind: Cause, detail: str) -> Problem:
    return Problem(kind=kind, detail=without_keys(detail)[:360])
