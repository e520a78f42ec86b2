"""The release gate of `compare --margin`. All that is unknown counts against the new build."""

import dataclasses
from collections.abc import Sequence

from pydantic import computed_field

from clinical_analysis.results.faults import FaultKind, checks_of
from clinical_analysis.results.gate.critical import CriticalRule, critical_rules
from clinical_analysis.results.gate.margins import (
    FaultRule,
    ScoreRule,
    Status,
    fault_rules,
    score_rule,
)
from clinical_analysis.results.shared_questions import SharedQuestions
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_evals.records import Record


class Gate(Record):
    """The decision on a new build, with each rule that it was held to."""

    margin: float
    """In points out of 100."""
    same_answers: bool
    """Whether every answer is word for word the old one, which leaves nothing to chance."""
    unchanged: list[str]
    """The questions whose answers did not change."""
    gap: ScoreRule
    confirmed_gap: ScoreRule | None
    faults: list[FaultRule]
    critical: list[CriticalRule]
    dropped: list[str]
    obstacles: list[str]
    """The settings that keep the runs from being comparable."""
    unfinished: list[str]
    """The systems whose run is unfinished, or has nothing graded."""
    reasons: Sequence[str] = ()
    """Why it did not pass. `render.decision.reasons` words them."""

    @property
    def unchecked(self) -> list[FaultKind]:
        """The kinds of fault that need a check which neither build had."""
        checked = {FaultKind.CRITICAL, FaultKind.PENALTY, *(rule.kind for rule in self.faults)}
        return [kind for kind in FaultKind if kind not in checked]

    @property
    def scores(self) -> list[ScoreRule]:
        return [self.gap, self.confirmed_gap] if self.confirmed_gap else [self.gap]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> Status:
        if self.obstacles:
            return Status.NOT_SHOWN
        rules: list[ScoreRule | FaultRule | CriticalRule]
        rules = [*self.scores, *self.faults, *self.critical]
        found = {rule.status for rule in rules}
        if self.dropped or Status.FAILED in found:
            return Status.FAILED
        return Status.NOT_SHOWN if self.unfinished or Status.NOT_SHOWN in found else Status.PASSED

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return self.status is Status.PASSED


def gate(shared: SharedQuestions, margin: float) -> Gate:
    """Hold the first run, the new build, to every rule."""
    new, old = shared.a, shared.b
    before, obstacles = old.epochs_by_question, list(shared.differing_settings)
    for check in () if obstacles else ("citation_check", "fact_check"):
        ours, theirs = new.check_settings(check), old.check_settings(check)
        if theirs and ours != theirs:
            obstacles.append(check)
    if not obstacles:
        results = [_without_judges_noise(result, before[result.id]) for result in new.results]
        new = dataclasses.replace(new, results=results)
    now = new.epochs_by_question
    unchanged = [id for id, own in now.items() if own and _words(own) == _words(before[id])]
    same = 0 < len(unchanged) == len(new.asked)
    has_confirmed = new.statement_check or old.statement_check
    answers = (*new.results, *old.results, *shared.added.results)
    checked = {kind for result in answers for kind in checks_of(result)} - {FaultKind.CRITICAL}
    limited = [kind for kind in FaultKind if kind in checked]
    return Gate(
        margin=margin,
        same_answers=same,
        unchanged=unchanged,
        gap=score_rule(new, old, margin, same),
        confirmed_gap=(
            score_rule(new.confirmed, old.confirmed, margin, same) if has_confirmed else None
        ),
        faults=fault_rules(limited, _without_silence(new, old), old, margin),
        critical=[
            rule
            for id, results in (now | shared.added.epochs_by_question).items()
            if results
            for rule in critical_rules(results, before.get(id, ()), limited)
        ],
        dropped=shared.dropped,
        obstacles=obstacles,
        unfinished=[run.system for run in (new.whole, old) if run.missing or not run.graded_values],
    )


def _words(results: Sequence[Result]) -> set[tuple[str, ...]]:
    """For each answer, all that the system gave its judges to read."""
    return {
        (r.answer, *(f"{s.number} {s.as_cited()} {s.text}" for s in r.main.grading.answer.sources))
        for r in results
    }


def _same_epoch_first(olds: Sequence[Result], new: Result) -> list[Result]:
    return sorted(olds, key=lambda old: old.epoch != new.epoch)


def _without_judges_noise(new: Result, olds: Sequence[Result]) -> Result:
    """An answer that did not change keeps its old grades, since it cannot have got worse."""
    for old in _same_epoch_first(olds, new):
        is_whole = not (new.is_ungraded or old.is_ungraded) and [*new.scores] == [*old.scores]
        if new.answer and is_whole and _words([new]) == _words([old]):
            return dataclasses.replace(new, main=old.main, scores=old.scores, bounds=old.bounds)
    return new


def _without_silence(new: Run, old: Run) -> Run:
    """An empty reply keeps the old answer's faults, so that it cannot offset new ones elsewhere."""
    results = [
        next(iter(_same_epoch_first(old.epochs_by_question[r.id], r)), r) if r.is_empty else r
        for r in new.results
    ]
    return dataclasses.replace(new, results=results)
