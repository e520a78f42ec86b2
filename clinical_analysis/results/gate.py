"""The release gate of `compare --margin`. All that is unknown counts against the new build."""

import dataclasses
import itertools
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum

from pydantic import computed_field

from clinical_analysis.results.comparison import worst_case_difference
from clinical_analysis.results.faults import Check, FaultKind, checks_of, is_unchecked
from clinical_analysis.results.shared_questions import SharedQuestions
from clinical_analysis.results.statistics.differences import Difference, questions_needed
from clinical_analysis.runs.measures import CONFIRMED
from clinical_analysis.runs.results import Result, Run
from clinical_evals.records import Record

_LIMITED_KINDS = [k for k in FaultKind if k.is_serious and k is not FaultKind.CRITICAL]
_ROUNDING = 1e-9


class Status(StrEnum):
    """How a build stands against one of the gate's rules, or against them all. Worst first."""

    FAILED = "failed"
    NOT_SHOWN = "not shown"
    """More questions, or the missing grades, could yet let it pass."""
    PASSED = "passed"


class ScoreRule(Difference):
    """The new build minus the old at its worst. It must be shown to be within the margin."""

    measure: str
    status: Status
    unknown: int
    """The answers of either build whose value is not known."""
    margin_shown: float
    """The margin, in points, beyond which these questions would let it pass."""
    questions_needed: int | None
    """If it is not shown, about how many questions would show it."""


class FaultRule(Record):
    """The share of answers with one kind of fault. It must not rise by more than the margin."""

    kind: FaultKind
    status: Status
    at_least: int
    """The shares are of answers with this many such faults or more: the share that rose most."""
    old: float
    new: float
    undecided: float
    """The further share of the new build's answers that may have the fault."""


class CriticalRule(Record):
    """One thing that a critical question must get right. The new build must not newly fail it."""

    question_id: str
    question: str
    kind: FaultKind
    """CRITICAL for a rubric item or the top rating, or else the fault that it must not have."""
    item_id: str | None
    text: str
    reason: str
    status: Status
    failed_before: bool
    fails_now: bool


class Gate(Record):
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
    before, obstacles = _by_question(old), list(shared.differing_settings)
    for check in () if obstacles else ("citation_check", "fact_check"):
        ours, theirs = new.check_settings(check), old.check_settings(check)
        if ours and theirs and ours != theirs:
            obstacles.append(check)
    if not obstacles:
        results = [_without_judges_noise(result, before[result.id]) for result in new.results]
        new = dataclasses.replace(new, results=results)
    now = _by_question(new)
    unchanged = [id for id in now if {*map(_words, now[id])} == {*map(_words, before[id])}]
    same = 0 < len(unchanged) == len(new.asked)
    has_confirmed = new.statement_check or old.statement_check
    kinds = {
        kind
        for run in (new, old, shared.added)
        for result in run.results
        for kind in checks_of(result)
    }
    limited = [kind for kind in _LIMITED_KINDS if kind in kinds]
    return Gate(
        margin=margin,
        same_answers=same,
        unchanged=unchanged,
        gap=_score_rule(new, old, margin, same),
        confirmed_gap=(
            _score_rule(new.confirmed, old.confirmed, margin, same) if has_confirmed else None
        ),
        faults=[_fault_rule(kind, new, old, margin) for kind in limited],
        critical=[
            rule
            for id, results in (now | _by_question(shared.added)).items()
            for rule in _critical_rules(results, before[id], limited)
        ],
        dropped=shared.dropped,
        obstacles=obstacles,
        unfinished=[
            run.system
            for run in (new.whole_run or new, old)
            if run.missing or not run.graded_values
        ],
    )


def _by_question(run: Run) -> defaultdict[str, list[Result]]:
    results = defaultdict(list)
    for result in run.results:
        results[result.id].append(result)
    return results


def _words(result: Result) -> tuple[str, ...]:
    """All that the system gave its judges to read."""
    sources = result.main.grading.answer.sources
    return result.answer, *(f"{s.number} {s.as_cited()} {s.text}" for s in sources)


def _without_judges_noise(new: Result, olds: Sequence[Result]) -> Result:
    """An answer that did not change keeps its old grades, since it cannot have got worse."""
    for old in sorted(olds, key=lambda old: old.epoch != new.epoch):
        is_whole = not (new.is_ungraded or old.is_ungraded) and [*new.scores] == [*old.scores]
        if new.answer and is_whole and _words(new) == _words(old):
            return dataclasses.replace(new, main=old.main, scores=old.scores, bounds=old.bounds)
    return new


def _score_rule(new: Run, old: Run, margin: float, same_answers: bool) -> ScoreRule:
    worst, opposite = worst_case_difference(new, old), worst_case_difference(old, new)
    scale, needed = new.headline.scale, None
    behind = 0 - scale * (worst.mean if same_answers else worst.ci_low)
    if behind < margin - _ROUNDING or (same_answers and behind < _ROUNDING):
        status = Status.PASSED
    elif opposite.shows_lead and scale * opposite.mean >= margin:
        status = Status.FAILED
    else:
        status = Status.NOT_SHOWN
        ours, theirs = new.known_values, old.known_values
        if known := [ours[id] - theirs[id] for id in ours if id in theirs]:
            needed = questions_needed(known, new.headline.proportion, margin / scale)
    return ScoreRule(
        **dict(worst),
        measure=new.headline.key,
        status=status,
        unknown=sum(
            run.planned - sum(r.known_value is not None for r in run.results) for run in (new, old)
        ),
        margin_shown=behind,
        questions_needed=needed,
    )


def _fault_rule(kind: FaultKind, new: Run, old: Run, margin: float) -> FaultRule:
    """Answers that already had one such fault can still get worse, so each count is tested."""
    ours, theirs = ([_count(result, kind) for result in run.results] for run in (new, old))
    rules = []
    for at_least in range(1, max([1, *(count.found for count in ours)]) + 1):

        def share(counts: Iterable[int], at_least: int = at_least) -> float:
            return statistics.fmean([count >= at_least for count in counts] or [0])

        now, may_be = share(c.found for c in ours), share(c.most for c in ours)
        before = share(c.found for c in theirs)
        may_have_been = share(c.most - c.unverifiable for c in theirs)
        # A source that cannot be verified stays undecided, so the old build's offset the new's.
        unverifiable = share(c.found + c.unverifiable for c in theirs)
        worst = max(now - before, may_be - unverifiable)
        status = _status(100 * worst - margin, 100 * (now - may_have_been) - margin)
        fields = {"old": before, "new": now, "undecided": may_be - now}
        rules.append((worst, FaultRule(kind=kind, status=status, at_least=at_least, **fields)))
    return min(rules, key=lambda rule: (list(Status).index(rule[1].status), -round(rule[0], 9)))[1]


class _Count(Record):
    """The faults of one kind in one answer."""

    found: int = 0
    most: int = 0
    """With those that are undecided."""
    unverifiable: int = 0


def _count(result: Result, kind: FaultKind) -> _Count:
    if result.is_empty:
        return _Count()
    if (checks := checks_of(result).get(kind)) is None:  # it was lost, or this check was not run
        penalties = sum(item.is_penalty for item in result.items)
        return _Count(most=penalties if kind is FaultKind.PENALTY else 1)
    return _Count(
        found=sum(check.is_fault is True for check in checks),
        most=sum(check.is_fault is not False for check in checks) or is_unchecked(result, kind),
        unverifiable=sum(_is_unverifiable(check) for check in checks),
    )


def _is_unverifiable(check: Check) -> bool:
    return bool(check.is_fault is None and check.source and check.source.status == "unverified")


def _critical_rules(
    news: Sequence[Result], olds: Sequence[Result], kinds: Sequence[FaultKind]
) -> Iterator[CriticalRule]:
    """For one question. It is critical if either run says so, and a new one has failed nothing."""
    both = [*news, *olds]
    is_critical = any(result.is_critical for result in both)
    items = {id for result in both for id in result.critical_items}
    now, before = (
        [
            _requirements(
                dataclasses.replace(r, is_critical=is_critical, critical_items=items), kinds
            )
            for r in (results if is_critical or items else ())
        ]
        for results in (news, olds)
    )
    for key in dict.fromkeys(itertools.chain(*now, *before)) if now else ():
        ours, theirs = ([epoch.get(key) for epoch in run] for run in (now, before))
        (fails, may_fail), (failed, may_have_failed) = _rates(ours), _rates(theirs)
        checks = [check for check in (*ours, *theirs) if check]
        shown = next((check for check in ours if check and check.is_fault), checks[0])
        yield CriticalRule(
            **shown.model_dump(include={"question_id", "kind", "item_id", "text", "reason"}),
            question=news[0].question,
            status=_status(may_fail - failed, fails - may_have_failed),
            failed_before=failed > 0,
            fails_now=fails > 0,
        )


def _requirements(result: Result, kinds: Sequence[FaultKind]) -> dict[object, Check]:
    """A critical question must also keep its confirmation, and have no serious fault."""
    checks = checks_of(result)
    found: dict[object, Check] = {c.item_id: c for c in checks.get(FaultKind.CRITICAL, ())}
    if not result.is_critical:
        return found
    if result.is_rated and result.statement_check:
        (check,) = checks_of(result.confirmed)[FaultKind.CRITICAL]
        found[CONFIRMED.key] = check.model_copy(update={"item_id": CONFIRMED.key, "reason": ""})
    for kind in kinds:
        if kind is not FaultKind.PENALTY:  # its penalties are critical items
            count = _count(result, kind)
            is_fault = None if count.most > count.unverifiable else False
            none = Check(kind=kind, question_id=result.id, text="", reason="", is_fault=is_fault)
            found[kind] = next((check for check in checks.get(kind, ()) if check.is_fault), none)
    return found


def _rates(epochs: Sequence[Check | None]) -> tuple[float, float]:
    """The shares of a question's epochs that fail a requirement, and that may."""
    faults = [check.is_fault if check else None for check in epochs] or [False]
    return faults.count(True) / len(faults), 1 - faults.count(False) / len(faults)


def _status(worst_excess: float, best_excess: float) -> Status:
    """The status of a figure, by how far it is over its limit in the worst and the best case."""
    if worst_excess < _ROUNDING:
        return Status.PASSED
    return Status.FAILED if best_excess > _ROUNDING else Status.NOT_SHOWN
