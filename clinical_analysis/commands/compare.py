"""The paired difference between two runs, and the release gate."""

import math
from collections.abc import Iterator

from clinical_analysis.render.notes import notes_between, notes_on
from clinical_analysis.results.comparison import changes
from clinical_analysis.results.comparison.changes import Fault, Mover, new_faults
from clinical_analysis.results.comparison.differences import (
    bounds,
    difference,
    with_equal_length,
    with_unanswered_as_zero,
)
from clinical_analysis.results.comparison.gate import Gate, gate
from clinical_analysis.results.comparison.verdict import statement_check_mismatch, verdict
from clinical_analysis.results.faults import Count, faults, missed_items
from clinical_analysis.results.standing import mean_usage
from clinical_analysis.results.statistics.differences import Difference, paired
from clinical_analysis.results.statistics.estimate import EstimatedDifference
from clinical_analysis.runs.columns import check_column, questions_by
from clinical_analysis.runs.names import with_distinct_names
from clinical_analysis.runs.prices import read_prices
from clinical_analysis.runs.results import Run, differing_settings
from clinical_analysis.runs.runs import Location, read_run
from clinical_analysis.runs.usage import Usage
from clinical_evals.errors import InputError


class NotComparable(InputError):
    exit_code = 1


class BoundedDifference(Difference):
    """A minus B over the questions graded in both, and by other ways of counting the rest."""

    unanswered_as_zero: Difference
    worst_case: float
    """With all that is ungraded or missing counted against A."""
    best_case: float


class Contrast(BoundedDifference):
    confirmed_top_rating: BoundedDifference | None
    """Where both runs have it, from the same citation check."""
    left_out: int
    """Questions in either run that are not graded in both."""
    planned: tuple[int, int]
    answered: tuple[int, int]
    at_equal_length: EstimatedDifference | None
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
    missed_items: tuple[dict[str, Count], dict[str, Count]]
    """For A and B, if `by` describes rubric items."""
    usage: tuple[Usage, Usage]
    new_penalties: list[Fault]
    new_wrong_claims: list[Fault]
    new_invented_citations: list[Fault]
    new_contradicted_statements: list[Fault]
    moved_questions: list[Mover]
    moved_items: list[Mover]


def compare(
    a: Location,
    b: Location,
    *,
    force: bool = False,
    margin: float | None = None,
    by: str | None = None,
    model_cost_config: Location | None = None,
) -> Comparison:
    """A minus B. Runs with different settings are refused, unless `force` is set.

    With `margin`, they are not refused but fail the result's `gate`, which passes only if A is
    shown to be less than that many points behind B. `by` names a column to break the gap down by.
    """
    if margin is not None and not (math.isfinite(margin) and margin >= 0):
        raise InputError(f"--margin {margin:g}: give the points that A may be behind, such as 2.")
    prices = read_prices(model_cost_config)
    first, second = with_distinct_names([read_run(a, prices), read_run(b, prices)])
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
        missed_items=(missed_items(shared[0], by), missed_items(shared[1], by)) if by else ({}, {}),
        usage=(mean_usage(shared[0]), mean_usage(shared[1])),
        new_penalties=new_faults(*shared, changes.penalties),
        new_wrong_claims=new_faults(*shared, changes.wrong_claims),
        new_invented_citations=new_faults(*shared, changes.invented_citations),
        new_contradicted_statements=new_faults(*shared, changes.contradicted_statements),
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
    overall = _bounded(first, second)
    has_confirmed = not statement_check_mismatch(first, second)
    return Contrast(
        **dict(overall),
        confirmed_top_rating=_bounded(first.confirmed, second.confirmed) if has_confirmed else None,
        left_out=len(first.asked.keys() | second.asked.keys()) - overall.n,
        planned=(first.planned, second.planned),
        answered=(len(first.answered), len(second.answered)),
        at_equal_length=with_equal_length(first, second),
        items={
            item: paired(first.by_question(item), second.by_question(item), proportion=True)
            for item in first.measure.items
        },
    )


def _bounded(first: Run, second: Run) -> BoundedDifference:
    worst, best = bounds(first, second)
    return BoundedDifference(
        **dict(difference(first, second)),
        unanswered_as_zero=with_unanswered_as_zero(first, second),
        worst_case=worst,
        best_case=best,
    )


def _notes(first: Run, second: Run) -> Iterator[str]:
    if first.asked.keys() != second.asked.keys():
        yield "The runs were asked different questions, and only those in common are compared."
    if part := next((run for run in (first, second) if run.part_asked), None):
        yield (
            f"{part.system} was asked only {part.part_asked} questions. If they were chosen for "
            "having failed, that part of the set flatters a rerun: some improve by chance, and "
            "what got worse elsewhere is not seen. Confirm a gain on the whole set."
        )
    yield from _on_new_faults(first, second)
    yield from notes_between([first, second])
    yield from notes_on(first)
    yield from notes_on(second)


def _on_new_faults(first: Run, second: Run) -> Iterator[str]:
    """Warn where undecided checks make the lists of new faults unreliable."""
    found = faults(first), faults(second)
    for kind in dict.fromkeys([*found[0], *found[1]]):
        for run, counts in zip((first, second), found, strict=True):
            if kind not in counts:
                yield f"The {kind} of {run.system} were not checked, so new faults are not known."
            elif (count := counts[kind]).undecided or count.unchecked_answers:
                yield (
                    f"Not all the {kind} of {run.system} are decided ({count.decided} are), so the "
                    "list of new faults may be wrong."
                )
