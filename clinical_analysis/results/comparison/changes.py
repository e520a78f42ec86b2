"""What changed from one run to another: the scores that moved most, and the new faults."""

from collections.abc import Callable, Iterator, Mapping

from clinical_analysis.results.faults import INVENTED
from clinical_analysis.runs.results import Result, Run, averaged
from clinical_evals.records import Record
from clinical_scorers.citations import support_of

_MOVERS = 5


class Mover(Record):
    question_id: str
    item_id: str | None = None
    text: str
    a: float
    b: float


class Fault(Record):
    question_id: str
    item_id: str | None = None
    text: str
    reason: str


_Finder = Callable[[Result], Iterator[tuple[object, Fault]]]
"""Yields an answer's faults of one kind, each with a key that identifies it across runs."""


def moved_questions(first: Run, second: Run) -> list[Mover]:
    a, b = first.by_question(first.headline.key), second.by_question(first.headline.key)
    texts = {result.id: result.question for result in first.results}
    return [Mover(question_id=id, text=texts[id], a=a[id], b=b[id]) for id in _most_moved(a, b)]


def moved_items(first: Run, second: Run) -> list[Mover]:
    """Rubric items by how many points of their question's score they moved."""
    items = {}

    def earned(run: Run) -> dict[str, float]:
        points = []
        for result in run.results:
            verdicts = result.main.grading.verdicts
            possible = sum(max(verdict.points or 0, 0) for verdict in verdicts)
            for verdict in verdicts:
                key = f"{result.id} {verdict.id}"
                items[key] = {"question_id": result.id, "item_id": verdict.id, "text": verdict.text}
                share = 100 * (verdict.points or 0) / possible
                points.append((key, None if verdict.met is None else share * verdict.met))
        return averaged(points)

    a, b = earned(first), earned(second)
    return [Mover(**items[key], a=a[key], b=b[key]) for key in _most_moved(a, b)]


def _most_moved(a: Mapping[str, float], b: Mapping[str, float]) -> list[str]:
    moved = [key for key in a if key in b and round(a[key] - b[key], 9)]
    return sorted(moved, key=lambda key: -abs(a[key] - b[key]))[:_MOVERS]


def new_faults(first: Run, second: Run, find: _Finder) -> list[Fault]:
    """The faults that the first run has in any epoch of a question, and the second in none."""

    def found(run: Run) -> dict[tuple[str, object], Fault]:
        return {(result.id, key): fault for result in run.results for key, fault in find(result)}

    earlier = found(second)
    return [fault for key, fault in found(first).items() if key not in earlier]


def penalties(result: Result) -> Iterator[tuple[object, Fault]]:
    for item in result.main.grading.verdicts:
        if item.is_penalty and item.met:
            reason = item.main_reason()
            fault = Fault(question_id=result.id, item_id=item.id, text=item.text, reason=reason)
            yield item.text, fault


def wrong_claims(result: Result) -> Iterator[tuple[object, Fault]]:
    for claim in result.wrong_claims:
        fault = Fault(question_id=result.id, text=claim.text, reason=claim.main_reason())
        yield _normalised(claim.text), fault


def invented_citations(result: Result) -> Iterator[tuple[object, Fault]]:
    for source in result.sources:
        if source.status in INVENTED:
            reason = ": ".join(filter(None, [source.status, source.note]))
            fault = Fault(question_id=result.id, text=source.as_cited(), reason=reason)
            yield frozenset(source.identifiers().items()) or _normalised(fault.text), fault


def contradicted_statements(result: Result) -> Iterator[tuple[object, Fault]]:
    check = result.having("confirmed")
    for statement in check.grading.verdicts if check else ():
        if support_of(statement) == "contradicted":
            reason = statement.main_reason()
            fault = Fault(question_id=result.id, text=statement.text, reason=reason)
            yield _normalised(statement.text), fault


def _normalised(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")
