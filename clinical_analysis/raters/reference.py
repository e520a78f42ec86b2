"""A judge against a reference: the study's experts, the known cases, or the user's clinicians.

A judge is its verdicts and a reference is its marks, both by each item's code.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from clinical_analysis.results.statistics.agreement import RaterPair, rater_pair
from clinical_analysis.runs.result import Result, as_judged
from clinical_evals.judging.verdicts import Correction, Verdict
from clinical_evals.records import Record

MAJORITY = "majority"
YES_NO = {True: "yes", False: "no", None: "undecided"}


class Item(NamedTuple):
    """One rubric item of one system's answer."""

    system: str
    result: Result
    verdict: Verdict


class Mark(Record):
    """What a reference says of one item. `met` is None if it was left empty."""

    sheet: str
    """The name of the review sheet, or of another reference."""
    met: bool | None
    comment: str = ""


Items = Mapping[str, Item]
Marks = Mapping[str, Mark]


class Disagreement(Record):
    """An item that some reference marked otherwise than the judge, or that it left undecided."""

    system: str
    question_id: str
    epoch: int
    question: str
    item_id: str
    criterion: str
    points: float | None
    code: str
    """The item's code on the review sheets."""
    judge: str
    judge_met: bool | None
    """The judge's own verdict, whatever has been corrected since."""
    judge_reason: str
    clinicians: list[Mark]
    """All who marked the item, including any who side with the judge."""
    correction: Correction | None
    """Set if the log has overruled the judge already."""


class JudgeCheck(Record):
    """How judges agree with the references, and where they do not."""

    pairs: list[RaterPair]
    disagreements: list[Disagreement]

    @property
    def is_complete(self) -> bool:
        return not any(pair.undecided for pair in self.pairs)


def by_judge(judges: Sequence[str], items: Items) -> dict[str, Items]:
    """The items as each judge alone decided them and last, for a panel, as its majority did."""
    if not judges[1:]:
        return {judges[0]: items}
    alone = {j: {code: _voted_by(j, item) for code, item in items.items()} for j in judges}
    return {**alone, MAJORITY: items}


def rater_pairs(judges: Mapping[str, Items], references: Mapping[str, Marks]) -> list[RaterPair]:
    """Compare each judge with each reference, and the references with each other."""
    # No judge voted on an item that a rule settled, and raters would agree on it too easily.
    voted = {
        name: {(i.result.id, code): i.verdict for code, i in items.items() if not i.verdict.rule}
        for name, items in judges.items()
    }
    every = {key: verdict for verdicts in voted.values() for key, verdict in verdicts.items()}
    judged = [(name, {k: as_judged(v).met for k, v in own.items()}) for name, own in voted.items()]
    marked = [
        (name, {key: met for key in every if (met := mark_of(marks, key[1])) is not None})
        for name, marks in references.items()
    ]
    penalties = frozenset(key for key, verdict in every.items() if verdict.is_penalty)
    pairs = [rater_pair(a, b, penalties) for a, b in itertools.product(judged, marked)]
    return pairs + [rater_pair(a, b, penalties) for a, b in itertools.combinations(marked, 2)]


def find_disagreements(
    judge: str, items: Items, references: Mapping[str, Marks]
) -> Iterator[Disagreement]:
    for code, (system, result, verdict) in items.items():
        judged = as_judged(verdict)
        given = [marks[code] for marks in references.values() if mark_of(marks, code) is not None]
        if any(mark.met != judged.met for mark in given):
            yield Disagreement(
                system=system,
                question_id=result.id,
                epoch=result.epoch,
                question=result.question,
                item_id=verdict.id,
                criterion=verdict.text,
                points=verdict.points,
                code=code,
                judge=judge,
                judge_met=judged.met,
                judge_reason=judged.main_reason() or str(result.main.grading.answer.problem or ""),
                clinicians=given,
                correction=verdict.correction,
            )


def mark_of(marks: Marks, code: str) -> bool | None:
    """The yes or no that an item was given, if any."""
    return marks[code].met if code in marks else None


def _voted_by(judge: str, item: Item) -> Item:
    if item.verdict.rule:
        return item
    votes = tuple(vote for vote in item.verdict.votes if vote.seat == judge)
    own = {"met": votes[0].met if votes else None, "votes": votes, "correction": None}
    return item._replace(verdict=item.verdict.model_copy(update=own))
