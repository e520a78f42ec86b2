"""The answer to grade. It is kept in the sample's store, so that grading again starts from it."""

from collections.abc import Sequence
from typing import Any

from inspect_ai.event import Event
from inspect_ai.log import transcript
from inspect_ai.solver import TaskState
from inspect_ai.util import span

from clinical_evals.answers.answer import Answer, answer_in
from clinical_evals.scoring.solver_failures import solver_failure, solver_outage
from clinical_evals.sources.citation import Citation

ANSWER = "clinical_evals:answer"
LOOKED_UP = "clinical_evals:looked_up"
CLAIMS = "clinical_evals:claims"

NO_REPLY = "no reply was saved"


async def final_answer(state: TaskState) -> Answer:
    """The answer as it was read when grading first began, or else as it reads now."""
    events = transcript().events
    stored = state.store.get(ANSWER) or first_set_in(events, [ANSWER]).get(ANSWER)
    if stored and stored.get("text"):
        answer = Answer.model_validate(stored)
        # Format 1 stored it with its look-ups, whose texts were cut in another way.
        return answer.model_copy(
            update={"sources": tuple(map(Citation.not_looked_up, answer.sources))}
        )
    if state.completed and (failure := solver_failure(events)):
        answer = Answer(problem=failure, outage=solver_outage(events))
    elif stored:
        answer = Answer.model_validate(stored)
    elif reason := state.metadata.get("no_reply"):
        answer = Answer(problem=f"{NO_REPLY}: {reason}")
    else:
        answer = answer_in(state)
    await keep_answer(state, ANSWER, answer)
    return answer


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
