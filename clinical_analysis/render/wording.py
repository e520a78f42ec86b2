"""The labels and phrases that the terminal, the pages and the files share."""

import math
from collections.abc import Mapping, Sequence

from clinical_analysis.output.table import Cell
from clinical_analysis.output.terminal import number
from clinical_analysis.results.faults import Check, Count, FaultKind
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
    """A critical item is missed by not saying a thing, and a critical penalty by saying one."""
    is_critical_penalty = fault.kind is FaultKind.CRITICAL and fault.is_penalty
    return "critical penalty" if is_critical_penalty else FAULT_NOUNS[fault.kind][0]


def name_faults(kind: FaultKind, count: int) -> str:
    """Such as "3 invented citations"."""
    return f"{count} {FAULT_NOUNS[kind][count != 1]}"


def serious_faults(counts: Mapping[FaultKind, Count]) -> list[str]:
    """A phrase for each serious kind that was found, worst first."""
    return [name_faults(kind, c.found) for kind, c in counts.items() if kind.is_serious and c.found]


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
