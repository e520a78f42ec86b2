"""What is kept in a sample's store, so that nothing paid for is lost when a run is cut short.

The answer stays there for good. Votes stay only until they are part of a score.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from inspect_ai.event import Event
from inspect_ai.log import EvalSample, resolve_sample_attachments, transcript
from inspect_ai.solver import TaskState
from inspect_ai.util import span

from clinical_evals.answers.answer import Answer, answer_in
from clinical_evals.errors import without_keys
from clinical_evals.lookup.resolve import resolve
from clinical_scorers.judging.verdicts import Grading, Vote

ANSWER = "clinical_evals:answer"
CLAIMS = "clinical_evals:claims"
_VOTES = "clinical_evals:votes"


async def final_answer(state: TaskState) -> Answer:
    """The answer to grade: the one that was kept when grading first began, if it has."""
    if ANSWER in state.store:
        return Answer.model_validate(state.store.get(ANSWER))
    events = transcript().events
    if kept := _kept_in(events).get(ANSWER):
        answer = Answer.model_validate(kept)
    elif state.completed and (failure := _solver_failure(events)):
        answer = Answer(problem=failure)
    else:
        answer = answer_in(state)
    await keep(state, ANSWER, answer.model_dump(mode="json", exclude_defaults=True))
    return answer


def _solver_failure(events: Sequence[Event]) -> str | None:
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


def _kept_in(events: Sequence[Event]) -> dict[str, Any]:
    """What `keep` stored. After a kill, Inspect recovers its events but not the store."""
    return {
        change.path[1:]: change.value
        for event in events
        if event.event == "store"
        for change in event.changes
        if change.op == "add" and change.path[1:] in (ANSWER, CLAIMS)
    }


async def with_resolved_sources(state: TaskState, answer: Answer) -> Answer:
    """The answer with its sources looked up, and with an outage as its problem."""
    resolved = answer.model_copy(update={"sources": await resolve(answer.sources)})
    if resolved != answer:
        await keep(state, ANSWER, resolved.model_dump(mode="json", exclude_defaults=True))
    outages = [source.note for source in resolved.sources if source.status == "unreachable"]
    return resolved.model_copy(update={"problem": outages[0]}) if outages else resolved


async def keep(state: TaskState, key: str, value: object) -> None:
    if state.completed:  # a solver may score a draft, and that is not the answer
        async with span("keep"):  # the end of a span writes store changes to disk
            state.store.set(key, value)


class Ledger:
    """One scorer's votes on one sample."""

    def __init__(self, state: TaskState, scorer: str) -> None:
        self._store, self._key = state.store, f"{_VOTES}:{scorer}"
        self._votes: dict[str, dict[str, Any]] = self._store.get(self._key, {})

    def has(self, judge: str, id: str) -> bool:
        return self._votes.get(judge, {}).get(id, [None])[0] is not None

    def vote(self, judge: str, id: str) -> Vote:
        met, reason = self._votes[judge][id]
        return Vote(judge=judge, met=met, reason=reason)

    def enter(self, id: str, vote: Vote) -> None:
        self._votes.setdefault(vote.judge, {})[id] = [vote.met, vote.reason]

    def __enter__(self) -> "Ledger":
        return self

    def __exit__(self, interruption: object, *_: object) -> None:
        if not interruption:
            self._store.delete(self._key)


def restock(sample: EvalSample, gradings: Iterable[Grading], afresh: Iterable[str] = ()) -> None:
    """Put back what earlier scores hold, so that scoring again asks only for what is missing.

    The scorers in `afresh` get no votes back.
    """
    if _kept_in(sample.events).keys() - sample.store.keys():
        sample.store = _kept_in(resolve_sample_attachments(sample).events) | sample.store
    for grading in gradings:
        if ANSWER in sample.store and any(source.status for source in grading.answer.sources):
            sources = [
                s.model_dump(mode="json", exclude_defaults=True) for s in grading.answer.sources
            ]
            sample.store[ANSWER] = {**sample.store[ANSWER], "sources": sources}
        if grading.scorer == "fact_check" and not grading.answer.problem:
            sample.store[CLAIMS] = [verdict.text for verdict in grading.verdicts]
        votes = sample.store.setdefault(f"{_VOTES}:{grading.scorer}", {})
        for verdict in grading.verdicts:
            for vote in verdict.votes:
                votes.setdefault(vote.judge, {})[verdict.id] = [vote.met, vote.reason]
    for scorer in afresh:
        sample.store.pop(f"{_VOTES}:{scorer}", None)


def clear_votes(sample: EvalSample) -> None:
    sample.store = {k: v for k, v in sample.store.items() if not k.startswith(_VOTES)}
