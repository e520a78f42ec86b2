"""What is asked of a judge, and what comes back."""

from typing import Literal

from pydantic import JsonValue

from clinical_evals.answers.answer import Answer
from clinical_evals.records import Record

GradingMode = Literal["item", "question"]
Evidence = Literal["resolved", "as_cited"]


class Criterion(Record):
    id: str
    text: str
    points: float | None = None
    """A rubric item's weight: negative for a penalty."""

    @property
    def is_penalty(self) -> bool:
        return (self.points or 0) < 0


class Vote(Record):
    judge: str
    met: bool | None
    reason: str
    """The judge's rationale or, where `met` is None, why it gave no verdict."""
    shortened_to: int | None = None
    """The characters of source text that this judge had room for, if that was not all."""


class Verdict(Criterion):
    met: bool | None
    votes: tuple[Vote, ...] = ()
    rule: str | None = None
    """The reason for a verdict that needed no judge."""

    def main_reason(self) -> str:
        """The reason of the first judge on the deciding side."""
        return next((vote.reason for vote in self.votes if vote.met == self.met), self.rule or "")


class Grading(Record):
    """All that one scorer found about one answer."""

    scorer: str
    judges: tuple[str, ...]
    instructions: str
    """The hash of the wording that the judges were given."""
    grading: GradingMode = "question"
    evidence: Evidence | None = None
    library: str | None = None
    """The hash of the user's own documents."""
    judge_settings: dict[str, dict[str, JsonValue]] | None = None
    """By judge, the settings that change its replies. Format 1 has them only in the header."""
    searched: tuple[str, ...] = ()
    """The judges that had web search."""
    answer: Answer
    """The answer and sources as the judges saw them, or why they were not asked."""
    verdicts: tuple[Verdict, ...] = ()

    def why_ungraded(self) -> str:
        failures = (
            f"{vote.judge}: {vote.reason}"
            for verdict in self.verdicts
            for vote in verdict.votes
            if verdict.met is None and vote.met is None
        )
        return self.answer.problem or next(failures, "")
