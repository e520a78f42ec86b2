"""What is asked of a judge, and what comes back. These records are stored in logs."""

from typing import Literal, Self

from pydantic import Field

from clinical_evals.problems import Cause
from clinical_evals.records import Record

GradingMode = Literal["item", "question"]
Evidence = Literal["resolved", "as_cited"]
StatementKind = Literal["finding", "claim", "other"]
Support = Literal["full", "partial", "none", "contradicted"]

_LEFT_OUT_IF_NONE = Field(default=None, exclude_if=lambda value: value is None)


class Citing(Record):
    """Where a statement stands in its answer's text, and which sources it cites."""

    start: int
    end: int
    sources: tuple[int, ...]
    marked: bool
    """False if it has no marker of its own, and is checked against all the sources."""


class Criterion(Record):
    """One thing for judges to decide: a rubric item, a claim or a statement."""

    id: str
    text: str
    points: float | None = None
    """A rubric item's weight: negative for a penalty."""
    citing: Citing | None = _LEFT_OUT_IF_NONE
    """Only for a statement."""

    def __deepcopy__(self, memo: object = None) -> Self:
        # It is frozen, and Inspect copies each sample's rubric several times.
        return self

    @property
    def is_penalty(self) -> bool:
        return (self.points or 0) < 0


class Quote(Record):
    source: int
    """The number of a source whose real text has these words."""
    text: str


class Assessment(Record):
    """What a judge made of a statement. Code has verified its quotes."""

    kind: StatementKind
    support: Support | None = None
    """None for the kind `other`, which needs no support."""
    quotes: tuple[Quote, ...] = ()
    """The words that decide it or, where support is `none`, the nearest passage."""


class Vote(Record):
    """One judge's decision on one criterion."""

    judge: str = ""
    met: bool | None
    reason: str
    """The judge's rationale or, where `met` is None, why it gave no verdict."""
    cause: Cause | None = _LEFT_OUT_IF_NONE
    """`UNJUDGEABLE` if it gave no verdict, and would fail on this prompt again."""
    shortened_to: int | None = None
    """The characters of source text that this judge had room for, if that was not all."""
    in_place_of: str | None = _LEFT_OUT_IF_NONE
    """The panel's judge, if that one refused and `judge` is its fallback model."""
    assessment: Assessment | None = _LEFT_OUT_IF_NONE
    """Only for a statement."""
    sources: tuple[int, ...] = Field(default=(), exclude_if=lambda numbers: not numbers)
    """The sources that a juror names as matching."""

    @property
    def seat(self) -> str:
        """The panel's judge that was asked."""
        return self.in_place_of or self.judge


class Correction(Record):
    """A person's overruling of a verdict."""

    by: str
    reason: str = ""
    was: bool | None
    """The verdict before any correction."""


class Verdict(Criterion):
    """The decision on one criterion, with the votes behind it. None means undecided."""

    met: bool | None
    votes: tuple[Vote, ...] = ()
    rule: str | None = None
    """The reason for a verdict that needed no judge."""
    correction: Correction | None = _LEFT_OUT_IF_NONE

    @property
    def assessment(self) -> Assessment | None:
        """What its one judge made of a statement, unless it is undecided."""
        return self.votes[0].assessment if self.votes else None

    @property
    def quotes(self) -> tuple[Quote, ...]:
        return self.assessment.quotes if self.assessment else ()

    def main_reason(self) -> str:
        """The reason of whoever corrected it, or else of the first judge on the deciding side."""
        if self.correction:
            return f"Corrected by {self.correction.by}. {self.correction.reason}".strip()
        return next((vote.reason for vote in self.votes if vote.met == self.met), self.rule or "")
