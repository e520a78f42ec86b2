"""Model-written answers on which the right verdicts are known, for checking a jury."""

import json
import math
from collections import defaultdict
from pathlib import Path

import precision_evidence_task
from clinical_analysis.raters.reference import Item, Items, JudgeCheck, Mark, Marks
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import Usage
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.records import Record

CASES = Path(precision_evidence_task.__file__).parent / "jury_cases" / "cases.jsonl"
LIBRARY = CASES.with_name("library.jsonl")
_OUTCOMES = {"statement check": "confirmed", "confirmed top rating": "confirmed_top_rating"}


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
    kinds: dict[str, dict[str, CaseCount]]
    """For the known cases: by judge, and then by kind of case."""


def outcome_items(run: Run) -> dict[str, Items]:
    """Each answer's two outcomes as items, so that they are checked as a juror's votes are."""
    outcomes: dict[str, dict[str, Item]] = {name: {} for name in _OUTCOMES}
    for result in run.results:
        for name, key in _OUTCOMES.items():
            value = result.scores["citation_check"].values[key]
            verdict = Verdict(id=key, text=key, met=None if math.isnan(value) else bool(value))
            outcomes[name][f"{result.id} {key}"] = Item(run.system, result, verdict)
    return dict(outcomes)


def known_marks(items: Items) -> Marks:
    """The right verdicts, where careful readers could not differ. A comment is the case's kind."""
    rows = map(json.loads, CASES.read_bytes().splitlines())
    cases = {row["question_id"]: row | row["verdicts"] for row in rows}
    return {
        code: Mark(sheet="known", met=cases[r.id].get(verdict.id), comment=cases[r.id]["kind"])
        for code, (_, r, verdict) in items.items()
    }


def count_by_kind(items: Items) -> dict[str, CaseCount]:
    """How many cases of each kind one judge got right."""
    checks: dict[str, dict[str, set[bool | None]]] = defaultdict(dict)
    for code, known in known_marks(items).items():
        _, result, verdict = items[code]
        if known.met is not None:
            is_right = None if verdict.met is None else verdict.met == known.met
            checks[known.comment].setdefault(result.id, set()).add(is_right)
    return {
        kind: CaseCount(
            n=len(of_kind),
            right=sum(found == {True} for found in of_kind.values()),
            undecided=sum(None in found and False not in found for found in of_kind.values()),
        )
        for kind, of_kind in checks.items()
    }
