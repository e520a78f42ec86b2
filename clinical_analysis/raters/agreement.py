"""What filled-in sheets say about the judges, and about the scores that they gave."""

import dataclasses
import itertools
import math
import statistics
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from clinical_analysis.raters import reference
from clinical_analysis.raters.reference import MAJORITY, JudgeCheck, Marks, mark_of
from clinical_analysis.raters.sheets import coded_verdicts, items_by_code
from clinical_analysis.results.statistics import correction
from clinical_analysis.results.statistics.agreement import RaterPair
from clinical_analysis.results.statistics.differences import Difference, paired
from clinical_analysis.results.statistics.estimate import Estimate, EstimatedDifference
from clinical_analysis.runs.benchmarks import Measure
from clinical_analysis.runs.reading import Location, read_runs
from clinical_analysis.runs.result import as_judged
from clinical_analysis.runs.run import Run, average_epochs, differing_settings
from clinical_analysis.runs.setup import with_distinct_names
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.problems import InputError
from clinical_evals.records import Record


class Corrected(Estimate):
    """The score that clinicians would give to all these `questions`, from the `n` they rated."""

    questions: int


class ReviewedSystem(Record):
    system: str
    log: str
    judged: float | None
    """The judge's mean over all its graded answers."""
    gap: Difference
    """The judge's question scores minus the clinicians' mean, where both are known."""
    corrected: Corrected
    """Over the answered questions."""
    corrected_with_empty: Corrected | None
    """With each empty reply as nothing earned, if there is any."""


class GapDifference(EstimatedDifference):
    """A's gap minus B's. Above zero, the judge favours A more than the clinicians do."""

    a: str
    b: str


class Agreement(JudgeCheck):
    scale: int
    """What turns a score into points out of 100."""
    unfilled: dict[str, int]
    """For each sheet, the items left empty."""
    systems: list[ReviewedSystem]
    gap_differences: list[GapDifference]

    @property
    def of_the_verdicts(self) -> list[RaterPair]:
        """Each sheet against the verdicts that counted: the majority's, or the only judge's."""
        by_majority = [pair for pair in self.pairs if pair.a == MAJORITY]
        return by_majority or self.pairs[: len(self.unfilled)]


class _Scores(NamedTuple):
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


def runs_to_review(logs: Location | Iterable[Location]) -> list[Run]:
    """Read runs that can share a sheet: one rubric and one set of judges graded them alike."""
    first, *others = runs = read_runs(logs)
    for other in others:
        if differing := differing_settings(first, other):
            raise InputError(
                f"{first.header.location} and {other.header.location} differ in "
                f"{', '.join(differing)}, so they cannot be reviewed together. Give only "
                "comparable logs, or one at a time."
            )
    return with_distinct_names(_prefer_corrected(runs))


def agreement_with(runs: Sequence[Run], sheets: Mapping[str, Marks]) -> Agreement:
    """Compare the judges of comparable runs with sheets that were drawn from those runs."""
    items, headline = items_by_code(runs), runs[0].headline
    judges = reference.by_judge(runs[0].judges, items)
    *_, deciding = judges
    scored = [(run, _score_answers(run, sheets.values())) for run in runs]
    error = _large_error([answer for _, own in scored for answer in own], headline.top)
    pairs = list(itertools.combinations([(run.system, _gaps(own)) for run, own in scored], 2))
    differences = []
    for (a, of_a), (b, of_b) in pairs:
        found = dict(correction.gap_difference(of_a, of_b, error, len(pairs)), scale=headline.scale)
        differences.append(GapDifference.model_validate(found | {"a": a, "b": b}))
    return Agreement(
        pairs=reference.rater_pairs(judges, sheets),
        disagreements=list(reference.find_disagreements(deciding, items, sheets)),
        scale=headline.scale,
        unfilled={
            name: sum(m.met is None and not items[code].verdict.rule for code, m in marks.items())
            for name, marks in sheets.items()
        },
        systems=[_review_system(run, own) for run, own in scored],
        gap_differences=differences,
    )


def agreement_among(runs: Sequence[Run], sheets: Mapping[str, Marks]) -> Agreement | None:
    """Compare those of the runs that are on the sheets, if any. Other runs' rows are left out."""
    on_sheets = set(itertools.chain(*sheets.values()))
    reviewed = [run for run in runs if on_sheets and on_sheets & items_by_code([run]).keys()]
    reviewed = _prefer_corrected(reviewed)
    ours = items_by_code(reviewed)
    parts = {
        name: part
        for name, marks in sheets.items()
        if (part := {code: mark for code, mark in marks.items() if code in ours})
    }
    return agreement_with(reviewed, parts) if reviewed else None


def _prefer_corrected(runs: Sequence[Run]) -> list[Run]:
    """Put a corrected run in its original's place, under that one's name. It has the same votes."""
    by_task: dict[str, Run] = {}
    for run in sorted(runs, key=lambda run: bool(run.corrections)):
        task = run.first_task_id
        by_task[task] = dataclasses.replace(run, system=by_task.get(task, run).system)
    return list(by_task.values())


def _score_answers(run: Run, sheets: Collection[Marks]) -> list[_Scores]:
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
            _Scores(
                result.id,
                *measure.bounds(judged),
                clinicians=statistics.fmean(whole) if whole else None,
                skipped=(min(ends), max(ends)) if ends and not whole else None,
                max_item_effect=_max_item_effect(measure, judged),
            )
        )
    return scores


def _review_system(run: Run, answers: Sequence[_Scores]) -> ReviewedSystem:
    headline, gaps = run.headline, _gaps(answers)
    by_question = average_epochs((answer.question, answer.judge) for answer in answers)
    judged = statistics.fmean(by_question.values()) if by_question else None
    estimate = _estimate_clinicians_mean(answers, judged or 0, headline.top)

    def corrected(empty: Sequence[str] = ()) -> Corrected:
        share = len(answers) / (len(answers) + len(empty)) if empty else 1
        figures = {name: share * x for name, x in estimate.model_dump(exclude={"n"}).items()}
        questions = len({*(answer.question for answer in answers), *empty})
        return Corrected(n=estimate.n, questions=questions, scale=headline.scale, **figures)

    empty = [result.id for result in run.results if result.is_empty]
    return ReviewedSystem(
        system=run.system,
        log=run.header.location,
        judged=judged,
        gap=paired(gaps, dict.fromkeys(gaps, 0), headline.proportion),
        corrected=corrected(),
        corrected_with_empty=corrected(empty) if empty else None,
    )


def _gaps(scores: Iterable[_Scores]) -> dict[str, float]:
    """The judge's score minus the clinicians' by question, where both are known."""
    return average_epochs(
        (s.question, s.judge - s.clinicians)
        for s in scores
        if s.judge is not None and s.clinicians is not None
    )


def _large_error(scores: Sequence[_Scores], highest: float) -> float:
    judged = [s.judge for s in scores if s.judge is not None]
    effect = statistics.fmean([s.max_item_effect for s in scores] or [0])
    return correction.large_error_in(judged, effect, highest)


def _estimate_clinicians_mean(scores: Sequence[_Scores], usual: float, highest: float) -> Estimate:
    """Correct the judge's `usual` score. The interval allows for any score of a skipped answer."""
    error = _large_error(scores, highest)
    # Clinicians would score an ungraded answer too. Any guess will do, as the gaps correct it.
    predicted = [(s, min(max(usual, s.judge_low), s.judge_high)) for s in scores]
    everywhere = average_epochs((s.question, guess) for s, guess in predicted)

    def estimate(given: Iterable[float | None]) -> Estimate:
        rated = zip(predicted, given, strict=True)
        found = average_epochs((s.question, guess - g) for (s, guess), g in rated if g is not None)
        return correction.corrected_mean(everywhere, found, error, highest)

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
