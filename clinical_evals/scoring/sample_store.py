"""The answer to grade with its looked-up sources, or why there is none, kept for a regrading."""

from collections.abc import Sequence
from typing import Any

from inspect_ai.event import Event
from inspect_ai.log import transcript
from inspect_ai.solver import TaskState
from inspect_ai.util import span
from pydantic import ValidationError

from clinical_evals.answers.answer import Answer, answer_in
from clinical_evals.event_loop import per_run
from clinical_evals.judging.verdicts import Vote
from clinical_evals.lookup.library import Library
from clinical_evals.lookup.resolve import resolve
from clinical_evals.passages.choosing import with_passages
from clinical_evals.passages.paper import ELISION
from clinical_evals.problems import Cause, InputError
from clinical_evals.scoring.solver_failure import solver_failure
from clinical_evals.sources.source import Citation

# The keys of what grading keeps in a sample's store.
ANSWER = "clinical_evals:answer"
LOOKED_UP = "clinical_evals:looked_up"
CLAIMS = "clinical_evals:claims"
PENDING_VOTES = "clinical_evals:votes:"  # followed by a scorer's name

REGRADE_FIRST = (
    "This log is from an earlier release. Run `clinical-evals regrade LOG`, and go on with the log "
    "that it writes."
)


_status_changes = per_run(dict[str, bool])
"""By the uuid of each sample that this run has looked up, whether a source's status changed."""


async def final_answer(state: TaskState) -> Answer:
    """The answer as it was read when grading first began, or else as it reads now."""
    events = transcript().events
    stored = state.store.get(ANSWER) or first_set_in(events, [ANSWER]).get(ANSWER)
    try:
        answer = Answer.model_validate(stored) if stored else None
    except ValidationError:  # `inspect score` reads a log without migrating it
        raise InputError(REGRADE_FIRST) from None
    if answer and answer.text:
        return answer
    if state.completed and (failure := solver_failure(events)):
        answer = Answer(problem=failure)
    elif reason := state.metadata.get("no_reply"):
        answer = Answer().with_problem(Cause.NO_REPLY, f"no reply was saved: {reason}")
    answer = answer or answer_in(state)
    await _keep_answer(state, ANSWER, answer)
    return answer


async def looked_up_answer(
    state: TaskState, scorer: str, library: Library | None, earlier: Answer | None
) -> Answer:
    """The final answer with its sources' statuses and passages, and any outage as its problem.

    A sample's first scorer looks them up, and the others find that in the store. A regrading
    starts from the `earlier` score's look-ups or the store's, and repeats only those that failed.
    """
    stored, changes = state.store.get(LOOKED_UP), _status_changes()
    answer = Answer.model_validate(stored) if stored else await final_answer(state)
    if not stored or state.uuid not in changes:
        if earlier and any(source.status for source in earlier.listed):
            answer = earlier.model_copy(update={"problem": None})
        before, answer = answer, await look_up(state.input_text, answer, library)
        changes[state.uuid] = statuses(answer) != statuses(before)
        if answer.listed:
            await _keep_answer(state, LOOKED_UP, answer)
    if changes[state.uuid]:
        pending_votes(state, scorer).clear()  # they were cast on other material
    return with_outage(answer, answer.sources)


async def look_up(question: str, answer: Answer, library: Library | None) -> Answer:
    """The answer with its sources' statuses, and the passages that jurors read of them."""
    sources = await resolve(answer.sources, library)
    uncited = tuple(
        entry.model_copy(update={"real_text": None, "full_text": None})
        for entry in await resolve(answer.uncited, library)
    )
    found = answer.model_copy(update={"sources": sources, "uncited": uncited})
    return with_passages(question, found)


async def uncut_sources(answer: Answer, library: Library | None) -> list[Citation]:
    """The sources that were read, with all their text. A log holds only passages of a long one.

    One that is out of reach for now comes back as `unreachable`. One that is gone for good keeps
    its passages.
    """
    sources = []
    for source in (source for source in answer.sources if source.was_read):
        if ELISION in (source.real_text or ""):
            again = (await resolve([source.not_looked_up()], library))[0]
            if again.was_read:
                texts = {"real_text": again.real_text, "full_text": again.full_text}
                source = source.model_copy(update=texts)
            elif again.status == "unreachable" or again.was_down:
                source = again.model_copy(update={"status": "unreachable"})
        sources.append(source)
    return sources


def statuses(answer: Answer) -> list[tuple[object, ...]]:
    """What look-ups found of each source. Votes stand only while this stays the same."""
    return [(source.number, source.status, source.was_read) for source in answer.sources]


def with_outage(answer: Answer, needed: Sequence[Citation]) -> Answer:
    """The answer, with a problem if a source that it needs is unreachable."""
    outages = [source.note for source in needed if source.status == "unreachable"]
    if not outages:
        return answer
    return answer.with_problem(Cause.UNDECIDED, outages[0] or "a source is unreachable")


def pending_votes(state: TaskState, scorer: str) -> dict[str, dict[str, Vote]]:
    """The votes that are not yet in a score, by judge and criterion. Add to them in place."""
    stored: dict[str, dict[str, object]] = state.store.get(PENDING_VOTES + scorer, {})
    votes = {
        judge: {id: Vote.model_validate(vote) for id, vote in own.items()}
        for judge, own in stored.items()
    }
    state.store.set(PENDING_VOTES + scorer, votes)
    return votes


async def _keep_answer(state: TaskState, key: str, answer: Answer) -> None:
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
