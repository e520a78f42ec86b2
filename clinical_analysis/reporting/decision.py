"""Which of two runs is ahead, and whether the first may be released. Neither gains by failing."""

import math
from collections import Counter
from collections.abc import Iterator

from clinical_analysis.logs.results import Run, differing_settings
from clinical_analysis.output.terminal import number, span
from clinical_analysis.reporting.gaps import (
    bounds,
    difference,
    least_for_first,
    lowest_p_value,
    with_unanswered_as_zero,
)
from clinical_analysis.statistics.differences import SIGNIFICANT, Difference
from clinical_evals.records import Record
from clinical_evals.scoring.gaps import Gap


class Gate(Record):
    passed: bool
    reasons: list[str]
    """Why it did not pass."""
    margin: float
    """In points out of 100."""
    gap: Difference
    """A minus B, with all that is unknown counted against A."""
    confirmed_gap: Difference | None
    """The same for the confirmed top rating, where the gate holds on that too."""
    note: str | None
    """Why it went by the headline alone, on a benchmark that has a confirmed top rating."""


def verdict(a: Run, b: Run) -> str:
    return " ".join(filter(None, [_by_headline(a, b), confirmed_verdict(a, b)]))


def _by_headline(a: Run, b: Run) -> str:
    graded, with_zeros = difference(a, b), with_unanswered_as_zero(a, b)
    if not graded.n:
        return "These runs are not compared: no question is graded in both."
    leader, other = (a, b) if (_side(with_zeros) or _side(graded)) > 0 else (b, a)
    if _side(with_zeros) and lead_holds(leader, other):
        if _side(graded) == _side(with_zeros):
            return f"{leader.system} is ahead ({_evidence(graded)})."
        how = "with unanswered questions as zero"
        return f"{leader.system} is ahead, {how} ({_evidence(with_zeros)})."
    if _side(graded) and _side(graded) == _side(with_zeros):
        return (
            f"No verdict yet: what is ungraded or missing could undo the lead of {leader.system}. "
            f"{possible_gap(a, b)}"
        )
    if _side(graded) and not _side(with_zeros):
        return (
            f"No verdict: the lead of {leader.system} does not hold with unanswered questions as "
            f"zero ({_evidence(with_zeros)})."
        )
    if _side(with_zeros) or lowest_p_value(a, b) < SIGNIFICANT:
        return (
            "These runs cannot be compared: what is ungraded or missing could decide it. "
            f"{possible_gap(a, b)}"
        )
    return f"These runs cannot be told apart ({_evidence(graded)})."


def lead_holds(leader: Run, other: Run) -> bool:
    """Whether it is shown to be ahead even with all that is unknown counted against it."""
    return _side(least_for_first(leader, other)) > 0


def possible_gap(a: Run, b: Run) -> str:
    low, high = (a.headline.scale * end for end in bounds(a, b))
    return f"{a.system} minus {b.system} could be anything from {span(low, high)} points."


def confirmed_verdict(a: Run, b: Run) -> str | None:
    """A sentence, if the confirmed top rating reverses a lead or shows one that is not there."""
    if why_not_confirmed(a, b):
        return None
    for leader, other in ((a, b), (b, a)):
        least = least_for_first(leader.confirmed, other.confirmed)
        is_reversed = round(with_unanswered_as_zero(leader, other).difference, 9) < 0
        is_new = _side(least) > 0 and not lead_holds(leader, other)
        if round(least.difference, 9) > 0 and (is_reversed or is_new):
            gap = with_unanswered_as_zero(leader.confirmed, other.confirmed)
            exact = number(100 * least.difference) == number(100 * gap.difference)
            return (
                f"By the confirmed top rating{' the lead is reversed:' if is_reversed else ','} "
                f"{leader.system} leads {other.system} by {'' if exact else 'at least '}"
                f"{number(100 * least.difference)} points ({_evidence(least)})."
            )
    return None


def why_not_confirmed(*runs: Run) -> str | None:
    """Why the runs cannot be compared on the confirmed top rating, or None if they can."""
    if lacking := [run.system for run in runs if not run.statement_check]:
        return f"the statements of {' and '.join(lacking)} were not checked"
    first, *others = (run.statement_check for run in runs)
    if differing := [name for name in first if any(o[name] != first[name] for o in others)]:
        return f"the runs' citation checks differ in {' and '.join(differing)}"
    return None


def _side(gap: Difference) -> int:
    """1 if the first run is shown to be ahead, -1 if the second is, and otherwise 0."""
    if gap.p_value >= SIGNIFICANT:
        return 0
    return 1 if gap.difference > 0 else -1


def _evidence(gap: Difference) -> str:
    return f"{gap.test}, p = {_p(gap.p_value)}"


def _p(value: float) -> str:
    return number(value, 3).rstrip("0").rstrip(".") if value >= 0.001 else f"{value:.1g}"


def gate(a: Run, b: Run, margin: float) -> Gate:
    """Passed only if A is shown to be less than `margin` points behind B."""
    gap, confirmed_gap, note = least_for_first(a, b), None, None
    reasons = [*_obstacles(a, b), *_shortfall(gap, a.headline.scale, margin)]
    counted = a, b
    if not (obstacle := why_not_confirmed(a, b)):
        confirmed_gap = least_for_first(a.confirmed, b.confirmed)
        if short := list(_shortfall(confirmed_gap, a.headline.scale, margin)):
            reasons += [f"Confirmed top rating: {reason}" for reason in short]
            counted = a.confirmed, b.confirmed
    elif a.measure.ratings:
        note = f"The gate went by the headline alone, not the confirmed top rating: {obstacle}."
    if reasons:
        reasons += _handicaps(*counted)
    return Gate(
        passed=not reasons,
        reasons=reasons,
        margin=margin,
        gap=gap,
        confirmed_gap=confirmed_gap,
        note=note,
    )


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
        yield f"The interval's lower end, {number(low, 2)} points, is not above {limit}."
        if high > -margin:
            yield (
                f"There are too few questions to tell: with {gap.n}, the interval reaches from "
                f"below {limit} up to {number(high, 2)}."
            )


def _handicaps(a: Run, b: Run) -> Iterator[str]:
    """What was counted against A besides its grades. The runs' notes have the remedies."""
    if unanswered := len(a.results) - len(a.answered):
        yield f"{a.system} left {unanswered} of {a.planned} unanswered, which count as zero."
    lacks = {
        "worst": (a, [r for r in a.answered if r.value is None]),
        "best": (b, [r for r in b.results if not r.is_empty and r.value is None]),
    }
    for case, (run, results) in lacks.items():
        for gap, count in Counter(result.gap or Gap.UNDECIDED for result in results).items():
            lack = f"{count} of {run.planned} {gap.what}"
            yield f"{run.system} has {lack}, which count at their {case}."
