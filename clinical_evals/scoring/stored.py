"""The record that a score's metadata holds, and reading it back."""

import math
from collections.abc import Mapping
from typing import Any, Final, Literal, NamedTuple, Self

from inspect_ai.log import EvalSample
from inspect_ai.scorer import Score
from pydantic import Field, JsonValue

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.verdicts import Criterion, Evidence, GradingMode, Verdict
from clinical_evals.problems import Cause, Problem
from clinical_evals.records import Record

FORMAT: Final = 4
"""Of all that a log stores. `migrate` brings a log of an earlier format up to this one."""

Metadata = Mapping[str, Any]
"""A sample's metadata."""


def rubric_in(metadata: Metadata) -> list[Criterion]:
    """A sample's `rubric`, whose items are records in a run and dicts in a log."""
    return [Criterion.model_validate(item, from_attributes=True) for item in metadata["rubric"]]


class GradingSettings(Record):
    """All that decides a scorer's verdicts, besides the data and the answer.

    Verdicts may stand in one log, or in one ranking, only where these agree.
    """

    prompt_hash: str
    grading: GradingMode = "question"
    """The task's option of that name: a call for each item, or for each question."""
    evidence: Evidence | None = None
    library: str | None = None
    """The hash of the user's own documents."""
    private: bool = False
    """Whether private mode kept its sources from being looked up outside the library."""
    judges: tuple[str, ...] = ()
    judge_settings: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    """By judge, the settings that change its replies."""

    def differences(self, other: Self) -> list[str]:
        """The names of the settings that differ."""
        return [n for n in GradingSettings.model_fields if getattr(self, n) != getattr(other, n)]


class Grading(GradingSettings):
    """All that one scorer found about one answer."""

    format: Literal[4] = FORMAT
    scorer: str
    older_rule: bool = False
    """Whether it is of an earlier release, which named no matching source and skipped sentences."""
    searched: tuple[str, ...] = ()
    """The judges that had web search."""
    answer: Answer
    """The answer and sources as the judges saw them, or why they were not asked."""
    verdicts: tuple[Verdict, ...] = ()

    @property
    def problem(self) -> Problem | None:
        """Why the judges were not asked, or why they left something undecided."""
        undecided = (verdict for verdict in self.verdicts if verdict.met is None)
        failed = [vote for verdict in undecided for vote in verdict.votes if vote.met is None]
        if self.answer.problem or not failed:
            return self.answer.problem
        is_lasting = all(vote.cause is Cause.UNJUDGEABLE for vote in failed)
        kind = Cause.UNJUDGEABLE if is_lasting else Cause.UNDECIDED
        return Problem(kind=kind, detail=f"{failed[0].judge}: {failed[0].reason}")

    def as_metadata(self) -> dict[str, Any]:
        whole_texts = {"answer": {"sources": {"__all__": {"full_text"}}}}
        return self.model_dump(mode="json", exclude=whole_texts)


class Scored(NamedTuple):
    """One of our scores, as read from a log."""

    values: Mapping[str, float]
    """NaN where a value is not known."""
    grading: Grading

    @property
    def is_graded(self) -> bool:
        """Whether nothing that matters is left to ask."""
        return self.values["graded"] == 1

    @property
    def cause(self) -> Cause | None:
        """Why the answer is not graded, or None if it is."""
        if self.is_graded:
            return None
        return problem.kind if (problem := self.grading.problem) else Cause.UNDECIDED


def grading_in(score: Score) -> Grading | None:
    """The record in one of our scores. Any other scorer's score gives None."""
    metadata = score.metadata or {}
    is_ours = {"format", "scorer", "prompt_hash"} <= metadata.keys()
    return Grading.model_validate(metadata) if is_ours else None


def values_in(score: Score) -> dict[str, float]:
    """A score's keys, with NaN for what is not known. A log has null there."""
    return {k: math.nan if v is None else float(v) for k, v in score.as_dict().items()}


def scores_in(sample: EvalSample) -> dict[str, Scored]:
    """Our scores by scorer, the main one first. Of several by one scorer, the newest counts."""
    scores = {}
    for score in (sample.scores or {}).values():
        if grading := grading_in(score):
            scores[grading.scorer] = Scored(values_in(score), grading)
    return scores
