"""What a sample's events say about how its solver ended."""

from collections.abc import Sequence

from inspect_ai.event import Event

from clinical_evals.errors import without_keys


def solver_failure(events: Sequence[Event]) -> str | None:
    """Why the output is at most a draft."""
    if crash := next((event for event in events if event.event == "error"), None):
        return f"the solver failed: {without_keys(crash.error.message)[:300]}"
    # A solver that returns, as it does after a limit on one of its own steps, leaves a state event.
    outcomes = [event for event in events if event.event in ("state", "sample_limit")]
    if outcomes and outcomes[-1].event == "sample_limit":
        return f"a limit stopped the solver: {outcomes[-1].message}"
    begun = {e.id for e in events if e.event == "span_begin" and e.name == "solvers"}
    ended = {e.id for e in events if e.event == "span_end"}
    return "the run was killed before the solver ended" if begun - ended else None
