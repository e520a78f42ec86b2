"""A run's answers as the judge scored them, and as clinicians did."""

import statistics
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from clinical_analysis.raters.codes import as_judged, coded_verdicts
from clinical_analysis.raters.filled_sheet import UNMARKED, Marks
from clinical_analysis.results.statistics.correction import Corrected, corrected_mean, large_error
from clinical_analysis.runs.measures import Measure
from clinical_analysis.runs.results import Run, averaged
from clinical_evals.judging.verdicts import Verdict


class Scores(NamedTuple):
    """One answer's headline values."""

    question: str
    judge_low: float
    judge_high: float
    """Above `judge_low` only if an undecided item could change the score."""
    clinicians: float | None
    """The mean over the sheets on which all its items are filled in."""
    swing: float
    """The most that one item can change its score."""

    @property
    def judge(self) -> float | None:
        return self.judge_low if self.judge_low == self.judge_high else None


def scores_of(run: Run, sheets: Collection[Marks]) -> list[Scores]:
    measure, scores = run.measure, []
    for result in run.answered:
        coded = coded_verdicts(run, result)
        verdicts = [as_judged(verdict) for verdict in coded.values()]
        marked = ([marks.get(code, UNMARKED).met for code in coded] for marks in sheets)
        given = [_score(measure, verdicts, marks) for marks in marked]
        known = [score for score in given if score is not None]
        clinicians = statistics.fmean(known) if known else None
        low, high = measure.bounds(verdicts)
        scores.append(Scores(result.id, low, high, clinicians, _swing(measure, verdicts)))
    return scores


def side_by_side(scores: Iterable[Scores]) -> tuple[dict[str, float], dict[str, float]]:
    """The judge's scores and the clinicians' by question, where both are known."""
    both = [s for s in scores if s.judge is not None and s.clinicians is not None]
    judge = averaged((s.question, s.judge) for s in both)
    return judge, averaged((s.question, s.clinicians) for s in both)


def gaps(scores: Iterable[Scores]) -> dict[str, float]:
    judge, clinicians = side_by_side(scores)
    return {question: judge[question] - clinicians[question] for question in judge}


def judges_mean(scores: Iterable[Scores]) -> float | None:
    by_question = averaged((s.question, s.judge) for s in scores)
    return statistics.fmean(by_question.values()) if by_question else None


def large_gap(scores: Sequence[Scores], highest: float) -> float:
    judged = [s.judge for s in scores if s.judge is not None]
    return large_error(judged, statistics.fmean([s.swing for s in scores] or [0]), highest)


def corrected(scores: Sequence[Scores], highest: float) -> Corrected:
    usual = judges_mean(scores) or 0

    def predicted(s: Scores) -> float:
        # Clinicians would score an ungraded answer too. Any guess will do, as the gaps correct it.
        return min(max(usual, s.judge_low), s.judge_high)

    rated = ((s.question, predicted(s) - s.clinicians) for s in scores if s.clinicians is not None)
    everywhere = averaged((s.question, predicted(s)) for s in scores)
    return corrected_mean(everywhere, averaged(rated), large_gap(scores, highest), highest)


def _score(
    measure: Measure, verdicts: Sequence[Verdict], marks: Sequence[bool | None]
) -> float | None:
    # Where a clinician left out an item that a rule settles, the rule stands.
    marked = [
        verdict if mark is None and verdict.rule else _with(verdict, mark)
        for verdict, mark in zip(verdicts, marks, strict=True)
    ]
    # A score needs the whole rubric: counting those that a single "no" settles would bias it.
    if set(marks) == {None} or any(verdict.met is None for verdict in marked):
        return None
    return measure.bounds(marked)[0]


def _swing(measure: Measure, verdicts: Sequence[Verdict]) -> float:
    perfect = [_with(verdict, not verdict.is_penalty) for verdict in verdicts]
    one_open = ([*perfect[:n], _with(v, None), *perfect[n + 1 :]] for n, v in enumerate(perfect))
    return max(high - low for low, high in map(measure.bounds, one_open))


def _with(verdict: Verdict, met: bool | None) -> Verdict:
    return verdict.model_copy(update={"met": met})
