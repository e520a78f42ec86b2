"""What filled-in sheets say about the judges, and about the scores that they gave."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence

from clinical_analysis.raters import scores
from clinical_analysis.raters.codes import items_by_code
from clinical_analysis.raters.reference import (
    MAJORITY,
    JudgeCheck,
    Marks,
    by_judge,
    find_disagreements,
    rater_pairs,
)
from clinical_analysis.results.statistics.agreement import RaterPair
from clinical_analysis.results.statistics.correction import gap_difference
from clinical_analysis.results.statistics.differences import Difference, paired
from clinical_analysis.results.statistics.estimate import Estimate, EstimatedDifference
from clinical_analysis.runs.names import with_distinct_names
from clinical_analysis.runs.reading import Location, read_runs
from clinical_analysis.runs.run import Run, differing_settings
from clinical_evals.errors import InputError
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
    judges = by_judge(runs[0].judges, items)
    *_, deciding = judges
    scored = [(run, scores.score_answers(run, sheets.values())) for run in runs]
    error = scores.large_error([answer for _, own in scored for answer in own], headline.top)
    pairs = list(itertools.combinations([(r.system, scores.gaps(own)) for r, own in scored], 2))
    return Agreement(
        pairs=rater_pairs(judges, sheets),
        disagreements=list(find_disagreements(deciding, items, sheets)),
        scale=headline.scale,
        unfilled={
            name: sum(m.met is None and not items[code].verdict.rule for code, m in marks.items())
            for name, marks in sheets.items()
        },
        systems=[_review_system(run, own) for run, own in scored],
        gap_differences=[
            GapDifference.model_validate(
                dict(gap_difference(of_a, of_b, error, len(pairs)), a=a, b=b, scale=headline.scale)
            )
            for (a, of_a), (b, of_b) in pairs
        ],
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


def _review_system(run: Run, answers: Sequence[scores.Scores]) -> ReviewedSystem:
    headline = run.headline
    estimate = scores.estimate_clinicians_mean(answers, headline.top)

    def corrected(empty: Sequence[str] = ()) -> Corrected:
        share = len(answers) / (len(answers) + len(empty)) if empty else 1
        figures = estimate.model_dump(exclude={"n"})
        return Corrected(
            n=estimate.n,
            questions=len({*(answer.question for answer in answers), *empty}),
            scale=headline.scale,
            **{name: share * figure for name, figure in figures.items()},
        )

    empty = [result.id for result in run.results if result.is_empty]
    return ReviewedSystem(
        system=run.system,
        log=run.header.location,
        judged=scores.judges_mean(answers),
        gap=paired(*scores.side_by_side(answers), headline.proportion),
        corrected=corrected(),
        corrected_with_empty=corrected(empty) if empty else None,
    )


def _prefer_corrected(runs: Sequence[Run]) -> list[Run]:
    """Put a corrected run in its original's place, under that one's name. It has the same votes."""
    by_task: dict[str, Run] = {}
    for run in sorted(runs, key=lambda run: bool(run.corrections)):
        task = run.first_task_id
        by_task[task] = dataclasses.replace(run, system=by_task.get(task, run).system)
    return list(by_task.values())
