"""Each question with every system's answers, as the table of questions and its dialog show them."""

import re
import statistics
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from clinical_analysis.render.page.statements import view_statements
from clinical_analysis.render.wording import span
from clinical_analysis.results.faults import FaultKind, faults_in
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_evals.judging.verdicts import Verdict
from clinical_scorers.arithmetic import FAITHFUL, rating
from clinical_scorers.confirmation import OBSTACLE_LABELS, is_confirmed, obstacles


class AnswerView:
    """One system's answer to a question in one epoch."""

    def __init__(self, run: Run, result: Result) -> None:
        self.run, self.result = run, result
        self.name = f"{run.system}, epoch {result.epoch}" if run.epochs > 1 else run.system
        self.items = {item.id: item for item in result.items}
        self.statements = view_statements(result)
        self.faults = faults_in(result)
        check = result.citation_check
        self.is_confirmed = is_confirmed(check.grading) if check else None
        self.obstacles = [OBSTACLE_LABELS[o] for o in obstacles(check.grading)] if check else []

    @property
    def value(self) -> float | None:
        """The rating if the benchmark has ratings, or else the score."""
        if not self.result.is_rated:
            return self.result.known_value
        return self.result.main.values["rating"] if self.result.main.is_graded else None

    @property
    def range(self) -> str | None:
        """The values that a partly graded answer could have."""
        mets = [item.met for item in self.result.items]
        if self.value is not None or set(mets) <= {None}:
            return None
        if not self.result.is_rated:
            return span(*self.result.bounds)
        return span(rating(*map(bool, mets)), rating(*(met is not False for met in mets)), 0)

    @property
    def judges_disagree(self) -> bool:
        """Whether the jury finds it unfaithful though none of its statements lacks support."""
        if not self.result.is_rated or self.items[FAITHFUL].met is not False:
            return False
        mets = {statement.met for statement in self.result.statements}
        return True in mets and False not in mets

    @cached_property
    def marks(self) -> set[str]:
        """The filters of the table of questions that it passes."""
        result, kinds = self.result, {fault.kind for fault in self.faults}
        is_checked_top = result.is_rated and result.value and result.statement_check
        found = {
            "serious": any(kind.is_serious for kind in kinds),
            FaultKind.PENALTY: any(fault.is_penalty for fault in self.faults),  # critical ones too
            "confirmed": is_checked_top and result.confirmed.value,
            "unconfirmed": is_checked_top and not result.confirmed.value,
            "incomplete": result.is_ungraded or not result.answer,
        }
        return {*kinds, *(mark for mark, holds in found.items() if holds)}


class SystemAnswers(NamedTuple):
    """One system on one question, over its epochs: a cell of the table."""

    answers: Sequence[AnswerView]
    value: float | None
    marks: set[str]


class Question(NamedTuple):
    id: str
    text: str
    outcomes: Sequence[SystemAnswers]
    """In the order of the ranking."""
    answers: Sequence[AnswerView]

    @property
    def rubric(self) -> list[Verdict]:
        """The question's items, in their own order."""
        return list({id: item for a in self.answers for id, item in a.items.items()}.values())


def list_questions(runs: Sequence[Run]) -> list[Question]:
    """Every question that was asked, in the order of their ids."""
    answers: dict[str, list[AnswerView]] = {id: [] for id in sorted(runs[0].asked, key=_sort_key)}
    for run in runs:
        for result in run.results:
            answers[result.id].append(AnswerView(run, result))
    return [
        Question(
            id,
            given[0].result.question if given else "(No run got this far.)",
            [_outcome([a for a in given if a.run is run], run.epochs) for run in runs],
            given,
        )
        for id, given in answers.items()
    ]


def _outcome(answers: Sequence[AnswerView], epochs: int) -> SystemAnswers:
    marks = {mark for answer in answers for mark in answer.marks}
    values = [round(answer.value, 9) for answer in answers if answer.value is not None]
    if len(answers) < epochs:
        marks.add("incomplete")
    if len(set(values)) > 1:
        marks.add("varies")
    if sum("confirmed" in answer.marks for answer in answers) < epochs:
        marks.discard("confirmed")
    return SystemAnswers(answers, statistics.fmean(values) if values else None, marks)


def _sort_key(id: str) -> tuple[list[str], str]:
    """A key by which P2 comes before P10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", id)], id
