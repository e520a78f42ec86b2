"""A run's answers as the judge scored them, and as clinicians did."""

import math
import statistics
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from clinical_analysis.raters.codes import coded_verdicts
from clinical_analysis.raters.reference import Marks, mark_of
from clinical_analysis.results.statistics.correction import corrected_mean, large_error_in
from clinical_analysis.results.statistics.estimate import Estimate
from clinical_analysis.runs.measures import Measure
from clinical_analysis.runs.result import as_judged
from clinical_analysis.runs.run import Run, average_epochs
from clinical_evals.judging.verdicts import Verdict


class Scores(NamedTuple):
    """One answer's headline values."""

    question: str
    judge_low: float
    judge_high: float
    """Above `judge_low` only if an undecided item could change the score."""
    clinicians: float | None
    """The mean over the sheets on which all its items are filled in."""
    skipped: tuple[float, float] | None
    """If every clinician who got to it left items empty, the least and most that it could earn."""
    max_item_effect: float
    """The most that one item can change its score."""

    @property
    def judge(self) -> float | None:
        return self.judge_low if math.isclose(self.judge_low, self.judge_high) else None


def score_answers(run: Run, sheets: Collection[Marks]) -> list[Scores]:
    measure, scores = run.measure, []
    reached = [(marks, _codes_reached(marks)) for marks in sheets]
    for result in run.answered:
        coded = {code: as_judged(v) for code, v in coded_verdicts(run, result).items()}
        marked = [
            [_as_marked(verdict, mark_of(marks, code)) for code, verdict in coded.items()]
            for marks, codes in reached
            if not codes.isdisjoint(coded)
        ]
        # A score needs the whole rubric: counting those that a single "no" settles would bias it.
        whole = [measure.bounds(m)[0] for m in marked if all(v.met is not None for v in m)]
        ends = [end for verdicts in marked for end in measure.bounds(verdicts)]
        judged = list(coded.values())
        scores.append(
            Scores(
                result.id,
                *measure.bounds(judged),
                clinicians=statistics.fmean(whole) if whole else None,
                skipped=(min(ends), max(ends)) if ends and not whole else None,
                max_item_effect=_max_item_effect(measure, judged),
            )
        )
    return scores


def side_by_side(scores: Iterable[Scores]) -> tuple[dict[str, float], dict[str, float]]:
    """The judge's scores and the clinicians' by question, where both are known."""
    both = [s for s in scores if s.judge is not None and s.clinicians is not None]
    judge = average_epochs((s.question, s.judge) for s in both)
    return judge, average_epochs((s.question, s.clinicians) for s in both)


def gaps(scores: Iterable[Scores]) -> dict[str, float]:
    judge, clinicians = side_by_side(scores)
    return {question: judge[question] - clinicians[question] for question in judge}


def judges_mean(scores: Iterable[Scores]) -> float | None:
    by_question = average_epochs((s.question, s.judge) for s in scores)
    return statistics.fmean(by_question.values()) if by_question else None


def large_error(scores: Sequence[Scores], highest: float) -> float:
    judged = [s.judge for s in scores if s.judge is not None]
    effect = statistics.fmean([s.max_item_effect for s in scores] or [0])
    return large_error_in(judged, effect, highest)


def estimate_clinicians_mean(scores: Sequence[Scores], highest: float) -> Estimate:
    """Correct the judge's mean. The interval allows for any score of a skipped answer."""
    usual, error = judges_mean(scores) or 0, large_error(scores, highest)
    # Clinicians would score an ungraded answer too. Any guess will do, as the gaps correct it.
    predicted = [(s, min(max(usual, s.judge_low), s.judge_high)) for s in scores]
    everywhere = average_epochs((s.question, guess) for s, guess in predicted)

    def estimate(given: Iterable[float | None]) -> Estimate:
        rated = zip(predicted, given, strict=True)
        found = average_epochs((s.question, guess - g) for (s, guess), g in rated if g is not None)
        return corrected_mean(everywhere, found, error, highest)

    as_rated = estimate(s.clinicians for s in scores)
    worst = estimate(s.skipped[0] if s.skipped else s.clinicians for s in scores)
    best = estimate(s.skipped[1] if s.skipped else s.clinicians for s in scores)
    low, high = min(as_rated.ci_low, worst.ci_low), max(as_rated.ci_high, best.ci_high)
    return as_rated.model_copy(update={"ci_low": low, "ci_high": high})


def _codes_reached(marks: Marks) -> set[str]:
    """The items up to the last one filled in. The order is random, so stopping biases nothing."""
    last = max((n for n, mark in enumerate(marks.values()) if mark.met is not None), default=-1)
    return set(list(marks)[: last + 1])


def _as_marked(verdict: Verdict, mark: bool | None) -> Verdict:
    """Where a clinician left out an item that a rule settles, the rule stands."""
    return verdict if mark is None and verdict.rule else _with(verdict, mark)


def _max_item_effect(measure: Measure, verdicts: Sequence[Verdict]) -> float:
    perfect = [_with(verdict, not verdict.is_penalty) for verdict in verdicts]
    one_open = ([*perfect[:n], _with(v, None), *perfect[n + 1 :]] for n, v in enumerate(perfect))
    return max(high - low for low, high in map(measure.bounds, one_open))


def _with(verdict: Verdict, met: bool | None) -> Verdict:
    return verdict.model_copy(update={"met": met})
