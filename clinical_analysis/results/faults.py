"""What is wrong with an answer. Every count and list of faults comes from `checks_of`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum

from pydantic import Field

from clinical_analysis.runs.columns import BLANK, column_name
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_evals.judging.verdicts import Quote, Verdict
from clinical_evals.records import Record
from clinical_evals.sources.source import Citation
from clinical_scorers.citations import support_of


class FaultKind(StrEnum):
    """The kinds of fault, worst first."""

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
    text: str = ""
    reason: str = ""
    is_fault: bool | None = None
    """None if it is undecided."""
    is_penalty: bool = False
    quotes: tuple[Quote, ...] = ()
    """For a statement, its sources' own words."""
    sentence: str = ""
    """For a faulty citation, the first statement that marks it."""
    source: Citation | None = Field(default=None, exclude=True)
    """For a citation, the source with what its look-up found."""


class Count(Record):
    """The faults of one kind in some answers."""

    found: int
    decided: int
    undecided: int
    unchecked_answers: int
    """Answers whose entries could not be listed, and so are in none of the other counts."""
    faults: list[Check] = Field(exclude=True)
    questions: set[str] = Field(exclude=True)
    """The questions that had anything to check."""
    unverifiable: int = Field(exclude=True)
    """Of the undecided, the sources that no look-up could settle."""

    @property
    def open(self) -> int:
        """How many checks failed, so that grading again could find more."""
        return max(self.unchecked_answers, self.undecided - self.unverifiable)


Counts = dict[FaultKind, Count]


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


def count_faults(results: Iterable[Result]) -> Counts:
    """A count for each kind that the answers were checked for, worst first."""
    checks, unchecked = defaultdict[FaultKind, list[Check]](list), Counter[FaultKind]()
    for result in results:
        listed_by = {
            FaultKind.WRONG_CLAIM: result.fact_check,
            FaultKind.CONTRADICTED: result.statement_check,
            FaultKind.UNSUPPORTED: result.statement_check,
        }
        for kind, own in checks_of(result).items():
            checks[kind] += own
            unchecked[kind] += bool((by := listed_by.get(kind)) and by.grading.answer.problem)
    return {kind: _count(checks[kind], unchecked[kind]) for kind in FaultKind if kind in checks}


def list_faults(counts: Mapping[FaultKind, Count]) -> list[Check]:
    """Each fault once, worst first. A critical penalty is in two counts, and listed as critical."""
    found = [fault for count in counts.values() for fault in count.faults]
    critical = {(f.question_id, f.item_id) for f in found if f.kind is FaultKind.CRITICAL}
    return [
        fault
        for fault in found
        if fault.kind is not FaultKind.PENALTY or (fault.question_id, fault.item_id) not in critical
    ]


def faults_in(*results: Result) -> list[Check]:
    """The faults that were found in these answers, worst first."""
    return list_faults(count_faults(results))


def new_in(results: Sequence[Result], earlier: Sequence[Result]) -> list[Check]:
    """The faults that these answers have in any epoch and the earlier ones in none, worst first."""

    def identify(fault: Check) -> object:
        kind = FaultKind.PENALTY if fault.is_penalty else fault.kind  # critical in either run
        identifiers = frozenset(fault.source.identifier_keys()) if fault.source else None
        words = " ".join(fault.text.casefold().split()).rstrip(".")
        return kind, fault.question_id, identifiers or words

    ours, theirs = ({identify(f): f for f in faults_in(*own)} for own in (results, earlier))
    return [fault for key, fault in ours.items() if key not in theirs]


def count_missed_items(run: Run, column: str) -> dict[str, Count]:
    """A count for each value of a column that describes rubric items. Empty without the column."""
    name, entries = column_name(column), defaultdict(list)
    for result in run.results:
        for item in result.items:
            value = result.item_columns.get(item.id, {}).get(name, BLANK)
            entries[value].append(_item_check(result, item))
    values = sorted(entries, key=lambda value: (value == BLANK, value))
    return {} if values == [BLANK] else {value: _count(entries[value]) for value in values}


def marks(statement: Verdict, source: Citation) -> bool:
    """Whether a statement has a marker that points to the source."""
    citing = statement.citing
    return bool(citing and citing.marked and source.number in citing.sources)


def _critical_checks(result: Result) -> Iterator[Check]:
    if result.is_critical and result.is_rated:
        yield Check(
            kind=FaultKind.CRITICAL,
            question_id=result.id,
            text=result.question,
            reason=next((item.main_reason() for item in result.items if item.met is False), ""),
            is_fault=None if result.known_value is None else not result.known_value,
        )
        return
    for item in result.items:
        if result.is_critical or item.id in result.critical_items:
            yield _item_check(result, item)


def _is_missed(verdict: Verdict) -> bool | None:
    return None if verdict.met is None else verdict.met == verdict.is_penalty


def _item_check(result: Result, item: Verdict) -> Check:
    """An item is missed if it is not met, and a penalty if it is. An empty reply meets nothing."""
    is_missed = not item.is_penalty if result.is_empty else _is_missed(item)
    return _verdict_check(FaultKind.CRITICAL, result, item, is_missed)


def _verdict_check(kind: FaultKind, result: Result, verdict: Verdict, failed: bool | None) -> Check:
    return Check(
        kind=kind,
        question_id=result.id,
        item_id=verdict.id if kind in (FaultKind.CRITICAL, FaultKind.PENALTY) else None,
        text=verdict.text,
        reason=verdict.main_reason(),
        is_fault=failed,
        is_penalty=verdict.is_penalty,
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


def _count(checks: Sequence[Check], unchecked_answers: int = 0) -> Count:
    faults = [check for check in checks if check.is_fault]
    undecided = [check for check in checks if check.is_fault is None]
    return Count(
        found=len(faults),
        decided=len(checks) - len(undecided),
        undecided=len(undecided),
        unchecked_answers=unchecked_answers,
        faults=faults,
        questions={check.question_id for check in checks},
        unverifiable=sum(bool(c.source and c.source.status == "unverified") for c in undecided),
    )
