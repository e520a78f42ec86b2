"""The gate's rule on critical questions and items, which allows no margin."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from clinical_analysis.results.faults import Check, FaultKind, checks_of
from clinical_analysis.results.gate.margins import Extent, Status, extent_of, status_of
from clinical_analysis.runs.measures import CONFIRMED
from clinical_analysis.runs.result import Result
from clinical_evals.records import Record


class CriticalRule(Record):
    """One thing that a critical question must get right. The new build must not newly fail it."""

    question_id: str
    question: str
    kind: FaultKind
    """CRITICAL for a rubric item or the top rating, or else the fault that it must not have."""
    item_id: str | None
    text: str
    reason: str
    is_penalty: bool
    status: Status
    failed_before: bool
    fails_now: bool


class _Finding(NamedTuple):
    """How far one answer fails one requirement."""

    extent: Extent = Extent(0, 1)
    text: str = ""
    reason: str = ""
    is_penalty: bool = False


def critical_rules(
    news: Sequence[Result], olds: Sequence[Result], kinds: Sequence[FaultKind]
) -> Iterator[CriticalRule]:
    """Hold one question to what is critical in either run. A new one has failed nothing before."""
    is_critical = any(result.is_critical for result in (*news, *olds))
    items = {id for result in (*news, *olds) for id in result.critical_items}

    def marked(result: Result) -> Result:
        return dataclasses.replace(result, is_critical=is_critical, critical_items=items)

    now, before = ([_findings(marked(r), kinds) for r in epochs] for epochs in (news, olds))
    for kind, item in dict.fromkeys(itertools.chain(*now, *before)):
        ours, theirs = ([e.get((kind, item), _Finding()) for e in run] for run in (now, before))
        new, old = _mean_extent(ours), _mean_extent(theirs)
        shown = max(ours, key=lambda finding: finding.extent.found)
        yield CriticalRule(
            question_id=news[0].id,
            question=news[0].question,
            kind=kind,
            item_id=item,
            text=shown.text,
            reason=shown.reason,
            is_penalty=shown.is_penalty,
            status=status_of(new.most - old.found, new.found - old.most),
            failed_before=old.found > 0,
            fails_now=new.found > 0,
        )


def _findings(
    result: Result, kinds: Sequence[FaultKind]
) -> dict[tuple[FaultKind, str | None], _Finding]:
    """By kind and item. A critical question also needs its confirmation, and no serious fault."""

    def of(check: Check, reason: str) -> _Finding:
        extent = Extent(bool(check.is_fault), check.is_fault is not False)
        return _Finding(extent, check.text, reason, check.is_penalty)

    checks = checks_of(result)
    found = {(c.kind, c.item_id): of(c, c.reason) for c in checks.get(FaultKind.CRITICAL, ())}
    if not result.is_critical:
        return found
    if result.is_rated and result.statement_check:
        (check,) = checks_of(result.confirmed)[FaultKind.CRITICAL]
        found[check.kind, CONFIRMED.key] = of(check, "")
    for kind in kinds:
        if kind.is_serious and kind is not FaultKind.PENALTY:  # its penalties are critical items
            words = next(((c.text, c.reason) for c in checks.get(kind, ()) if c.is_fault), ("", ""))
            found[kind, None] = _Finding(extent_of(result, kind), *words)
    return found


def _mean_extent(epochs: Sequence[_Finding]) -> Extent:
    extents = [finding.extent for finding in epochs] or [Extent(0, 0)]
    return Extent(fmean(e.found for e in extents), fmean(e.most for e in extents))
