"""Model-written answers on which the right verdicts are known, for checking a jury."""

import math
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

import precision_evidence_task
from clinical_analysis.raters.codes import Item
from clinical_analysis.raters.reference import Items, JudgeCheck, Mark, Marks
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import Usage
from clinical_evals.files.tables import read_table
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.records import Record

CASES = Path(precision_evidence_task.__file__).parent / "jury_cases" / "cases.jsonl"
LIBRARY = CASES.with_name("library.jsonl")


class Case(Record):
    """What is right for one answer. It leaves out whatever careful readers could differ on."""

    question_id: str
    kind: str
    verdicts: dict[str, bool]
    """By the id of each of the jury's items."""
    confirmed: bool | None = None
    confirmed_top_rating: bool | None = None

    def known(self, item: str) -> bool | None:
        """The right verdict on one of the jury's items, or on one of the two outcomes."""
        outcomes = {"confirmed": self.confirmed, "confirmed_top_rating": self.confirmed_top_rating}
        return (outcomes | self.verdicts).get(item)


class CaseCount(Record):
    """A case is right if all its known verdicts are, and wrong if one is not."""

    n: int
    right: int
    undecided: int


class CheckedJudges(JudgeCheck):
    """The result of `check-judge`. In a disagreement, a judge differs from every reference."""

    grading: str
    log: str
    usage: dict[str, Usage]
    """By model."""
    kinds: dict[str, dict[str, CaseCount]] = Field(default_factory=dict)
    """For the known cases: by judge, and then by kind of case."""


def read_cases() -> dict[str, Case]:
    cases = (row.parse(Case) for row in read_table(CASES, ["question_id", "kind", "verdicts"]))
    return {case.question_id: case for case in cases}


def outcome_items(run: Run) -> dict[str, Items]:
    """Each answer's two outcomes as items, so that they are checked as a juror's votes are."""
    confirmed: dict[str, Item] = {}
    top_rated: dict[str, Item] = {}
    for result in run.results:
        check = result.scores["citation_check"].values
        for key, items in (("confirmed", confirmed), ("confirmed_top_rating", top_rated)):
            met = None if math.isnan(check[key]) else bool(check[key])
            items[f"{result.id} {key}"] = Item(
                run.system, result, Verdict(id=key, text=key, met=met)
            )
    return {"statement check": confirmed, "confirmed top rating": top_rated}


def known_marks(judges: Sequence[Items], cases: dict[str, Case]) -> Marks:
    """The right verdicts on these judges' items. A mark's comment is the kind of its case."""
    return {
        code: Mark(cases[result.id].known(verdict.id), cases[result.id].kind)
        for items in judges
        for code, (_, result, verdict) in items.items()
    }


def count_by_kind(items: Items, cases: dict[str, Case]) -> dict[str, CaseCount]:
    """How many cases of each kind one judge got right."""
    checks: dict[str, dict[str, set[bool | None]]] = {}
    for _, result, verdict in items.values():
        case = cases[result.id]
        if (known := case.known(verdict.id)) is not None:
            is_right = None if verdict.met is None else verdict.met == known
            checks.setdefault(case.kind, {}).setdefault(result.id, set()).add(is_right)
    return {
        kind: CaseCount(
            n=len(of_kind),
            right=sum(found == {True} for found in of_kind.values()),
            undecided=sum(None in found and False not in found for found in of_kind.values()),
        )
        for kind, of_kind in checks.items()
    }
