"""The table of questions by systems, and the marks that it is filtered by."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinical_analysis.render.page.replies import AnswerView
from clinical_analysis.results.leaderboard import Breakdown, Leaderboard
from clinical_analysis.runs.columns import questions_by
from clinical_analysis.runs.results import Run
from clinical_evals.judging.verdicts import Verdict


class Cell(NamedTuple):
    """One system on one question, over its epochs."""

    value: float | None
    """The rating if the benchmark has ratings, or else the score."""
    heat: int | None
    """From 0 for the worst values to 4 for the best."""
    marks: Sequence[str]
    range: str | None
    """For one answer that is partly graded."""


class Question(NamedTuple):
    id: str
    text: str
    topic: str | None
    cells: Sequence[Cell]
    replies: Sequence[AnswerView]

    @property
    def rubric(self) -> list[Verdict]:
        """Its items, in their own order."""
        return list({id: v for r in self.replies for id, v in r.verdicts.items()}.values())


def questions_of(
    runs: Sequence[Run], board: Leaderboard, breakdowns: Sequence[Breakdown]
) -> list[Question]:
    """Every question that was asked, in the order of their ids."""
    replies: dict[str, list[AnswerView]] = {id: [] for id in runs[0].asked}
    for place, run in enumerate(runs):
        for result in run.results:
            replies[result.id].append(AnswerView(place, run, result, board))
    scores = [run.by_question(run.headline.key) for run in runs]
    first = next(filter(None, scores), {})
    groups = [_question_marks(runs, place, board, breakdowns) for place in range(len(runs))]
    questions = []
    for id in sorted(replies, key=_natural):
        cells = []
        for run, own, in_groups in zip(runs, scores, groups, strict=True):
            marks = {*in_groups[id], *_against_first(own.get(id), first.get(id))}
            cells.append(_cell(run, [r for r in replies[id] if r.run is run], own.get(id), marks))
        text = replies[id][0].result.question if replies[id] else "(No run got this far.)"
        questions.append(Question(id, text, runs[0].asked[id].get("topic"), cells, replies[id]))
    return questions


def has_our_topics(run: Run, questions: Sequence[Question]) -> bool:
    """Whether the topics are those that we gave the benchmark's questions, and not a user's."""
    topics, topic_of = run.benchmark.topics, run.benchmark.topic_of
    return all(
        question.topic in (topics.get(question.id), topic_of and topic_of(question.text))
        for question in questions
        if question.topic
    )


def heat(score: float) -> int:
    """The fifth of the scale from 0 to 100 that a score is in, as it is printed."""
    return min(int(round(score, 1) // 20), 4)


def _question_marks(
    runs: Sequence[Run], place: int, board: Leaderboard, breakdowns: Sequence[Breakdown]
) -> dict[str, list[str]]:
    """By question, the marks that belong to no single answer."""
    marks = defaultdict(list)
    run, evidence, epochs = runs[place], board.evidence, board.standings[place].epochs
    matched_by = evidence.matched_by if evidence else {}
    marked = {
        "varies": epochs.varying_questions if epochs else [],
        "none-known": evidence.none_known if evidence else [],
        "matched-alone": [id for id, systems in matched_by.items() if systems == [run.system]],
    }
    for mark, questions in marked.items():
        for id in questions:
            marks[id].append(mark)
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


def _cell(run: Run, replies: Sequence[AnswerView], own: float | None, marks: set[str]) -> Cell:
    marks = marks | {mark for reply in replies for mark in reply.marks}
    if len(replies) < run.epochs:
        marks.add("missing")
    if marks & {"unanswered", "ungraded", "missing"}:
        marks.add("incomplete")
    possible = replies[0].range if replies and run.epochs == 1 else None
    if run.measure.ratings:
        ratings = [reply.rating for reply in replies if reply.rating]
        mean = statistics.fmean(ratings) if ratings else None
        return Cell(mean, None if mean is None else round(mean) - 1, sorted(marks), possible)
    return Cell(own, None if own is None else heat(own), sorted(marks), possible)


def _natural(id: str) -> tuple[list[str], str]:
    """P2 comes before P10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", id)], id
