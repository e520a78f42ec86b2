"""Is A better than B, and may A be released in B's place?"""

import math
from collections.abc import Iterator

from clinical_analysis.logs.columns import check_column, questions_by
from clinical_analysis.logs.names import told_apart
from clinical_analysis.logs.results import Run
from clinical_analysis.logs.runs import Location, read_run
from clinical_analysis.reporting import changes
from clinical_analysis.reporting.changes import Fault, Mover, new_faults
from clinical_analysis.reporting.decision import Gate, differing_settings, gate, verdict
from clinical_analysis.reporting.gaps import difference, with_equal_length, with_unanswered_as_zero
from clinical_analysis.reporting.notes import notes_on
from clinical_analysis.statistics.differences import Difference, paired
from clinical_analysis.statistics.length import AtEqualLength
from clinical_evals.errors import InputError


class NotComparable(InputError):
    exit_code = 1


class Contrast(Difference):
    """A minus B over the questions graded in both, with the figures that belong beside it."""

    left_out: int
    """Questions in either run that are not graded in both."""
    planned: tuple[int, int]
    answered: tuple[int, int]
    unanswered_as_zero: Difference
    at_equal_length: AtEqualLength | None
    items: dict[str, Difference]


class Comparison(Contrast):
    a: str
    b: str
    measure: str
    scale: int
    """What turns a difference into points out of 100."""
    verdict: str
    gate: Gate | None
    complete: bool
    differing_settings: dict[str, tuple[str, str]]
    notes: list[str]
    by: str | None
    groups: dict[str, Contrast]
    new_penalties: list[Fault]
    new_wrong_claims: list[Fault]
    new_invented_citations: list[Fault]
    moved_questions: list[Mover]
    moved_items: list[Mover]


def compare(
    a: Location,
    b: Location,
    *,
    force: bool = False,
    margin: float | None = None,
    by: str | None = None,
) -> Comparison:
    """A minus B. Runs with different settings are refused, unless `force` is set.

    With `margin`, they are not refused but fail the result's `gate`, which passes only if A is
    shown to be less than that many points behind B. `by` names a column to break the gap down by.
    """
    if margin is not None and not (math.isfinite(margin) and margin >= 0):
        raise InputError(f"--margin {margin:g}: give the points that A may be behind, such as 2.")
    first, second = told_apart([read_run(a), read_run(b)])
    _refuse_the_incomparable(first, second, force, is_gated=margin is not None)
    if by:
        check_column([first, second], by)
    groups = questions_by([first, second], by) if by else {}
    shared = first.only(second.asked), second.only(first.asked)
    return Comparison(
        **dict(_contrast(first, second)),
        a=first.system,
        b=second.system,
        measure=first.headline.key,
        scale=first.headline.scale,
        verdict=verdict(first, second),
        gate=None if margin is None else gate(first, second, margin),
        complete=first.is_complete and second.is_complete,
        differing_settings=differing_settings(first, second),
        notes=list(dict.fromkeys(_notes(first, second))),
        by=by,
        groups={name: _contrast(first.only(ids), second.only(ids)) for name, ids in groups.items()},
        new_penalties=new_faults(*shared, changes.penalties),
        new_wrong_claims=new_faults(*shared, changes.wrong_claims),
        new_invented_citations=new_faults(*shared, changes.invented_citations),
        moved_questions=changes.moved_questions(first, second),
        moved_items=[] if first.measure.items else changes.moved_items(first, second),
    )


def _refuse_the_incomparable(first: Run, second: Run, force: bool, is_gated: bool) -> None:
    differing = differing_settings(first, second)
    if "benchmark" in differing:
        raise NotComparable(
            "These runs are of different benchmarks: {} and {}.".format(*differing["benchmark"])
        )
    if is_gated:
        return
    if differing and not force:
        listed = "; ".join(f"{name} ({x} against {y})" for name, (x, y) in differing.items())
        raise NotComparable(
            f"These runs differ in {listed}. Grade both the same way (`clinical-evals regrade "
            "--judge` changes the judges), or insist with --force."
        )
    if not difference(first, second).n:
        logs = f"{first.header.location} and {second.header.location}"
        raise NotComparable(f"No question is graded in both {logs}, so they are not compared.")


def _contrast(first: Run, second: Run) -> Contrast:
    overall = difference(first, second)

    def answered(run: Run) -> int:
        return sum(bool(result.answer) for result in run.results)

    return Contrast(
        **dict(overall),
        left_out=len(first.asked.keys() | second.asked.keys()) - overall.n,
        planned=(first.planned, second.planned),
        answered=(answered(first), answered(second)),
        unanswered_as_zero=with_unanswered_as_zero(first, second),
        at_equal_length=with_equal_length(first, second),
        items={
            item: paired(first.by_question(item), second.by_question(item), proportion=True)
            for item in first.measure.items
        },
    )


def _notes(first: Run, second: Run) -> Iterator[str]:
    if first.asked.keys() != second.asked.keys():
        yield "The runs were asked different questions, and only those in common are compared."
    for key, faults in (("wrong_claims", "wrong claims"), ("cited", "invented citations")):
        ours, theirs = (any(r.having(key) for r in run.results) for run in (first, second))
        if ours != theirs:
            unchecked = second if ours else first
            yield f"{unchecked.system} was not checked for {faults}, so which are new is not known."
    yield from notes_on(first)
    yield from notes_on(second)
