"""Is A better than B? The paired difference over the questions graded in both."""

from collections.abc import Mapping

from clinical_analysis.logs.runs import Location, Run, averaged, read_run
from clinical_analysis.reporting.gaps import difference
from clinical_analysis.statistics.differences import Difference, paired
from clinical_evals.errors import InputError
from clinical_evals.records import Record

_MOVERS = 5


class NotComparable(InputError):
    exit_code = 1


class Mover(Record):
    question_id: str
    item_id: str | None = None
    text: str
    a: float
    b: float


class Comparison(Difference):
    a: str
    b: str
    measure: str
    scale: int
    """What turns a difference into points out of 100."""
    left_out: int
    """Questions in either run that are not graded in both."""
    complete: bool
    differing_settings: dict[str, tuple[str, str]]
    items: dict[str, Difference]
    moved_questions: list[Mover]
    moved_items: list[Mover]


def compare(a: Location, b: Location, *, force: bool = False) -> Comparison:
    """A minus B. Runs with different settings are refused, unless `force` is set."""
    first, second = read_run(a), read_run(b)
    ours, theirs = first.settings(), second.settings()
    differing = {name: (ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]}
    if "benchmark" in differing:
        raise NotComparable(
            "These runs are of different benchmarks: {} and {}.".format(*differing["benchmark"])
        )
    if differing and not force:
        listed = "; ".join(f"{name} ({x} against {y})" for name, (x, y) in differing.items())
        raise NotComparable(
            f"These runs differ in {listed}. Grade both the same way (`clinical-evals regrade "
            "--judge` changes the judges), or insist with --force."
        )
    scores = first.by_question(first.headline.key), second.by_question(first.headline.key)
    overall = difference(first, second)
    if not overall.n:
        raise NotComparable(f"No question is graded in both {a} and {b}.")
    questions = {result.id: result.question for result in (*first.results, *second.results)}
    moved = [
        Mover(question_id=id, text=questions[id], a=scores[0][id], b=scores[1][id])
        for id in _most_moved(*scores)
    ]
    items = first.scorer.items
    return Comparison(
        **dict(overall),
        a=first.system,
        b=second.system,
        measure=first.headline.key,
        scale=first.headline.scale,
        left_out=len(questions) - overall.n,
        complete=first.is_complete and second.is_complete,
        differing_settings=differing,
        items={item: paired(first.by_question(item), second.by_question(item)) for item in items},
        moved_questions=moved,
        moved_items=[] if items else _moved_items(first, second),
    )


def _most_moved(a: Mapping[str, float], b: Mapping[str, float]) -> list[str]:
    moved = [key for key in a if key in b and a[key] != b[key]]
    return sorted(moved, key=lambda key: -abs(a[key] - b[key]))[:_MOVERS]


def _moved_items(first: Run, second: Run) -> list[Mover]:
    """Rubric items by how many points of their question's score they moved."""
    texts = {}

    def earned(run: Run) -> dict[str, float]:
        points = []
        for result in run.results:
            verdicts = result.main.grading.verdicts
            possible = sum(max(verdict.points or 0, 0) for verdict in verdicts)
            for verdict in verdicts:
                texts[key := f"{result.id} {verdict.id}"] = verdict.text
                share = 100 * (verdict.points or 0) / possible
                points.append((key, None if verdict.met is None else share * verdict.met))
        return averaged(points)

    a, b = earned(first), earned(second)
    return [
        Mover(
            question_id=key.split()[0], item_id=key.split()[1], text=texts[key], a=a[key], b=b[key]
        )
        for key in _most_moved(a, b)
    ]
