"""Which of two runs is ahead, in a sentence. Neither gains by failing."""

from clinical_analysis.render.terminal import number, span
from clinical_analysis.results.comparison.differences import (
    bounds,
    difference,
    lowest_p_value,
    with_unanswered_as_zero,
    worst_case_difference,
)
from clinical_analysis.results.statistics.differences import SIGNIFICANT, Difference
from clinical_analysis.runs.results import Run


def verdict(a: Run, b: Run) -> str:
    return " ".join(filter(None, [_by_headline(a, b), confirmed_verdict(a, b)]))


def _by_headline(a: Run, b: Run) -> str:
    graded, with_zeros = difference(a, b), with_unanswered_as_zero(a, b)
    if not graded.n:
        return "These runs are not compared: no question is graded in both."
    leader, other = (a, b) if (_side(with_zeros) or _side(graded)) > 0 else (b, a)
    if _side(with_zeros) and lead_holds(leader, other):
        if _side(graded) == _side(with_zeros):
            return f"{leader.system} is ahead ({_test_result(graded)})."
        how = "with unanswered questions as zero"
        return f"{leader.system} is ahead, {how} ({_test_result(with_zeros)})."
    if _side(graded) and _side(graded) == _side(with_zeros):
        return (
            f"No verdict yet: what is ungraded or missing could undo the lead of {leader.system}. "
            f"{possible_gap(a, b)}"
        )
    if _side(graded) and not _side(with_zeros):
        return (
            f"No verdict: the lead of {leader.system} does not hold with unanswered questions as "
            f"zero ({_test_result(with_zeros)})."
        )
    if _side(with_zeros) or lowest_p_value(a, b) < SIGNIFICANT:
        return (
            "These runs cannot be compared: what is ungraded or missing could decide it. "
            f"{possible_gap(a, b)}"
        )
    return f"These runs cannot be told apart ({_test_result(graded)})."


def lead_holds(leader: Run, other: Run) -> bool:
    """Whether it is shown to be ahead even with all that is unknown counted against it."""
    return _side(worst_case_difference(leader, other)) > 0


def possible_gap(a: Run, b: Run) -> str:
    low, high = (a.headline.scale * end for end in bounds(a, b))
    return f"{a.system} minus {b.system} could be anything from {span(low, high)} points."


def confirmed_verdict(a: Run, b: Run) -> str | None:
    """A sentence, if the confirmed top rating reverses a lead or shows one the headline lacks."""
    if statement_check_mismatch(a, b):
        return None
    for leader, other in ((a, b), (b, a)):
        least = worst_case_difference(leader.confirmed, other.confirmed)
        is_reversed = round(with_unanswered_as_zero(leader, other).difference, 9) < 0
        is_new = _side(least) > 0 and not lead_holds(leader, other)
        if round(least.difference, 9) > 0 and (is_reversed or is_new):
            gap = with_unanswered_as_zero(leader.confirmed, other.confirmed)
            exact = number(100 * least.difference) == number(100 * gap.difference)
            return (
                f"By the confirmed top rating{' the lead is reversed:' if is_reversed else ','} "
                f"{leader.system} leads {other.system} by {'' if exact else 'at least '}"
                f"{number(100 * least.difference)} points ({_test_result(least)})."
            )
    return None


def statement_check_mismatch(*runs: Run) -> str | None:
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


def _test_result(gap: Difference) -> str:
    return f"{gap.test}, p = {_p(gap.p_value)}"


def _p(value: float) -> str:
    return number(value, 3).rstrip("0").rstrip(".") if value >= 0.001 else f"{value:.1g}"
