"""Votes in a sample's store, until they are part of a score, so that a stopped run loses none."""

from collections.abc import Iterable
from typing import Any

from inspect_ai.log import EvalSample
from inspect_ai.solver import TaskState

from clinical_scorers.judging.verdicts import Grading, Vote

_VOTES = "clinical_evals:votes"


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


def return_votes(sample: EvalSample, grading: Grading) -> None:
    """Put a score's votes back, so that scoring again asks only for what is missing."""
    votes = sample.store.setdefault(f"{_VOTES}:{grading.scorer}", {})
    for verdict in grading.verdicts:
        for vote in verdict.votes:
            votes.setdefault(vote.judge, {})[verdict.id] = [vote.met, vote.reason]


def drop_votes(sample: EvalSample, scorers: Iterable[str]) -> None:
    for scorer in scorers:
        sample.store.pop(f"{_VOTES}:{scorer}", None)
