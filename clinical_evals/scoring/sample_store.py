"""The answer to grade, or why there is none. The sample's store keeps it for any regrading."""

from collections.abc import Sequence
from typing import Any

from inspect_ai.event import ErrorEvent, Event, SampleLimitEvent
from inspect_ai.log import transcript
from inspect_ai.solver import TaskState
from inspect_ai.util import span
from pydantic import ValidationError

from clinical_evals.answers.answer import Answer, answer_in
from clinical_evals.errors import InputError
from clinical_evals.judging.verdicts import Vote
from clinical_evals.keys import without_keys
from clinical_evals.problems import Cause, Problem

# The keys of what grading keeps in a sample's store.
ANSWER = "clinical_evals:answer"
LOOKED_UP = "clinical_evals:looked_up"
CLAIMS = "clinical_evals:claims"
PENDING_VOTES = "clinical_evals:votes:"  # followed by a scorer's name

REGRADE_FIRST = (
    "This log is from an earlier release. Run `clinical-evals regrade LOG`, and go on with the log "
    "that it writes."
)

# Inspect retries only what may pass: a 5xx, a rate limit, a timeout, a lost connection.
_RETRIES_RAN_OUT = "tenacity.RetryError"
_ENDPOINT_DOWN = "EndpointDown("  # `http_api`'s exception, of which an event has only the repr
_CANCELLED = "model call cancelled"
_CLOCKS = ("time", "working")


async def final_answer(state: TaskState) -> Answer:
    """The answer as it was read when grading first began, or else as it reads now."""
    events = transcript().events
    stored = state.store.get(ANSWER) or first_set_in(events, [ANSWER]).get(ANSWER)
    answer = _validate(stored) if stored else None
    if answer and answer.text:
        return answer
    if state.completed and (failure := solver_failure(events)):
        answer = Answer(problem=failure)
    elif reason := state.metadata.get("no_reply"):
        answer = Answer(
            problem=Problem(kind=Cause.NO_REPLY, detail=f"no reply was saved: {reason}")
        )
    answer = answer or answer_in(state)
    await keep_answer(state, ANSWER, answer)
    return answer


def _validate(stored: object) -> Answer:
    try:
        return Answer.model_validate(stored)
    except ValidationError:  # `inspect score` reads a log without migrating it
        raise InputError(REGRADE_FIRST) from None


async def keep_answer(state: TaskState, key: str, answer: Answer) -> None:
    await keep(state, key, answer.model_dump(mode="json", exclude_defaults=True))


async def keep(state: TaskState, key: str, value: object) -> None:
    """Store a value so that it outlives a kill: the end of a span writes the store's changes."""
    if state.completed:  # a solver may score a draft, and that is not the answer
        async with span("keep"):
            state.store.set(key, value)


def pending_votes(state: TaskState, scorer: str) -> dict[str, dict[str, Vote]]:
    """The votes that are not yet in a score, by judge and criterion. Add to them in place."""
    stored: dict[str, dict[str, object]] = state.store.get(PENDING_VOTES + scorer, {})
    votes = {
        judge: {id: Vote.model_validate(vote) for id, vote in own.items()}
        for judge, own in stored.items()
    }
    state.store.set(PENDING_VOTES + scorer, votes)
    return votes


def first_set_in(events: Sequence[Event], keys: Sequence[str]) -> dict[str, Any]:
    """What `keep` first stored. After a kill, Inspect recovers the events but not the store."""
    return {
        change.path[1:]: change.value
        for event in events
        if event.event == "store"
        for change in event.changes
        if change.op == "add" and change.path[1:] in keys
    }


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
