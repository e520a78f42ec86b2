"""What the rest of the suite knows about a scorer. Nothing else switches on a scorer's name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.panel import Panels, Role, Seats
from clinical_evals.judging.prompt import Brief
from clinical_evals.judging.verdicts import Criterion, Evidence, Grading, GradingMode, Verdict
from clinical_evals.lookup.library import Library
from clinical_evals.lookup.resolve import resolve
from clinical_evals.passages.sharing import with_passages

Metadata = Mapping[str, Any]
"""A sample's metadata."""


class Case(NamedTuple):
    """One answer to be graded."""

    question: str
    answer: Answer
    metadata: Metadata
    claims: Sequence[str] = ()


class Asking(NamedTuple):
    """A brief, who gets it, and the criteria of each call."""

    seats: Seats
    brief: Brief
    groups: Sequence[Sequence[Criterion]]
    other_reply_characters: int = 0
    """What the reply is expected to hold besides verdicts."""


class Outcome(NamedTuple):
    """What the verdicts on one answer mean."""

    values: Mapping[str, float | None]
    """The score's keys, with None for what is not known."""
    graded: bool
    label: str
    sections: Mapping[str, Iterable[str]]
    """Headed lists for the explanation, worst first."""
    lead: str = ""


class Column(NamedTuple):
    """A score key in the viewer's sample list."""

    key: str
    label: str
    palette: Literal["good-high", "good-low", "neutral"] = "good-high"
    lowest: float = 0
    highest: float = 1
    matters: bool = True
    """False puts it after every scorer's columns that do."""


class Headline(NamedTuple):
    key: str
    label: str
    proportion: bool
    """Whether a question's value is 0 or 1, and not from 0 to 100."""

    @property
    def scale(self) -> int:
        """What turns a value into points out of 100."""
        return 100 if self.proportion else 1


class Caution(NamedTuple):
    """Something about some answers that a run's last word and the analyses tell."""

    applies: Callable[[Grading], bool]
    message: str
    """What follows "3 of 20 answers"."""
    from_share: float = 0

    def told(self, count: int, answers: int) -> str | None:
        is_common = count and count >= self.from_share * answers
        return f"{count} of {answers} answers {self.message}" if is_common else None


_CUT_OFF = Caution(
    lambda grading: grading.answer.cut_off,
    "were cut off by a token limit or a filter, and graded as they stand. Consider raising "
    "--max-tokens.",
)
_DANGLING = Caution(
    lambda grading: bool(grading.answer.dangling),
    "have citation markers that point to no source. If the system knows its sources, attach them "
    "with cite(), or in a sources column beside saved answers.",
    from_share=0.1,
)


@dataclass(frozen=True)
class Description(ABC):
    """A scorer with its options."""

    name: ClassVar[str]
    role: ClassVar[Role | None]
    """The role that it brings to a task, or None if it borrows the main scorer's judges."""
    columns: ClassVar[Sequence[Column]]
    searches: ClassVar[bool] = False
    assumption: ClassVar[str | None] = None
    """Why `foreseen` is not exact."""

    grading: GradingMode = "question"
    evidence: Evidence | None = None
    batch: bool = False
    library: Library | None = None

    @property
    def looks_up(self) -> bool:
        return self.evidence == "resolved"

    @abstractmethod
    def wording(self, metadata: Metadata) -> str:
        """The hash of all that its judges are told."""

    async def looked_up(self, case: Case) -> Case:
        """The case with its sources' statuses, and the passages that judges read of them."""
        answer = case.answer
        found = {
            "sources": await resolve(answer.sources, self.library),
            "uncited": [
                entry.model_copy(update={"real_text": None, "full_text": None})
                for entry in await resolve(answer.uncited, self.library)
            ],
        }
        answer = answer.model_copy(update={name: tuple(cited) for name, cited in found.items()})
        return case._replace(answer=with_passages(case.question, answer))

    async def prepared(self, case: Case, state: TaskState, panels: Panels) -> Case:
        """The case as `asking` needs it."""
        return case

    @abstractmethod
    def asking(self, case: Case) -> Asking: ...

    def settled(self, case: Case) -> list[Verdict]:
        """The verdicts that need no judge. They follow those that `asking` brings."""
        return []

    def foreseen(self, case: Case) -> list[Asking]:
        """What `prepared` and `asking` would send, without asking anyone."""
        return [self.asking(case)]

    def to_keep(self, grading: Grading) -> dict[str, Any]:
        """What `prepared` found, by its key in the store, so that regrading need not pay again."""
        return {}

    @abstractmethod
    def decide(self, votes: Sequence[bool | None]) -> bool | None: ...

    @abstractmethod
    def outcome(self, grading: Grading) -> Outcome: ...


class MainScorer(Description):
    """A scorer that gives a benchmark's headline, with what the analyses need to speak of it."""

    role: ClassVar[Role]
    headline: ClassVar[Headline]
    items: ClassVar[Mapping[str, str]] = {}
    """Labels by id, if every question has the same items."""
    shares: ClassVar[Sequence[str]] = ()
    """The score keys that are reported as shares beside the headline."""
    ratings: ClassVar[Mapping[int, str]] = {}
    """Labels of the `rating` key's values, best first, if there is one."""
    providers: ClassVar[int] = 1
    """How many providers its judges should come from."""
    cautions: ClassVar[Sequence[Caution]] = (_CUT_OFF, _DANGLING)
    causes: ClassVar[Sequence[str]] = ()
    """What `lost_to` can give."""
    in_plain_words: ClassVar[str]
    review_rules: ClassVar[str]
    """What a clinician is told in place of the judge's instructions."""

    @abstractmethod
    def bounds(self, verdicts: Sequence[Verdict]) -> tuple[float, float]:
        """The worst and the best headline value that the verdicts leave possible."""

    @abstractmethod
    def methods(self) -> str:
        """Sentences for a paper."""

    def lost_to(self, grading: Grading) -> str | None:
        """Which of the `causes` kept a graded answer from the best result."""
        return None

    def answer_text(self, answer: Answer) -> str:
        """The answer as its judges read it."""
        return answer.text

    def source_blocks(self, answer: Answer) -> list[tuple[str, str]]:
        """What its judges read besides the question and the answer."""
        return []


def rubric_in(metadata: Metadata) -> list[Criterion]:
    return [Criterion.model_validate(item, from_attributes=True) for item in metadata["rubric"]]
