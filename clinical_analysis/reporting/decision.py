"""Which of two runs is ahead, and whether the first may be released. Neither gains by failing."""

import math
from collections.abc import Iterator

from clinical_analysis.logs.results import Run
from clinical_analysis.reporting.gaps import difference, least_for_first, with_unanswered_as_zero
from clinical_analysis.statistics.differences import SIGNIFICANT, Difference
from clinical_evals.records import Record


class Gate(Record):
    passed: bool
    reasons: list[str]
    """Why it did not pass."""
    margin: float
    """In points out of 100."""
    gap: Difference
    """A minus B, with unanswered questions as zero and all that is unknown against A."""


def verdict(a: Run, b: Run) -> str:
    graded, with_zeros = difference(a, b), with_unanswered_as_zero(a, b)
    if not graded.n:
        return "These runs are not compared: no question is graded in both."
    if not _side(with_zeros):
        if not _side(graded):
            return f"These runs cannot be told apart ({_evidence(graded)})."
        return (
            f"No verdict: the lead of {(a if _side(graded) > 0 else b).system} does not hold "
            f"with unanswered questions as zero ({_evidence(with_zeros)})."
        )
    leader, other = (a, b) if _side(with_zeros) > 0 else (b, a)
    if _side(least_for_first(leader, other)) <= 0:
        return (
            f"No verdict yet: what is ungraded or missing could undo the lead of {leader.system}."
        )
    if _side(graded) == _side(with_zeros):
        return f"{leader.system} is ahead ({_evidence(graded)})."
    return f"{leader.system} is ahead, with unanswered questions as zero ({_evidence(with_zeros)})."


def _side(gap: Difference) -> int:
    """1 if the first run is shown to be ahead, -1 if the second is, and otherwise 0."""
    if gap.p_value >= SIGNIFICANT:
        return 0
    return 1 if gap.difference > 0 else -1


def _evidence(gap: Difference) -> str:
    return f"{gap.test}, p = {_p(gap.p_value)}"


def _p(value: float) -> str:
    return f"{value:.3f}".rstrip("0").rstrip(".") if value >= 0.001 else f"{value:.1g}"


def gate(a: Run, b: Run, margin: float) -> Gate:
    """Passed only if A is shown to be less than `margin` points behind B."""
    gap = least_for_first(a, b)
    reasons = [*_obstacles(a, b), *_shortfall(gap, a.headline.scale, margin)]
    if reasons:
        reasons += _handicaps(a, b)
    return Gate(passed=not reasons, reasons=reasons, margin=margin, gap=gap)


def differing_settings(a: Run, b: Run) -> dict[str, tuple[str, str]]:
    ours, theirs = a.settings(), b.settings()
    return {name: (ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]}


def _obstacles(a: Run, b: Run) -> Iterator[str]:
    """What no difference in scores makes up for."""
    if differing := differing_settings(a, b):
        yield f"The runs are not comparable: they differ in {', '.join(differing)}."
    if a.asked.keys() != b.asked.keys():
        yield (
            f"The runs were asked different questions: {a.system} {len(a.asked)} and {b.system} "
            f"{len(b.asked)}, with {len(a.asked.keys() & b.asked.keys())} in common."
        )
    for run in (a, b):
        if run.missing:
            yield f"The run of {run.system} is unfinished."
        elif not run.by_question(run.headline.key):
            yield f"Nothing of {run.system} is graded."


def _shortfall(gap: Difference, scale: int, margin: float) -> Iterator[str]:
    low, high, limit = scale * gap.ci_low, scale * gap.ci_high, f"{0 - margin:g}"
    if math.isnan(low):
        yield f"There are too few questions to tell: {gap.n} give no interval."
    elif round(low, 9) <= -margin:
        yield f"The interval's lower end, {low:.2f} points, is not above {limit}."
        if high > -margin:
            yield (
                f"There are too few questions to tell: with {gap.n}, the interval reaches from "
                f"below {limit} up to {high:.2f}."
            )


def _handicaps(a: Run, b: Run) -> Iterator[str]:
    """What was counted against A besides its grades."""
    if unanswered := sum(not result.answer for result in a.results):
        yield f"{a.system} left {unanswered} of {a.planned} unanswered, which count as zero."
    for run, case in ((a, "worst"), (b, "best")):
        if ungraded := sum(result.value is None for result in run.results if result.answer):
            yield (
                f"{run.system} has {ungraded} of {run.planned} ungraded, which count at their "
                f"{case}. `clinical-evals regrade LOG` grades them."
            )
    if down := sum(result.main.grading.answer.outage for result in b.results):
        yield f"{b.system} lost {down} of {b.planned} to an outage, which count at their best."
