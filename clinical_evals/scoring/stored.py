"""The record that a score's metadata holds, and reading it back."""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self

from inspect_ai.log import EvalSample
from inspect_ai.scorer import Score
from pydantic import JsonValue

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.verdicts import Evidence, GradingMode, Verdict
from clinical_evals.records import Record

Format = Literal[1, 2, 3]
"""An earlier format is read by giving the newer fields their defaults."""
FORMAT: Format = 3


class RubricItem(Record):
    """An entry of a sample's `rubric`."""

    id: str
    text: str
    points: float | None = None


class RubricItems(list[RubricItem]):
    """A sample's `rubric`. Inspect copies it for each key of each update of the live metrics."""

    def __deepcopy__(self, memo: object = None) -> Self:
        return type(self)(self)  # the items are frozen


class Grading(Record):
    """All that one scorer found about one answer."""

    format: Format = FORMAT
    scorer: str
    judges: tuple[str, ...]
    instructions: str
    """The prompt hash."""
    grading: GradingMode = "question"
    evidence: Evidence | None = None
    library: str | None = None
    """The hash of the user's own documents."""
    private: bool = False
    """Whether private mode kept its sources from being looked up outside the library."""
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

    def as_metadata(self) -> dict[str, Any]:
        whole_texts = {"answer": {"sources": {"__all__": {"full_text"}}}}
        return self.model_dump(mode="json", exclude=whole_texts)


class Scored(NamedTuple):
    """One of our scores, as read from a log."""

    values: Mapping[str, float]
    """NaN where a value is not known."""
    grading: Grading


def grading_in(score: Score) -> Grading | None:
    """None for a user's own scorer. Raises ValidationError for a later release's format."""
    metadata = score.metadata or {}
    is_ours = {"format", "scorer", "instructions"} <= metadata.keys()
    return Grading.model_validate(metadata) if is_ours else None


def scores_in(sample: EvalSample) -> dict[str, Scored]:
    """Our scores by scorer, the main one first. Of several by one scorer, the newest counts."""
    scores = {}
    for score in (sample.scores or {}).values():
        if grading := grading_in(score):
            values = {k: math.nan if v is None else float(v) for k, v in score.as_dict().items()}
            scores[grading.scorer] = Scored(values, grading)
    return scores
