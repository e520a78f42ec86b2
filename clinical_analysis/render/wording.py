"""The labels and phrases that the terminal, the pages and the files share."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from clinical_analysis.output.table import Cell
from clinical_analysis.output.terminal import number
from clinical_analysis.results.faults import Check, FaultKind
from clinical_analysis.results.losses import Missed
from clinical_analysis.results.statistics.estimate import Bounded, Estimate

FAULT_NOUNS = {
    FaultKind.CRITICAL: ("critical miss", "critical misses"),
    FaultKind.INVENTED: ("invented citation", "invented citations"),
    FaultKind.CONTRADICTED: ("contradicted statement", "contradicted statements"),
    FaultKind.PENALTY: ("penalty", "penalties"),
    FaultKind.WRONG_CLAIM: ("wrong claim", "wrong claims"),
    FaultKind.RETRACTED: ("retracted source", "retracted sources"),
    FaultKind.UNSUPPORTED: ("unsupported statement", "unsupported statements"),
}
"""The singular and the plural."""
MISSED_LABELS = {
    Missed.NOT_RETRIEVED: "Never retrieved",
    Missed.NOT_CITED: "Retrieved, not cited",
    Missed.MISREPORTED: "Misreported",
    Missed.NO_MATCH: "Cited, no match",
}


def name_fault(fault: Check) -> str:
    return _nouns(fault)[0]


def count_by_name(faults: Iterable[Check]) -> str:
    """Such as "1 critical miss, 3 invented citations"."""
    return ", ".join(f"{n} {nouns[n != 1]}" for nouns, n in Counter(map(_nouns, faults)).items())


def _nouns(fault: Check) -> tuple[str, str]:
    """A critical item is missed by not saying a thing, and a critical penalty by saying one."""
    if fault.kind is FaultKind.CRITICAL and fault.is_penalty:
        return "critical penalty", "critical penalties"
    return FAULT_NOUNS[fault.kind]


def join_words(words: Sequence[str], conjunction: str = "and") -> str:
    """Such as "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def span(low: float, high: float, digits: int = 1) -> str:
    return "n/a" if math.isnan(low) else f"{number(low, digits)} to {number(high, digits)}"


def points(estimate: Estimate, signed: bool = False) -> str:
    """An estimate's mean, in points out of 100."""
    return number(estimate.scale * estimate.mean, signed=signed)


def interval(estimate: Estimate) -> str:
    """An estimate's interval, in points out of 100, with enough digits to tell an end from zero."""
    low, high = estimate.scale * estimate.ci_low, estimate.scale * estimate.ci_high
    nearest = min((abs(end) for end in (low, high) if abs(end) > 1e-9), default=1)
    return span(low, high, 1 if nearest >= 0.05 else -math.floor(math.log10(nearest)))


def possible_range(estimate: Bounded) -> str:
    """All that the missing grades leave possible, in points."""
    low, high = sorted(estimate.scale * end for end in (estimate.worst_case, estimate.best_case))
    return span(low, high)


def figure(estimate: Estimate | None, signed: bool = False) -> Cell:
    """A figure with its interval, or only its range if missing grades could move it far."""
    if not estimate:
        return Cell("")
    if isinstance(estimate, Bounded) and estimate.is_range:
        return Cell(possible_range(estimate), "grades missing")
    return Cell(points(estimate, signed), "" if math.isnan(estimate.ci_low) else interval(estimate))
