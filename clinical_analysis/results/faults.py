"""What is wrong with an answer. Every count and list of faults comes from `checks_of`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum

from pydantic import Field

from clinical_analysis.runs.columns import BLANK, column_name
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.results import Run
from clinical_evals.judging.verdicts import Quote, Verdict
from clinical_evals.records import Record
from clinical_evals.sources.citation import Citation
from clinical_scorers.citations import support_of


class FaultKind(StrEnum):
    """Worst first."""

    CRITICAL = "critical"
    """A critical item was missed, or a critical question lacks the top rating."""
    INVENTED = "citations"
    CONTRADICTED = "statements"
    PENALTY = "penalties"
    WRONG_CLAIM = "claims"
    RETRACTED = "retracted"
    UNSUPPORTED = "unsupported"
    """A statement was not found in its sources. It may be in a part that we could not read."""

    @property
    def is_serious(self) -> bool:
        return self is not FaultKind.UNSUPPORTED


class Check(Record):
    """One rubric item, claim, citation or statement, checked for one kind of fault."""

    kind: FaultKind
    question_id: str
    item_id: str | None = None
    text: str
    reason: str
    is_fault: bool | None
    """None if it is undecided."""
    quotes: tuple[Quote, ...] = ()
    """For a statement, its sources' own words."""
    sentence: str = ""
    """For a faulty citation, the first statement that marks it."""
    source: Citation | None = Field(default=None, exclude=True)
    """For a citation, the source with what its look-up found."""


class Count(Record):
    found: int
    """Among those that were decided."""
    decided: int
    undecided: int
    unchecked_answers: int = 0
    """Answers whose entries could not be listed, and so are in none of the other counts."""
    questions: tuple[str, ...] = Field(default=(), exclude=True)
    """The questions in which any was found."""


def checks_of(result: Result) -> dict[FaultKind, list[Check]]:
    """All that the answer was checked for, by kind. A kind that no scorer looks for is absent."""
    found = {}
    if critical := list(_critical_checks(result)):
        found[FaultKind.CRITICAL] = critical
    if not result.answer:
        return found

    def add(kind: FaultKind, verdicts: Iterable[tuple[Verdict, bool | None]]) -> None:
        found[kind] = [_verdict_check(kind, result, *entry) for entry in verdicts]

    if penalties := [item for item in result.items if item.is_penalty]:
        add(FaultKind.PENALTY, ((item, item.met) for item in penalties))
    if result.fact_check:
        claims = result.fact_check.grading.verdicts
        add(FaultKind.WRONG_CLAIM, ((claim, _is_missed(claim)) for claim in claims))
    supports = [(statement, support_of(statement)) for statement in result.statements]
    # An older rule's contradictions stand, if its verdicts are on words of the answer.
    if result.citation_check and all(s.citing and s.citing.end for s in result.statements):
        add(FaultKind.CONTRADICTED, ((s, was and was == "contradicted") for s, was in supports))
    if result.statement_check:
        add(FaultKind.UNSUPPORTED, ((s, was and was == "none") for s, was in supports))
    if result.citation_check or result.main.grading.evidence == "resolved":
        for kind in FaultKind.INVENTED, FaultKind.RETRACTED:
            found[kind] = [_source_check(kind, result, source) for source in result.sources]
    return found


def faults_in(result: Result) -> list[Check]:
    """The faults that were found in an answer, worst first."""
    checks = checks_of(result)
    return [check for kind in FaultKind for check in checks.get(kind, ()) if check.is_fault]


def is_unchecked(result: Result, kind: FaultKind) -> bool:
    """Whether a failure kept the answer's claims or statements from being listed."""
    scored = {
        FaultKind.WRONG_CLAIM: result.fact_check,
        FaultKind.CONTRADICTED: result.statement_check,
        FaultKind.UNSUPPORTED: result.statement_check,
    }.get(kind)
    return bool(scored and scored.grading.answer.problem)


def count_faults(run: Run) -> dict[FaultKind, Count]:
    """A count for each kind that the run looks for, worst first."""
    entries = defaultdict[FaultKind, list[tuple[str, bool | None]]](list)
    unchecked = Counter[FaultKind]()
    for result in run.results:
        for kind, checks in checks_of(result).items():
            entries[kind] += [(result.id, check.is_fault) for check in checks]
            unchecked[kind] += is_unchecked(result, kind)
    return {kind: _count(entries[kind], unchecked[kind]) for kind in FaultKind if kind in entries}


def count_missed_items(run: Run, column: str) -> dict[str, Count]:
    """A count for each value of a column that describes rubric items. Empty without the column."""
    name, entries = column_name(column), defaultdict(list)
    for result in run.results:
        for item in result.items:
            value = result.item_columns.get(item.id, {}).get(name, BLANK)
            entries[value].append((result.id, misses_item(result, item)))
    values = sorted(entries, key=lambda value: (value == BLANK, value))
    return {} if values == [BLANK] else {value: _count(entries[value]) for value in values}


def misses_item(result: Result, item: Verdict) -> bool | None:
    """Whether an item is not met, or a penalty is. An empty reply meets nothing."""
    return not item.is_penalty if result.is_empty else _is_missed(item)


def marks(statement: Verdict, source: Citation) -> bool:
    """Whether a statement has a marker that points to the source."""
    citing = statement.citing
    return bool(citing and citing.marked and source.number in citing.sources)


def _is_missed(verdict: Verdict) -> bool | None:
    return None if verdict.met is None else verdict.met == verdict.is_penalty


def _critical_checks(result: Result) -> Iterator[Check]:
    kind = FaultKind.CRITICAL
    if result.is_critical and result.is_rated:
        worst, best = result.bounds
        unmet = (item.main_reason() for item in result.items if item.met is False)
        yield Check(
            kind=kind,
            question_id=result.id,
            text=result.question,
            reason=next(unmet, ""),
            is_fault=False if worst else True if result.is_empty or not best else None,
        )
        return
    for item in result.items:
        if result.is_critical or item.id in result.critical_items:
            yield _verdict_check(kind, result, item, misses_item(result, item))


def _verdict_check(
    kind: FaultKind, result: Result, verdict: Verdict, is_fault: bool | None
) -> Check:
    return Check(
        kind=kind,
        question_id=result.id,
        item_id=verdict.id if kind in (FaultKind.CRITICAL, FaultKind.PENALTY) else None,
        text=verdict.text,
        reason=verdict.main_reason(),
        is_fault=is_fault,
        quotes=verdict.assessment.quotes if verdict.assessment else (),
    )


def _source_check(kind: FaultKind, result: Result, source: Citation) -> Check:
    is_fault: bool | None = None
    if source.status not in (None, "unreachable"):
        if kind is FaultKind.RETRACTED:
            is_fault = source.retracted
        elif source.status != "unverified":
            is_fault = source.is_invented
    marking = (s.text for s in result.statements if marks(s, source))
    return Check(
        kind=kind,
        question_id=result.id,
        sentence=next(marking, "") if is_fault else "",
        text=source.as_cited(),
        reason=source.note or "",
        is_fault=is_fault,
        source=source,
    )


def _count(entries: Sequence[tuple[str, bool | None]], unchecked_answers: int = 0) -> Count:
    """Each entry is a question's id, and whether a fault was found."""
    found = [question for question, is_fault in entries if is_fault]
    undecided = sum(is_fault is None for _, is_fault in entries)
    return Count(
        found=len(found),
        decided=len(entries) - undecided,
        undecided=undecided,
        unchecked_answers=unchecked_answers,
        questions=tuple(dict.fromkeys(found)),
    )
