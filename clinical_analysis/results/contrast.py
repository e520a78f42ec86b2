"""All that `compare` finds about two runs: the differences, what moved most, and the new faults."""

from collections import Counter
from collections.abc import Mapping, Sequence

from pydantic import computed_field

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
    checks_of,
    count_faults,
    count_missed_items,
    faults_in,
)
from clinical_analysis.results.gate import Gate, gate
from clinical_analysis.results.shared_questions import SharedQuestions
from clinical_analysis.results.standing import mean_usage
from clinical_analysis.results.statistics.differences import Difference, paired
from clinical_analysis.results.statistics.estimate import EstimatedDifference
from clinical_analysis.runs.columns import questions_by
from clinical_analysis.runs.run import Run, average_epochs
from clinical_analysis.runs.usage import Usage
from clinical_evals.notes import Note
from clinical_evals.records import Record

_MOVERS = 5


class Mover(Record):
    """A question or a rubric item, with its value in two runs."""

    question_id: str
    item_id: str | None = None
    text: str
    a: float
    b: float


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
    groups, new = questions_by([a, b], by) if by else {}, _new_faults(a.whole, b)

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
        mended_faults=_mended_faults(a, b),
        new_penalties=new_of(FaultKind.PENALTY),
        new_wrong_claims=new_of(FaultKind.WRONG_CLAIM),
        new_invented_citations=new_of(FaultKind.INVENTED),
        new_contradicted_statements=new_of(FaultKind.CONTRADICTED),
        moved_questions=_moved_questions(a, b),
        moved_items=_moved_items(a, b),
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


def _moved_questions(first: Run, second: Run) -> list[Mover]:
    """The questions whose values differ, by how much."""
    a, b = first.graded_values, second.graded_values
    texts = {result.id: result.question for result in first.results}
    return [Mover(question_id=id, text=texts[id], a=a[id], b=b[id]) for id in _most_moved(a, b)]


def _moved_items(first: Run, second: Run) -> list[Mover]:
    """Weighted rubric items, by how many points of their question's score they moved."""
    items = {}

    def earned(run: Run) -> dict[str, float]:
        points = []
        for result in run.results:
            possible = sum(max(item.points or 0, 0) for item in result.items)
            for item in result.items:
                if item.points and item.met is not None:
                    key = f"{result.id} {item.id}"
                    items[key] = {"question_id": result.id, "item_id": item.id, "text": item.text}
                    points.append((key, 100 * item.points / possible * item.met))
        return average_epochs(points)

    a, b = earned(first), earned(second)
    return [Mover(**items[key], a=a[key], b=b[key]) for key in _most_moved(a, b)]


def _new_faults(first: Run, second: Run) -> list[Check]:
    """The faults that the first run has in any epoch and the second in none, worst first.

    Statements that are only not found are often reworded, so they are new only where they grew.
    """
    ours, theirs = (
        {_identify(fault): fault for result in run.results for fault in faults_in(result)}
        for run in (first, second)
    )
    now, before = (Counter((f.kind, f.question_id) for f in own.values()) for own in (ours, theirs))
    grown = now - before
    new = [
        fault
        for key, fault in ours.items()
        if key not in theirs and (fault.kind.is_serious or (fault.kind, fault.question_id) in grown)
    ]
    kinds, questions = list(FaultKind), list(first.asked)
    return sorted(new, key=lambda f: (kinds.index(f.kind), questions.index(f.question_id)))


def _mended_faults(first: Run, second: Run) -> list[Check]:
    """The second run's faults of a kind that the first's fully graded answers no longer have."""
    unknown = {result.id for result in first.results if result.is_ungraded or not result.answer}
    checked = {(kind, result.id) for result in first.results for kind in checks_of(result)}
    left = {(f.kind, f.question_id, f.item_id) for r in first.results for f in faults_in(r)}
    return [
        fault
        for fault in _new_faults(second, first)
        if fault.question_id not in unknown
        and (fault.kind, fault.question_id) in checked
        and (fault.kind, fault.question_id, fault.item_id) not in left
    ]


def _identify(fault: Check) -> object:
    """A key that is equal for the same fault in two runs."""
    identifiers = frozenset(fault.source.identifier_keys()) if fault.source else None
    words = " ".join(fault.text.casefold().split()).rstrip(".")
    return fault.kind, fault.question_id, identifiers or words


def _most_moved(a: Mapping[str, float], b: Mapping[str, float]) -> list[str]:
    moved = [key for key in a if key in b and round(a[key] - b[key], 9)]
    return sorted(moved, key=lambda key: -abs(a[key] - b[key]))[:_MOVERS]
