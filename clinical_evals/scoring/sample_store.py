"""The answer to grade. It is kept in the sample's store, so that grading again starts from it."""

from collections.abc import Sequence
from typing import Any

from inspect_ai.event import Event
from inspect_ai.log import transcript
from inspect_ai.solver import TaskState
from inspect_ai.util import span
from pydantic import ValidationError

from clinical_evals.answers.answer import Answer, answer_in
from clinical_evals.errors import InputError
from clinical_evals.problems import Cause, Problem
from clinical_evals.scoring.solver_failures import solver_failure

ANSWER = "clinical_evals:answer"
LOOKED_UP = "clinical_evals:looked_up"
CLAIMS = "clinical_evals:claims"

REGRADE_FIRST = (
    "This log is from an earlier release. Run `clinical-evals regrade LOG`, and go on with the log "
    "that it writes."
)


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


def first_set_in(events: Sequence[Event], keys: Sequence[str]) -> dict[str, Any]:
    """What `keep` first stored. After a kill, Inspect recovers the events but not the store."""
    return {
        change.path[1:]: change.value
        for event in events
        if event.event == "store"
        for change in event.changes
        if change.op == "add" and change.path[1:] in keys
    }
