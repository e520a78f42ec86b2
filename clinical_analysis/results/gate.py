"""The release gate of `compare --margin`. All that is unknown counts against the new build."""

import dataclasses
from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from statistics import fmean
from typing import NamedTuple

from clinical_analysis.results.comparison import worst_case_difference
from clinical_analysis.results.faults import Check, FaultKind, checks_of, count_faults, new_in
from clinical_analysis.results.shared_questions import SharedQuestions
from clinical_analysis.results.statistics.differences import Difference, paired, questions_needed
from clinical_analysis.results.statistics.estimate import Bounded
from clinical_analysis.results.summary import headline_of
from clinical_analysis.runs.benchmarks import CONFIRMED
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_evals.records import Record

_ROUNDING = 1e-9


class Status(StrEnum):
    """How a build stands against one of the gate's rules, or against them all. Worst first."""

    FAILED = "failed"
    NOT_SHOWN = "not shown"
    """More questions, or the missing grades, could yet let it pass."""
    PASSED = "passed"

    @property
    def rank(self) -> int:
        return list(Status).index(self)


class ScoreRule(Difference):
    """The new build minus the old at its worst. It must be shown to be within the margin."""

    label: str
    status: Status
    builds: list[Bounded]
    """The old and the new build's own figures, unless they share no question."""
    is_known: bool
    """Whether no missing grade could move the difference."""
    margin_shown: float
    """The margin, in points, beyond which these questions would let it pass."""
    questions_needed: int | None
    """If it is known and yet not shown, about how many questions would show it."""


class FaultRule(Record):
    """The share of answers with one kind of fault. It must not rise by more than the margin."""

    kind: FaultKind
    wording: str = ""
    """The words of a penalty that many questions have, if the rule is on that one alone."""
    only_new: bool = False
    """Whether the rule is on the penalties that the old build never triggered."""
    status: Status
    at_least: float = 1
    """The shares are of answers with this many such faults or more. Penalties count in points."""
    old: float
    new: float
    undecided: float = 0
    """The further share of the new build's answers that may have the fault."""


class CriticalRule(Check):
    """One thing that a critical question must not newly fail, as the new build's answer has it."""

    status: Status
    failed_before: bool

    @property
    def is_met(self) -> bool:
        return self.status is Status.PASSED and not self.is_fault


class Gate(Record):
    """The decision on a new build, with each rule that it was held to."""

    status: Status
    passed: bool
    reasons: Sequence[str] = ()
    """Why it did not pass. `render.decision.reasons` words them."""
    margin: float
    """In points out of 100."""
    unchanged: list[str]
    """The questions whose answers did not change."""
    same_answers: bool
    """Whether every answer is word for word the old one, which leaves nothing to chance."""
    is_older: bool
    """Whether the new build answered before the old one, as if the two were swapped."""
    scores: list[ScoreRule]
    """On the headline, and on the confirmed top rating if either build has it."""
    faults: list[FaultRule]
    critical: list[CriticalRule]
    obstacles: list[str]
    """The settings that keep the runs from being comparable."""
    unfinished: list[str]
    """The systems whose run is unfinished, or has nothing graded."""


class _Extent(NamedTuple):
    """How many faults of one kind an answer has. Penalties count in points."""

    found: float
    most: float
    """With all that grading it again could find."""
    unverifiable: int = 0
    """The further sources that no look-up could settle."""


class _Finding(NamedTuple):
    """How far one answer fails one critical requirement, surely and at most."""

    check: Check
    found: float
    most: float


def gate(shared: SharedQuestions, margin: float) -> Gate:
    """Hold the first run, the new build, to every rule."""
    new, old = shared.a, shared.b
    obstacles = list(shared.differing_settings) or [
        check
        for check in ("citation_check", "fact_check")
        if old.check_settings(check) not in ({}, new.check_settings(check))
    ]
    if not obstacles:
        # An answer that did not change cannot have got worse. People's verdicts hold for both.
        old = old.with_results(lambda result: _take_grades(result, shared.a, only_corrected=True))
        new = new.with_results(lambda result: _take_grades(result, old))
    now, before = new.epochs_by_question, old.epochs_by_question
    unchanged = [id for id, own in now.items() if own and _words(own) == _words(before[id])]
    same = 0 < len(unchanged) == len(new.asked)
    scores = [_score_rule(new, old, margin, same)]
    if new.statement_check or old.statement_check:
        scores.append(_score_rule(new.confirmed, old.confirmed, margin, same))
    checked = count_faults([*new.results, *old.results, *shared.added.results])
    kinds = [kind for kind in checked if kind is not FaultKind.CRITICAL]
    # An empty reply keeps the old answer's faults, so that it cannot offset new ones elsewhere.
    spoken = new.with_results(lambda r: _counterparts(r, before[r.id])[0] if r.is_empty else r)
    faults = [_fault_rule(kind, spoken, old, margin) for kind in kinds]
    if not any(rule.kind is FaultKind.PENALTY and rule.status is Status.FAILED for rule in faults):
        faults += _offset_penalties(spoken, old, margin)
    critical = [
        rule
        for id, results in (now | shared.added.epochs_by_question).items()
        if results
        for rule in _critical_rules(results, before.get(id, ()), kinds)
    ]
    unfinished = [run.system for run in (new.whole, old) if run.missing or not run.graded_values]
    rules: list[ScoreRule | FaultRule | CriticalRule] = [*scores, *faults, *critical]
    found = {rule.status for rule in rules}
    if not obstacles and (shared.dropped or Status.FAILED in found):
        status = Status.FAILED
    elif obstacles or unfinished or Status.NOT_SHOWN in found:
        status = Status.NOT_SHOWN
    else:
        status = Status.PASSED
    return Gate(
        status=status,
        passed=status is Status.PASSED,
        margin=margin,
        unchanged=unchanged,
        same_answers=same,
        is_older=new.whole.answered_at[-1] < old.whole.answered_at[0],
        scores=scores,
        faults=faults,
        critical=critical,
        obstacles=obstacles,
        unfinished=unfinished,
    )


def _words(results: Sequence[Result]) -> set[tuple[str, ...]]:
    """For each answer, all that the system gave its judges to read."""
    return {
        (r.answer, *(f"{s.number} {s.as_cited()} {s.text}" for s in r.main.grading.answer.sources))
        for r in results
    }


def _counterparts(own: Result, others: Sequence[Result]) -> list[Result]:
    """The other build's answers, that of the same epoch first. Without any, the answer itself."""
    return sorted(others, key=lambda other: other.epoch != own.epoch) or [own]


def _take_grades(own: Result, giver: Run, only_corrected: bool = False) -> Result:
    """The result with the other run's grades, if that has the same answer and both are graded."""
    for its in _counterparts(own, giver.epochs_by_question[own.id]):
        is_whole = not (own.is_ungraded or its.is_ungraded) and [*own.scores] == [*its.scores]
        is_same = own.answer and is_whole and _words([own]) == _words([its])
        if is_same and (its.is_corrected or not only_corrected):
            return dataclasses.replace(own, main=its.main, scores=its.scores, bounds=its.bounds)
    return own


def _score_rule(new: Run, old: Run, margin: float, same_answers: bool) -> ScoreRule:
    """Hold the new build to the margin. With the same answers, no interval is needed."""
    worst, opposite = worst_case_difference(new, old), worst_case_difference(old, new)
    scale, needed = new.headline.scale, None
    behind = 0 - scale * (worst.mean if same_answers else worst.ci_low)
    is_known = abs(worst.mean + opposite.mean) < _ROUNDING
    if behind < margin - _ROUNDING or (same_answers and behind < _ROUNDING):
        status = Status.PASSED
    elif opposite.shows_lead and scale * opposite.mean >= margin:
        status = Status.FAILED
    else:
        status = Status.NOT_SHOWN
        if is_known:
            differences = [new.worst_cases[id] - old.best_cases[id] for id in new.asked]
            needed = questions_needed(differences, new.headline.proportion, margin / scale)
    return ScoreRule(
        **dict(worst),
        label=new.headline.label,
        status=status,
        builds=[headline_of(run) for run in (old, new) if run.asked],
        is_known=is_known,
        margin_shown=behind,
        questions_needed=needed,
    )


def _fault_rule(kind: FaultKind, new: Run, old: Run, margin: float, wording: str = "") -> FaultRule:
    """Hold one kind of fault to the margin.

    An answer that already had a fault can gain another, or swap a light penalty for a heavy one.
    So the share is tested at every extent, and the least one with the worst status is returned.
    """
    ours, theirs = ([_extent(r, kind, wording) for r in run.results] for run in (new, old))

    def test(at_least: float) -> FaultRule:
        def share(counts: Iterable[float]) -> float:
            return fmean([count >= at_least for count in counts] or [0])

        now, before = share(e.found for e in ours), share(e.found for e in theirs)
        may_be = share(e.most + e.unverifiable for e in ours)
        # A source that cannot be verified stays undecided, so the old build's offset the new's.
        worst = max(now - before, may_be - share(e.found + e.unverifiable for e in theirs))
        best = now - share(e.most for e in theirs)
        status = _status_of(100 * worst - margin, 100 * best - margin)
        if status is Status.FAILED and may_be_chance(at_least):
            status = Status.NOT_SHOWN
        rule = FaultRule(kind=kind, wording=wording, status=status, old=before, new=now)
        return rule.model_copy(update={"at_least": float(at_least), "undecided": may_be - now})

    def may_be_chance(at_least: float) -> bool:
        """A serious fault is put down to chance only if it also went away in some question."""

        def has_it(result: Result) -> bool:
            return _extent(result, kind, wording).found >= at_least

        rise = paired(new.by_question(has_it), old.by_question(has_it), proportion=True)
        return not rise.shows_lead and (rise.losses > 0 or not kind.is_serious)

    first, *others = map(test, sorted({1, *(n for e in ours for n in (e.found, e.most) if n)}))
    others = [rule for rule in others if kind.is_serious or rule.status is Status.FAILED]
    return min([first, *others], key=lambda rule: rule.status.rank)


def _offset_penalties(new: Run, old: Run, margin: float) -> list[FaultRule]:
    """The rules that some penalties break, though the mending of others hides it in the total."""

    def triggered(result: Result) -> set[str]:
        return {item.text for item in result.items if item.is_penalty and item.met}

    counts = Counter(text for result in new.results for text in triggered(result))
    recurring = sorted(text for text, count in counts.items() if count > new.epochs)
    alone = (_fault_rule(FaultKind.PENALTY, new, old, margin, text) for text in recurring)
    if failed := [rule for rule in alone if rule.status is Status.FAILED]:
        return failed
    # Where each question has penalties of its own, only a clear fall makes up for new ones.
    seen = {item.text for r in old.results for item in r.items if item.met is not False}
    share = fmean([bool(triggered(result) - seen) for result in new.results] or [0])
    before, now = (run.by_question(lambda result: bool(triggered(result))) for run in (old, new))
    fall = paired(before, now, proportion=True)
    if 100 * share - margin < _ROUNDING or fall.shows_lead:
        return []
    status = Status.NOT_SHOWN if fall.wins else Status.FAILED
    return [FaultRule(kind=FaultKind.PENALTY, only_new=True, status=status, old=0, new=share)]


def _extent(result: Result, kind: FaultKind, wording: str = "") -> _Extent:
    """Measure one kind of fault in an answer. One that was lost, or not checked, may have it."""
    if result.is_empty:
        return _Extent(0, 0)
    if kind is FaultKind.PENALTY:
        items = (item for item in result.items if item.is_penalty and wording in ("", item.text))
        lost = [(-(item.points or 0), item.met) for item in items]
        return _Extent(sum(n for n, met in lost if met), sum(n for n, m in lost if m is not False))
    if count := count_faults([result]).get(kind):
        return _Extent(count.found, count.found + count.open, count.unverifiable)
    return _Extent(0, 1)


def _critical_rules(
    news: Sequence[Result], olds: Sequence[Result], kinds: Sequence[FaultKind]
) -> Iterator[CriticalRule]:
    """Hold one question to what is critical in either run. A new one has failed nothing before."""
    is_critical = any(result.is_critical for result in (*news, *olds))
    items = {id for result in (*news, *olds) for id in result.critical_items}

    def assess(result: Result) -> dict[object, _Finding]:
        marked = dataclasses.replace(result, is_critical=is_critical, critical_items=items)
        return {(f.check.kind, f.check.item_id): f for f in _findings(marked, kinds)}

    now, before = [*map(assess, news)], [*map(assess, olds)]
    for result, own in zip(news, now, strict=True):
        if result.is_empty:  # saying nothing mends nothing
            earlier = assess(_counterparts(result, olds)[0])
            own |= {key: finding for key, finding in earlier.items() if finding.found}
    fresh = {(fault.kind, fault.item_id): fault for fault in new_in(news, olds)[::-1]}
    for key, (check, *_) in ChainMap(*now, *before).items():
        unknown = _Finding(check.model_copy(update={"is_fault": None}), 0, 1)
        ours = [epoch.get(key, unknown) for epoch in now]
        theirs = [epoch.get(key, unknown) for epoch in before] or [_Finding(check, 0, 0)]
        at_worst = fmean(f.most for f in ours) - fmean(f.found for f in theirs)
        at_best = fmean(f.found for f in ours) - fmean(f.most for f in theirs)
        shown = max(ours, key=lambda finding: finding.found).check
        if key in fresh and check.kind is not FaultKind.CRITICAL:
            shown, at_worst = fresh[key], 1  # it may be graver than one whose place it takes
        failed_before = any(finding.found for finding in theirs)
        status = _status_of(at_worst, at_best)
        yield CriticalRule(**dict(shown), status=status, failed_before=failed_before)


def _findings(result: Result, kinds: Sequence[FaultKind]) -> Iterator[_Finding]:
    """Besides its items, a critical question needs its confirmation, and no other fault."""
    checks = checks_of(result)
    required = checks.get(FaultKind.CRITICAL, [])
    if result.is_critical and result.is_rated and result.statement_check:
        (check,) = checks_of(result.confirmed)[FaultKind.CRITICAL]
        required.append(check.model_copy(update={"item_id": CONFIRMED.key, "reason": ""}))
    for check in required:
        yield _Finding(check, bool(check.is_fault), check.is_fault is not False)
    for kind in kinds if result.is_critical else ():
        # Its penalties are critical items, and a rubric does not ask that all be sourced.
        if kind is not FaultKind.PENALTY and (kind.is_serious or result.is_rated):
            faults = (check for check in checks.get(kind, ()) if check.is_fault)
            found, most, _ = _extent(result, kind)
            yield _Finding(next(faults, Check(kind=kind, question_id=result.id)), found, most)


def _status_of(worst_excess: float, best_excess: float) -> Status:
    """The status of a figure, by how far it is over its limit in the worst and the best case."""
    if worst_excess < _ROUNDING:
        return Status.PASSED
    return Status.FAILED if best_excess > _ROUNDING else Status.NOT_SHOWN
