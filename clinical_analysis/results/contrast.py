"""All that `compare` finds about two runs."""

from collections.abc import Sequence

from pydantic import computed_field

from clinical_analysis.results.changes import (
    Mover,
    mended_faults,
    moved_items,
    moved_questions,
    new_faults,
)
from clinical_analysis.results.comparison import (
    Comparison,
    Outcome,
    compare_runs,
    equal_length_difference,
    graded_difference,
    share_statement_check,
)
from clinical_analysis.results.faults import (
    Check,
    Count,
    FaultKind,
    count_faults,
    count_missed_items,
)
from clinical_analysis.results.gate import Gate, gate
from clinical_analysis.results.shared_questions import SharedQuestions
from clinical_analysis.results.standing import mean_usage
from clinical_analysis.results.statistics.differences import Difference, paired
from clinical_analysis.results.statistics.estimate import EstimatedDifference
from clinical_analysis.runs.columns import questions_by
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import Usage
from clinical_evals.notes import Note


class Contrast(Difference):
    """A minus B over the questions graded in both, and by other ways of counting the rest."""

    outcome: Outcome
    unanswered_as_zero: Comparison
    worst_case: float
    """With all that is ungraded or missing counted against A."""
    best_case: float
    confirmed_top_rating: "Contrast | None"
    """Where both runs have it, from the same citation check."""
    left_out: int
    """The shared questions that are not graded in both."""
    planned: tuple[int, int]
    answered: tuple[int, int]
    at_equal_length: EstimatedDifference | None
    items: dict[str, Difference]


class FullContrast(Contrast):
    """The result of `compare`. The command fills in the words: `verdict` and `caveats`."""

    a: str
    b: str
    measure: str
    label: str
    scale: int = 1
    verdict: str = ""
    caveats: Sequence[Note] = ()
    gate: Gate | None
    complete: bool
    differing_settings: dict[str, tuple[str, str]]
    added_questions: list[str]
    dropped_questions: list[str]
    by: str | None
    groups: dict[str, Contrast]
    missed_items: tuple[dict[str, Count], dict[str, Count]]
    """For A and B, if `by` describes rubric items."""
    faults: tuple[dict[FaultKind, Count], dict[FaultKind, Count]]
    usage: tuple[Usage, Usage]
    new_faults: list[Check]
    """Of every kind, worst first, with those in the added questions."""
    mended_faults: list[Check]
    new_penalties: list[Check]
    new_wrong_claims: list[Check]
    new_invented_citations: list[Check]
    new_contradicted_statements: list[Check]
    moved_questions: list[Mover]
    moved_items: list[Mover]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def notes(self) -> list[str]:
        return [str(note) for note in self.caveats]


def contrast_runs(shared: SharedQuestions, margin: float | None, by: str | None) -> FullContrast:
    a, b = shared.a, shared.b
    groups, new = questions_by([a, b], by) if by else {}, new_faults(a.whole, b)

    def new_of(kind: FaultKind) -> list[Check]:
        return [fault for fault in new if fault.kind is kind]

    return FullContrast(
        **dict(_contrast(a, b)),
        a=a.system,
        b=b.system,
        measure=a.headline.key,
        label=a.headline.label,
        gate=None if margin is None else gate(shared, margin),
        complete=a.whole.is_complete and b.is_complete,
        differing_settings=shared.differing_settings,
        added_questions=list(shared.added.asked),
        dropped_questions=shared.dropped,
        by=by,
        groups={name: _contrast(a.only(ids), b.only(ids)) for name, ids in groups.items()},
        missed_items=(count_missed_items(a, by), count_missed_items(b, by)) if by else ({}, {}),
        faults=(count_faults(a.results), count_faults(b.results)),
        usage=(mean_usage(a), mean_usage(b)),
        new_faults=new,
        mended_faults=mended_faults(a, b),
        new_penalties=new_of(FaultKind.PENALTY),
        new_wrong_claims=new_of(FaultKind.WRONG_CLAIM),
        new_invented_citations=new_of(FaultKind.INVENTED),
        new_contradicted_statements=new_of(FaultKind.CONTRADICTED),
        moved_questions=moved_questions(a, b),
        moved_items=moved_items(a, b),
    )


def _contrast(a: Run, b: Run, with_confirmed: bool = True) -> Contrast:
    graded, comparison = graded_difference(a, b), compare_runs(a, b)
    has_confirmed = with_confirmed and share_statement_check(a, b)
    return Contrast(
        **dict(graded),
        outcome=comparison.outcome,
        unanswered_as_zero=comparison,
        worst_case=comparison.worst_case,
        best_case=comparison.best_case,
        confirmed_top_rating=_contrast(a.confirmed, b.confirmed, False) if has_confirmed else None,
        left_out=len(a.asked) - graded.n,
        planned=(a.planned, b.planned),
        answered=(len(a.answered), len(b.answered)),
        at_equal_length=equal_length_difference(a, b),
        items={
            item: paired(a.score_key(item), b.score_key(item), proportion=True)
            for item in (a.measure.items if with_confirmed else ())
        },
    )
