"""The gate's rules on scores and on faults, each of which allows a margin."""

import statistics
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from clinical_analysis.results.comparison import worst_case_difference
from clinical_analysis.results.faults import FaultKind, count_faults
from clinical_analysis.results.statistics.differences import Difference, paired, questions_needed
from clinical_analysis.results.statistics.estimate import Bounded
from clinical_analysis.results.summary import headline_of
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
        """A sorting key that puts the worst first."""
        return list(Status).index(self)


class ScoreRule(Difference):
    """The new build minus the old at its worst. It must be shown to be within the margin."""

    label: str
    status: Status
    old: Bounded | None
    new: Bounded | None
    """Each build's own figure, unless they share no question."""
    unknown: int
    """The answers of either build whose value is not known."""
    margin_shown: float
    """The margin, in points, beyond which these questions would let it pass."""
    questions_needed: int | None
    """If it is not shown, about how many questions would show it."""


class FaultRule(Record):
    """The share of answers with one kind of fault. It must not rise by more than the margin."""

    kind: FaultKind
    wording: str
    """The words of a penalty that many questions have, if the rule is on that one alone."""
    status: Status
    at_least: float
    """The shares are of answers with this many such faults or more. Penalties count in points."""
    old: float
    new: float
    undecided: float
    """The further share of the new build's answers that may have the fault."""


class Extent(NamedTuple):
    """How many faults of one kind an answer has. Penalties count in points."""

    found: float
    most: float
    """With all that grading it again could find."""
    unverifiable: int = 0
    """The further sources that no look-up could settle."""


def score_rule(new: Run, old: Run, margin: float, same_answers: bool) -> ScoreRule:
    """Hold the new build to the margin. With the same answers, no interval is needed."""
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
        known = [ours[id] - theirs[id] for id in ours if id in theirs]
        if known and not same_answers:
            needed = questions_needed(known, new.headline.proportion, margin / scale)
    known_answers = sum(r.known_value is not None for r in (*new.results, *old.results))
    return ScoreRule(
        **dict(worst),
        label=new.headline.label,
        status=status,
        old=headline_of(old) if old.asked else None,
        new=headline_of(new) if new.asked else None,
        unknown=new.planned + old.planned - known_answers,
        margin_shown=behind,
        questions_needed=needed,
    )


def fault_rules(kinds: Iterable[FaultKind], new: Run, old: Run, margin: float) -> list[FaultRule]:
    """A rule for each kind, and for any recurring penalty that spread while others receded."""
    rules = [_fault_rule(kind, new, old, margin) for kind in kinds]
    if any(rule.kind is FaultKind.PENALTY and rule.status is Status.FAILED for rule in rules):
        return rules
    triggered = {(i.text, r.id) for r in new.results for i in r.items if i.is_penalty and i.met}
    recurring = sorted(text for text, n in Counter(text for text, _ in triggered).items() if n > 1)
    alone = (_fault_rule(FaultKind.PENALTY, new, old, margin, text) for text in recurring)
    return [*rules, *(rule for rule in alone if rule.status is Status.FAILED)]


def _fault_rule(kind: FaultKind, new: Run, old: Run, margin: float, wording: str = "") -> FaultRule:
    """Hold one kind of fault to the margin.

    An answer that already had a fault can gain another, or swap a light penalty for a heavy one.
    So the share is tested at every extent, and the least one with the worst status is returned.
    """
    ours, theirs = ([extent_of(r, kind, wording) for r in run.results] for run in (new, old))

    def test(at_least: float) -> FaultRule:
        def share(counts: Iterable[float]) -> float:
            return statistics.fmean([count >= at_least for count in counts] or [0])

        now, before = share(e.found for e in ours), share(e.found for e in theirs)
        may_be = share(e.most + e.unverifiable for e in ours)
        # A source that cannot be verified stays undecided, so the old build's offset the new's.
        worst = max(now - before, may_be - share(e.found + e.unverifiable for e in theirs))
        best = now - share(e.most for e in theirs)
        status = status_of(100 * worst - margin, 100 * best - margin)
        if status is Status.FAILED and may_be_chance(at_least):
            status = Status.NOT_SHOWN
        shares = {"old": before, "new": now, "undecided": may_be - now}
        return FaultRule(kind=kind, wording=wording, status=status, at_least=at_least, **shares)

    def may_be_chance(at_least: float) -> bool:
        """A serious fault is put down to chance only if it also went away in some question."""
        a, b = (
            run.by_question(lambda r: extent_of(r, kind, wording).found >= at_least)
            for run in (new, old)
        )
        rise = paired(a, b, proportion=True)
        return not rise.shows_lead and (rise.losses > 0 or not kind.is_serious)

    first, *others = map(test, sorted({1, *(n for e in ours for n in (e.found, e.most) if n)}))
    others = [rule for rule in others if kind.is_serious or rule.status is Status.FAILED]
    return min([first, *others], key=lambda rule: rule.status.rank)


def extent_of(result: Result, kind: FaultKind, wording: str = "") -> Extent:
    """Measure one kind of fault in an answer. One that was lost, or not checked, may have it."""
    if result.is_empty:
        return Extent(0, 0)
    if kind is FaultKind.PENALTY:
        items = (item for item in result.items if item.is_penalty and wording in ("", item.text))
        lost = [(-(item.points or 0), item.met) for item in items]
        return Extent(sum(n for n, met in lost if met), sum(n for n, m in lost if m is not False))
    if count := count_faults([result]).get(kind):
        return Extent(count.found, count.found + count.open, count.unverifiable)
    return Extent(0, 1)


def status_of(worst_excess: float, best_excess: float) -> Status:
    """The status of a figure, by how far it is over its limit in the worst and the best case."""
    if worst_excess < _ROUNDING:
        return Status.PASSED
    return Status.FAILED if best_excess > _ROUNDING else Status.NOT_SHOWN
