"""The table of questions by systems, and the marks that it is filtered by."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinical_analysis.logs.columns import questions_by
from clinical_analysis.logs.results import Result, Run
from clinical_analysis.reporting.breakdowns import Breakdown
from clinical_analysis.reporting.losses import lost_to
from clinical_analysis.reporting.page.sources import Checked, checked_sources
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.scoring.run_warnings import CAUTIONS


class Reply(NamedTuple):
    """One system's answer to a question, in one epoch."""

    place: int
    """The system's, in the ranking, from 0."""
    run: Run
    result: Result
    sources: Sequence[Checked]

    @property
    def key(self) -> str:
        """What a link calls it."""
        return f"{self.place}.{self.result.epoch}" if self.result.epoch > 1 else str(self.place)

    @property
    def name(self) -> str:
        epoch = f", epoch {self.result.epoch}" if self.run.epochs > 1 else ""
        return self.run.system + epoch

    @property
    def is_graded(self) -> bool:
        return self.result.main.values["graded"] == 1

    @property
    def rating(self) -> int | None:
        is_rated = self.run.measure.ratings and self.is_graded
        return int(self.result.main.values["rating"]) if is_rated else None

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {verdict.id: verdict for verdict in self.result.main.grading.verdicts}

    @property
    def points(self) -> tuple[float, float]:
        """Earned less penalties, and available."""
        items = [(v.points or 0, v.met) for v in self.result.main.grading.verdicts]
        return sum(p for p, met in items if met), sum(p for p, _ in items if p > 0)

    @property
    def penalties(self) -> list[Verdict]:
        return [v for v in self.result.main.grading.verdicts if v.is_penalty and v.met]

    @property
    def bad_citations(self) -> list[Checked]:
        return [source for source in self.sources if source.faults]

    def marks(self) -> Iterator[str]:
        """What is true of this answer, in the words that the table is filtered by."""
        result, scorer = self.result, self.run.measure
        if not result.answer:
            yield "unanswered"
            return
        for name, scored in result.scores.items():
            if scored.values["graded"] == 1:
                yield f"graded-{name}"
            else:
                yield from ("ungraded", f"ungraded-{name}")
        found = {
            "penalty": self.penalties,
            "bad-citation": self.bad_citations,
            "wrong-claim": result.wrong_claims,
            "cited": self.sources,
            f"rated-{self.rating}": self.rating,
        }
        yield from (mark for mark, applies in found.items() if applies)
        yield from (mark for source in self.sources for mark in source.marks)
        yield from (f"yes-{key}" for key in scorer.items if result.main.values[key] == 1)
        for number, caution in enumerate(CAUTIONS):
            if caution.applies(result.main):
                yield f"caution-{number}"
        if cause := lost_to(result.main):
            yield lost_mark(cause)


class Cell(NamedTuple):
    """One system on one question, over its epochs."""

    value: float | None
    """The rating if the benchmark has ratings, or else the score."""
    heat: int | None
    """From 0 for the worst values to 4 for the best."""
    marks: Sequence[str]


class Question(NamedTuple):
    id: str
    text: str
    topic: str | None
    cells: Sequence[Cell]
    replies: Sequence[Reply]

    @property
    def rubric(self) -> list[Verdict]:
        """Its items, in their own order."""
        return list({id: v for r in self.replies for id, v in r.verdicts.items()}.values())


def questions_of(runs: Sequence[Run], breakdowns: Sequence[Breakdown]) -> list[Question]:
    """Every question that was asked, in the order of their ids."""
    replies: dict[str, list[Reply]] = {id: [] for id in runs[0].asked}
    for place, run in enumerate(runs):
        for result in run.results:
            replies[result.id].append(Reply(place, run, result, checked_sources(result)))
    scores = [run.by_question(run.headline.key) for run in runs]
    first = next(filter(None, scores), {})
    groups = [_group_marks(run, breakdowns) for run in runs]
    questions = []
    for id in sorted(replies, key=_natural):
        cells = []
        for run, own, in_groups in zip(runs, scores, groups, strict=True):
            marks = {*in_groups[id], *_against_first(own.get(id), first.get(id))}
            cells.append(_cell(run, [r for r in replies[id] if r.run is run], own.get(id), marks))
        text = replies[id][0].result.question if replies[id] else "(No run got this far.)"
        questions.append(Question(id, text, runs[0].asked[id].get("topic"), cells, replies[id]))
    return questions


def lost_mark(cause: str) -> str:
    return f"lost-{cause.replace(' ', '-')}"


def heat(score: float) -> int:
    """The fifth of the scale from 0 to 100 that a score is in, as it is printed."""
    return min(int(round(score, 1) // 20), 4)


def _group_marks(run: Run, breakdowns: Sequence[Breakdown]) -> dict[str, list[str]]:
    marks = defaultdict(list)
    for breakdown in breakdowns:
        positions = {value: position for position, value in enumerate(breakdown.values)}
        for value, ids in questions_by([run], breakdown.column).items():
            for id in ids:
                marks[id].append(f"{breakdown.name}-{positions[value]}")
    return marks


def _against_first(own: float | None, first: float | None) -> Iterator[str]:
    if own is not None and first is not None:
        gap = round(own - first, 9)
        yield "level" if gap == 0 else "ahead" if gap > 0 else "behind"


def _cell(run: Run, replies: Sequence[Reply], own: float | None, marks: set[str]) -> Cell:
    marks = marks | {mark for reply in replies for mark in reply.marks()}
    if len(replies) < run.epochs:
        marks.add("missing")
    if marks & {"unanswered", "ungraded", "missing"}:
        marks.add("incomplete")
    if run.measure.ratings:
        ratings = [reply.rating for reply in replies if reply.rating]
        mean = statistics.fmean(ratings) if ratings else None
        return Cell(mean, None if mean is None else round(mean) - 1, sorted(marks))
    return Cell(own, None if own is None else heat(own), sorted(marks))


def _natural(id: str) -> tuple[list[str], str]:
    """P2 comes before P10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", id)], id
