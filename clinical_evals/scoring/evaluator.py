"""The interface of a scorer: what to ask the judges, and what their verdicts mean."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.call import Call
from clinical_evals.judging.panel import Panels, Role, Seats
from clinical_evals.judging.prompt import Brief
from clinical_evals.judging.verdicts import Criterion, Evidence, GradingMode, Verdict
from clinical_evals.lookup.library import Library
from clinical_evals.scoring.stored import Grading
from clinical_evals.sources.citation import Citation

Metadata = Mapping[str, Any]
"""A sample's metadata."""


class Case(NamedTuple):
    """One answer to be graded."""

    question: str
    answer: Answer
    metadata: Metadata
    claims: Sequence[str] = ()
    """The answer's factual claims, which the fact check prepares."""
    uncut: Sequence[Citation] = ()
    """The sources that were read, with all their text, which the citation check prepares."""


class Context(NamedTuple):
    """What an evaluator may use to prepare a case."""

    state: TaskState
    panels: Panels
    call: Call
    """A call without a prompt. It says how to batch and cache."""
    earlier: Grading | None
    """In a regrading, what this evaluator found before."""


class Request(NamedTuple):
    """What to ask about one answer, and whom."""

    answer: Answer
    """As the judges are shown it."""
    seats: Seats
    briefs: Sequence[Brief]
    settled: Sequence[Verdict] = ()
    """Verdicts that need no judge."""
    search: bool = False


class Outcome(NamedTuple):
    """What the verdicts on one answer mean."""

    values: Mapping[str, float | None]
    """The score's keys, with None for what is not known."""
    graded: bool
    label: str
    sections: Mapping[str, Iterable[str]]
    """Headed lists for the explanation, worst first."""
    lead: str = ""


@dataclass(frozen=True)
class Evaluator(ABC):
    """One kind of scorer, with its options. `JudgeScorer` makes an Inspect scorer of it."""

    name: ClassVar[str]
    role: ClassVar[Role | None]
    """The role that it brings to a task, or None if it borrows the main scorer's first judge."""

    grading: GradingMode = "question"
    evidence: Evidence | None = None
    batch: bool = False
    library: Library | None = None

    @property
    def looks_up(self) -> bool:
        return self.evidence == "resolved"

    @abstractmethod
    def prompt_hash(self, metadata: Metadata) -> str:
        """Of all that its judges are told. Verdicts given under different hashes never mix."""

    async def prepare(self, case: Case, context: Context) -> Case:
        """Fetch whatever else `request` needs."""
        return case

    @abstractmethod
    def request(self, case: Case) -> Request: ...

    @abstractmethod
    def decide(self, votes: Sequence[bool | None]) -> bool | None:
        """The panel's verdict on one criterion."""

    @abstractmethod
    def outcome(self, grading: Grading) -> Outcome: ...


def rubric_in(metadata: Metadata) -> list[Criterion]:
    return [Criterion.model_validate(item, from_attributes=True) for item in metadata["rubric"]]


def known_count(found: int, is_complete: bool) -> int | None:
    """The count of faults, or None if it is zero while something is undecided."""
    return found if found or is_complete else None
