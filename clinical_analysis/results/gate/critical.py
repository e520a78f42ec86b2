"""The gate's rule on critical questions and items, which allows no margin."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from clinical_analysis.results.faults import Check, FaultKind, checks_of
from clinical_analysis.results.gate.margins import Status, count_in_answer, status_of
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
    status: Status
    failed_before: bool
    fails_now: bool


def critical_rules(
    news: Sequence[Result], olds: Sequence[Result], kinds: Sequence[FaultKind]
) -> Iterator[CriticalRule]:
    """Hold one question to what is critical in either run. A new one has failed nothing before."""
    is_critical = any(result.is_critical for result in (*news, *olds))
    items = {id for result in (*news, *olds) for id in result.critical_items}
    if not is_critical and not items:
        return

    def marked(result: Result) -> Result:
        return dataclasses.replace(result, is_critical=is_critical, critical_items=items)

    now, before = ([_requirements(marked(r), kinds) for r in epochs] for epochs in (news, olds))
    for key in dict.fromkeys(itertools.chain(*now, *before)):
        ours, theirs = ([epoch.get(key) for epoch in run] for run in (now, before))
        (fails, may_fail), (failed, may_have_failed) = _rates(ours), _rates(theirs)
        checks = [check for check in (*ours, *theirs) if check]
        shown = next((check for check in ours if check and check.is_fault), checks[0])
        yield CriticalRule(
            **shown.model_dump(include={"question_id", "kind", "item_id", "text", "reason"}),
            question=news[0].question,
            status=status_of(may_fail - failed, fails - may_have_failed),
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
        if kind.is_serious and kind is not FaultKind.PENALTY:  # its penalties are critical items
            is_fault = None if count_in_answer(result, kind).is_open else False
            none = Check(kind=kind, question_id=result.id, text="", reason="", is_fault=is_fault)
            found[kind] = next((check for check in checks.get(kind, ()) if check.is_fault), none)
    return found


def _rates(epochs: Sequence[Check | None]) -> tuple[float, float]:
    """The shares of a question's epochs that fail a requirement, and that may."""
    faults = [check.is_fault if check else None for check in epochs] or [False]
    return faults.count(True) / len(faults), 1 - faults.count(False) / len(faults)
