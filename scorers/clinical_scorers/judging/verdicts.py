"""What is asked of a judge, what comes back, and how a score records it."""

from typing import Literal, Self

from inspect_ai.scorer import Score

from clinical_evals.answers.answer import Answer
from clinical_evals.records import Record

GradingMode = Literal["item", "question"]
Evidence = Literal["resolved", "as_cited"]


class Criterion(Record):
    id: str
    text: str
    points: float | None = None
    """A rubric item's weight: negative for a penalty."""

    def __deepcopy__(self, memo: object = None) -> Self:
        # It is frozen, and Inspect copies a sample's rubric for each key of each metrics update.
        return self

    @property
    def is_penalty(self) -> bool:
        return (self.points or 0) < 0


class Vote(Record):
    judge: str
    met: bool | None
    reason: str
    """The judge's rationale or, where `met` is None, why it gave no verdict."""


class Verdict(Criterion):
    met: bool | None
    votes: tuple[Vote, ...] = ()

    def main_reason(self) -> str:
        """The reason of the first judge on the deciding side."""
        return next((vote.reason for vote in self.votes if vote.met == self.met), "")


class Grading(Record):
    """`Score.metadata` for every scorer of the suite. A change to it needs a new `format`."""

    format: Literal[1] = 1
    scorer: str
    judges: tuple[str, ...]
    instructions: str
    """The hash of the wording that the judges were given."""
    grading: GradingMode = "question"
    evidence: Evidence | None = None
    answer: Answer
    """The answer and sources as the judges saw them, or why they were not asked."""
    verdicts: tuple[Verdict, ...] = ()

    @staticmethod
    def is_in(score: Score) -> bool:
        """False for a user's own scorer."""
        return {"format", "scorer", "instructions"} <= (score.metadata or {}).keys()

    def why_ungraded(self) -> str:
        failures = (
            f"{vote.judge}: {vote.reason}"
            for verdict in self.verdicts
            for vote in verdict.votes
            if verdict.met is None and vote.met is None
        )
        return self.answer.problem or next(failures, "")
