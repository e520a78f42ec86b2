"""What a sample's log holds. These records are the stored format, and change only with its number.

The working types can change freely: only the fields named here are written.
"""

from typing import Any, Literal, Self

from inspect_ai.scorer import Score

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.verdicts import Grading
from clinical_evals.records import Record

Format = Literal[1, 2]
"""Format 2 only adds fields, so format 1 is read by giving those their defaults."""
FORMAT: Format = 2


class RubricItem(Record):
    """An entry of a sample's `rubric`."""

    id: str
    text: str
    points: float | None = None


class RubricItems(list[RubricItem]):
    """A sample's `rubric`. Inspect copies it for each key of each update of the live metrics."""

    def __deepcopy__(self, memo: object = None) -> Self:
        return type(self)(self)  # the items are frozen


class _Source(Record):
    title: str | None = None
    text: str | None = None
    pmid: str | None = None
    pmcid: str | None = None
    doi: str | None = None
    nct: str | None = None
    url: str | None = None
    number: int = 0
    markers: tuple[str, ...] = ()
    reference: str | None = None
    in_text: bool = False
    link_title: str | None = None
    status: str | None = None
    note: str | None = None
    retracted: bool = False
    real_title: str | None = None
    real_text: str | None = None
    from_library: bool = False
    was_down: bool = False


class _Answer(Record):
    text: str = ""
    sources: tuple[_Source, ...] = ()
    uncited: tuple[_Source, ...] = ()
    dangling: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    outage: bool = False
    cut_off: bool = False
    problem: str | None = None


class _Vote(Record):
    judge: str
    met: bool | None
    reason: str
    shortened_to: int | None = None


class _Verdict(RubricItem):
    met: bool | None
    votes: tuple[_Vote, ...]
    rule: str | None = None


class _Format(Record):
    format: Format = FORMAT


class _Grading(_Format):
    scorer: str
    judges: tuple[str, ...]
    instructions: str
    grading: str
    evidence: str | None
    library: str | None
    judge_settings: dict[str, dict[str, Any]] | None
    searched: tuple[str, ...]
    answer: _Answer
    verdicts: tuple[_Verdict, ...]


def stored_answer(answer: Answer) -> dict[str, Any]:
    """For the sample's store."""
    stored = _Answer.model_validate(answer, from_attributes=True)
    return stored.model_dump(mode="json", exclude_defaults=True)


def stored_grading(grading: Grading) -> dict[str, Any]:
    """For `Score.metadata`."""
    return _Grading.model_validate(grading, from_attributes=True).model_dump(mode="json")


def grading_in(score: Score) -> Grading | None:
    """None for a user's own scorer. Raises ValidationError for a later release's format."""
    metadata = score.metadata or {}
    if not {"format", "scorer", "instructions"} <= metadata.keys():
        return None
    _Format.model_validate(metadata)
    return Grading.model_validate(metadata)
