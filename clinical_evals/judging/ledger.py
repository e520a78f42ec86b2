"""Votes in a sample's store, until they are part of a score, so that a stopped run loses none."""

from collections.abc import Callable, Iterable
from typing import Any

from inspect_ai.log import EvalSample
from inspect_ai.solver import TaskState

from clinical_evals.judging.verdicts import Grading, Vote

_VOTES = "clinical_evals:votes"
_FIELDS = ("met", "reason", "shortened_to")  # An entry of format 1 has the first two.


class Ledger:
    """One scorer's votes on one sample."""

    def __init__(
        self, state: TaskState, scorer: str, on_vote: Callable[[str, Vote], None] | None = None
    ) -> None:
        """`on_vote` is told each criterion's id and vote as it is entered."""
        self._on_vote = on_vote
        self._store, self._key = state.store, f"{_VOTES}:{scorer}"
        self._votes: dict[str, dict[str, Any]] = self._store.get(self._key, {})

    def has(self, judge: str, id: str) -> bool:
        return self._votes.get(judge, {}).get(id, [None])[0] is not None

    def vote(self, judge: str, id: str) -> Vote:
        return Vote(judge=judge, **dict(zip(_FIELDS, self._votes[judge][id], strict=False)))

    def enter(self, id: str, vote: Vote) -> None:
        self._votes.setdefault(vote.judge, {})[id] = _entry(vote)
        if self._on_vote:
            self._on_vote(id, vote)

    def clear(self) -> None:
        self._votes.clear()

    def close(self) -> None:
        """The votes are part of a score now."""
        self._store.delete(self._key)


def return_votes(sample: EvalSample, grading: Grading) -> None:
    """Put a score's votes back, so that scoring again asks only for what is missing."""
    votes = sample.store.setdefault(f"{_VOTES}:{grading.scorer}", {})
    for verdict in grading.verdicts:
        for vote in verdict.votes:
            votes.setdefault(vote.judge, {})[verdict.id] = _entry(vote)


def drop_votes(sample: EvalSample, scorers: Iterable[str]) -> None:
    for scorer in scorers:
        sample.store.pop(f"{_VOTES}:{scorer}", None)


def _entry(vote: Vote) -> list[Any]:
    return [getattr(vote, field) for field in _FIELDS]
