"""What changed from one run to another: the scores that moved most, and the new faults."""

from collections import Counter
from collections.abc import Mapping

from clinical_analysis.results.faults import Check, FaultKind, checks_of, faults_in
from clinical_analysis.runs.run import Run, average_epochs
from clinical_evals.records import Record

_MOVERS = 5


class Mover(Record):
    """A question or a rubric item, with its value in two runs."""

    question_id: str
    item_id: str | None = None
    text: str
    a: float
    b: float


def moved_questions(first: Run, second: Run) -> list[Mover]:
    """The questions whose values differ, by how much."""
    a, b = first.graded_values, second.graded_values
    texts = {result.id: result.question for result in first.results}
    return [Mover(question_id=id, text=texts[id], a=a[id], b=b[id]) for id in _most_moved(a, b)]


def moved_items(first: Run, second: Run) -> list[Mover]:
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


def new_faults(first: Run, second: Run) -> list[Check]:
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
    return sorted(new, key=lambda fault: list(FaultKind).index(fault.kind))


def mended_faults(first: Run, second: Run) -> list[Check]:
    """The second run's faults of a kind that the first's fully graded answers no longer have."""
    unknown = {result.id for result in first.results if result.is_ungraded or not result.answer}
    checked = {(kind, result.id) for result in first.results for kind in checks_of(result)}
    left = {(f.kind, f.question_id, f.item_id) for r in first.results for f in faults_in(r)}
    return [
        fault
        for fault in new_faults(second, first)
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
