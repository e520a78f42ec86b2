"""All that `compare` finds about two runs: the differences, what moved most, and the new faults."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pydantic import computed_field

from clinical_analysis.results import comparison, faults
from clinical_analysis.results.comparison import Comparison, Outcome
from clinical_analysis.results.faults import Check, Count, Counts, FaultKind
from clinical_analysis.results.gate import Gate, gate
from clinical_analysis.results.shared_questions import SharedQuestions
from clinical_analysis.results.statistics.differences import Difference, paired
from clinical_analysis.results.statistics.estimate import EstimatedDifference
from clinical_analysis.runs import usage
from clinical_analysis.runs.benchmarks import CONFIRMED
from clinical_analysis.runs.columns import questions_by
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run, average_epochs
from clinical_analysis.runs.usage import Usage
from clinical_evals.problems import Note
from clinical_evals.records import Record

_MOVERS = 5


class Mover(Record):
    """A question or a rubric item, with its value in two runs."""

    question_id: str
    item_id: str | None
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
    missed_items: list[dict[str, Count]]
    """For A and B, if `by` describes rubric items."""
    faults: list[Counts]
    usage: list[Usage]
    new_faults: list[Check]
    """Of every kind, worst first, with those in the added questions."""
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
    a, b = runs = shared.a, shared.b
    groups = questions_by(runs, by) if by else {}
    new = faults.new_in([*a.results, *shared.added.results], b.results)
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
        missed_items=[faults.count_missed_items(run, by) if by else {} for run in runs],
        faults=[faults.count_faults(run.results) for run in runs],
        usage=[usage.mean([result.usage for result in run.answered]) for run in runs],
        new_faults=new,
        new_penalties=[fault for fault in new if fault.is_penalty],
        new_wrong_claims=[fault for fault in new if fault.kind is FaultKind.WRONG_CLAIM],
        new_invented_citations=[fault for fault in new if fault.kind is FaultKind.INVENTED],
        new_contradicted_statements=[f for f in new if f.kind is FaultKind.CONTRADICTED],
        moved_questions=_most_moved(runs, _question_value),
        moved_items=_most_moved(runs, _item_values),
    )


def _contrast(a: Run, b: Run) -> Contrast:
    pair = comparison.compare_runs(a, b)
    has_confirmed = a.headline is not CONFIRMED and comparison.share_statement_check(a, b)
    return Contrast(
        **dict(comparison.graded_difference(a, b)),
        outcome=pair.outcome,
        unanswered_as_zero=pair,
        worst_case=pair.worst_case,
        best_case=pair.best_case,
        confirmed_top_rating=_contrast(a.confirmed, b.confirmed) if has_confirmed else None,
        planned=(a.planned, b.planned),
        answered=(len(a.answered), len(b.answered)),
        at_equal_length=comparison.equal_length_difference(a, b),
        items={id: paired(a.score_key(id), b.score_key(id), True) for id in a.measure.items},
    )


class _Subject(NamedTuple):
    question_id: str
    item_id: str | None
    text: str


_Values = Iterator[tuple[_Subject, float | None]]


def _question_value(result: Result) -> _Values:
    yield _Subject(result.id, None, result.question), result.value


def _item_values(result: Result) -> _Values:
    """Yield each weighted item with the points of its question's score that it earned."""
    for item in result.items:
        if item.points and item.met is not None:
            yield _Subject(result.id, item.id, item.text), result.worth(item) * item.met


def _most_moved(runs: Sequence[Run], values_of: Callable[[Result], _Values]) -> list[Mover]:
    a, b = (average_epochs(v for result in run.results for v in values_of(result)) for run in runs)
    moved = [subject for subject in a if subject in b and round(a[subject] - b[subject], 9)]
    moved.sort(key=lambda subject: -abs(a[subject] - b[subject]))
    return [Mover(**subject._asdict(), a=a[subject], b=b[subject]) for subject in moved[:_MOVERS]]
