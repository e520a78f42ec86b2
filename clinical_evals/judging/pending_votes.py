"""Votes that are not yet part of a score."""

from collections.abc import Iterable

from inspect_ai.util import Store

from clinical_evals.judging.verdicts import Verdict, Vote

PENDING_VOTES = "clinical_evals:votes:"
"""With a scorer's name, a key of the sample's store."""


class PendingVotes:
    """One scorer's votes on one answer, by judge and criterion.

    They sit in the sample's store, so a run that is stopped writes them to its log.
    """

    def __init__(self, store: Store, scorer: str, earlier: Iterable[Verdict] = ()) -> None:
        """Start from the votes that a stopped run left, and those of the `earlier` verdicts."""
        self._store, self._key = store, PENDING_VOTES + scorer
        stored: dict[str, dict[str, object]] = store.get(self._key, {})
        self._votes = {
            judge: {id: Vote.model_validate(vote) for id, vote in votes.items()}
            for judge, votes in stored.items()
        }
        store.set(self._key, self._votes)
        for verdict in earlier:
            for vote in verdict.votes:
                self.add(verdict.id, vote)

    def is_decided(self, judge: str, id: str) -> bool:
        vote = self._votes.get(judge, {}).get(id)
        return vote is not None and vote.met is not None

    def get(self, judge: str, id: str) -> Vote:
        return self._votes[judge][id]

    def add(self, id: str, vote: Vote) -> None:
        self._votes.setdefault(vote.seat, {})[id] = vote

    def close(self) -> None:
        """The votes are part of a score now."""
        self._store.delete(self._key)
