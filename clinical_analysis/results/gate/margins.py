"""The gate's rules on scores and on faults, each of which allows a margin."""

import statistics
from collections.abc import Iterable, Sequence
from enum import StrEnum

from clinical_analysis.results.comparison import worst_case_difference
from clinical_analysis.results.faults import Count, FaultKind, count_faults
from clinical_analysis.results.statistics.differences import Difference, paired, questions_needed
from clinical_analysis.results.statistics.estimate import Bounded
from clinical_analysis.results.summary import score
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run, average_epochs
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
    status: Status
    at_least: int
    """The shares are of answers with this many such faults or more: the share that rose most."""
    old: float
    new: float
    undecided: float
    """The further share of the new build's answers that may have the fault."""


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
        if known := [ours[id] - theirs[id] for id in ours if id in theirs]:
            needed = questions_needed(known, new.headline.proportion, margin / scale)
    return ScoreRule(
        **dict(worst),
        label=new.headline.label,
        status=status,
        old=score(old).headline if old.asked else None,
        new=score(new).headline if new.asked else None,
        unknown=sum(
            run.planned - sum(r.known_value is not None for r in run.results) for run in (new, old)
        ),
        margin_shown=behind,
        questions_needed=needed,
    )


def fault_rule(kind: FaultKind, new: Run, old: Run, margin: float) -> FaultRule:
    """Hold one kind of fault to the margin.

    An answer that already had a serious fault can still get worse, so each number is tested.
    """
    ours, theirs = ([count_in_answer(r, kind) for r in run.results] for run in (new, old))
    most = max((count.found for count in ours), default=0) if kind.is_serious else 0
    rules = [_share_rule(kind, n, ours, theirs, margin) for n in range(1, max(most, 1) + 1)]
    rule = min(rules, key=lambda rule: (rule.status.rank, round(rule.old - rule.new, 9)))
    if rule.status is Status.FAILED and not kind.is_serious:
        # These are so common that chance alone moves their share by more than a usual margin.
        a, b = (
            average_epochs((r.id, bool(c.found)) for r, c in zip(run.results, own, strict=True))
            for run, own in ((new, ours), (old, theirs))
        )
        if not paired(a, b, proportion=True).shows_lead:
            return rule.model_copy(update={"status": Status.NOT_SHOWN})
    return rule


def _share_rule(
    kind: FaultKind,
    at_least: int,
    new: Sequence[Count],
    old: Sequence[Count],
    margin: float,
) -> FaultRule:
    def share(counts: Iterable[int]) -> float:
        return statistics.fmean([count >= at_least for count in counts] or [0])

    now, before = share(c.found for c in new), share(c.found for c in old)
    may_be = share(c.found + max(c.undecided, c.unchecked_answers) for c in new)
    # A source that cannot be verified stays undecided, so the old build's offset the new's.
    worst = max(now - before, may_be - share(c.found + c.unverifiable for c in old))
    best = now - share(c.found + max(c.undecided - c.unverifiable, c.is_open) for c in old)
    status = status_of(100 * worst - margin, 100 * best - margin)
    return FaultRule(
        kind=kind, status=status, at_least=at_least, old=before, new=now, undecided=may_be - now
    )


def count_in_answer(result: Result, kind: FaultKind) -> Count:
    """Count one kind of fault. An answer that was lost, or not checked, may have it."""
    if count := count_faults([result]).get(kind):
        return count
    possible = sum(item.is_penalty for item in result.items) if kind is FaultKind.PENALTY else 1
    return Count(found=0, decided=0, undecided=0 if result.is_empty else possible)


def status_of(worst_excess: float, best_excess: float) -> Status:
    """The status of a figure, by how far it is over its limit in the worst and the best case."""
    if worst_excess < _ROUNDING:
        return Status.PASSED
    return Status.FAILED if best_excess > _ROUNDING else Status.NOT_SHOWN
