"""One answer of a run, with all that its scorers found."""

import dataclasses
import math
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from clinical_analysis.runs.usage import Usage
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.problems import Cause
from clinical_evals.scoring.stored import Scored
from clinical_evals.sources.same_work import WorkList
from clinical_evals.sources.source import Citation, Source, is_gap
from clinical_scorers.citations import confirmed_top_rating, findings_and_claims


@dataclasses.dataclass(frozen=True)
class Result:
    """The answer to one question in one epoch."""

    id: str
    epoch: int
    asked_at: datetime
    question: str
    answer: str
    """The text that the main scorer's judges read. Empty if the question is unanswered."""
    main: Scored
    scores: Mapping[str, Scored]
    lacks_a_score: bool
    """Whether the run was stopped before all its scorers had seen this answer."""
    bounds: tuple[float, float]
    """The worst and the best headline value that its verdicts leave possible."""
    columns: Mapping[str, str]
    """The question's topic, and the extra columns of the user's files."""
    retrieved: Sequence[Source]
    """What the solver retrieved or attached, whether or not the answer cites it."""
    expected_sources: Sequence[str]
    is_critical: bool
    critical_items: Collection[str]
    item_columns: Mapping[str, Mapping[str, str]]
    """By item id, the columns of the user's rubric that describe items."""
    draft_items: Sequence[str]
    usage: Usage
    judging: Usage | None
    """None if no judge replied."""
    was_edited: bool
    """Whether Inspect's `edit_score` changed a score. `scores` are as they were before that."""

    @property
    def value(self) -> float | None:
        """The headline value of an answer, unless a missing verdict could change it."""
        worst, best = self.bounds
        return worst if math.isclose(worst, best) else None

    @property
    def known_value(self) -> float | None:
        """The headline value, which is zero for an empty reply."""
        return 0 if self.is_empty else self.value

    @property
    def is_empty(self) -> bool:
        """Whether the system's reply was empty, as opposed to lost to an outage."""
        return self.main.cause is Cause.EMPTY

    @property
    def is_lost(self) -> bool:
        return self.main.cause in (Cause.CRASH, Cause.OUTAGE, Cause.OUTAGE_UNTIL_LIMIT)

    @property
    def is_ungraded(self) -> bool:
        """Whether a scorer has anything left to ask about an answer."""
        is_open = self.lacks_a_score or not all(s.is_graded for s in self.scores.values())
        return bool(self.answer) and is_open

    @property
    def has_undecided_penalty(self) -> bool:
        """Whether a safety check did not happen, even if it could not have changed the score."""
        return bool(self.answer) and any(i.is_penalty and i.met is None for i in self.items)

    @property
    def is_corrected(self) -> bool:
        return any(item.correction for item in self.items)

    @property
    def is_rated(self) -> bool:
        """Whether a jury rates it, as opposed to a rubric giving it points."""
        return "rating" in self.main.values

    @property
    def words(self) -> int:
        return len(self.answer.split())

    @property
    def items(self) -> Sequence[Verdict]:
        """The main scorer's verdicts on the rubric's items."""
        return self.main.grading.verdicts

    def worth(self, item: Verdict) -> float:
        """What a rubric item adds to the score out of 100 if it is met. A penalty takes away."""
        return 100 * (item.points or 0) / sum(max(each.points or 0, 0) for each in self.items)

    @property
    def fact_check(self) -> Scored | None:
        return self.scores.get("fact_check")

    @property
    def citation_check(self) -> Scored | None:
        return self.scores.get("citation_check")

    @property
    def statement_check(self) -> Scored | None:
        """The citation check, unless it was made by an older rule, which confirms nothing."""
        check = self.citation_check
        return check if check and not check.grading.older_rule else None

    @property
    def statements(self) -> Sequence[Verdict]:
        """The verdicts on those of its statements that need support, or may."""
        return findings_and_claims(self.citation_check.grading) if self.citation_check else ()

    @property
    def confirmed(self) -> "Result":
        """The same result, with the bounds of the confirmed top rating."""
        if not (self.answer and self.is_rated):
            return self
        check, bounds = self.statement_check, (0, self.bounds[1])
        if check and (earned := confirmed_top_rating(self.main.grading, check.grading)) is not None:
            bounds = (earned, earned)
        return dataclasses.replace(self, bounds=bounds)

    @property
    def sources(self) -> Sequence[Citation]:
        """The sources that it cites, and then those that only its reference list has."""
        return (self.citation_check or self.main).grading.answer.listed

    @property
    def unused_sources(self) -> list[Source]:
        """The sources that were retrieved, and that the answer neither cites nor lists."""
        used = WorkList(self.sources if self.retrieved else ())
        return [s for s in self.retrieved if not is_gap(s) and used.find(s) is None]


def as_judged(verdict: Verdict) -> Verdict:
    """The verdict without any correction, which must not count as the judge's own."""
    if not verdict.correction:
        return verdict
    return verdict.model_copy(update={"met": verdict.correction.was, "correction": None})
