"""The studies that are known to match each question, and who found them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import Field

from clinical_analysis.runs.results import Result, Run
from clinical_analysis.runs.same_work import is_same_work, work_keys
from clinical_evals.records import Record
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import mentions
from clinical_scorers.arithmetic import FULL_MATCH

NONE_KNOWN = (
    '"None known" depends on the systems in this report and on expected_sources. It does not mean '
    "that no study exists."
)


class Match(Record):
    title: str | None
    identifiers: dict[str, str]
    expected: bool
    """Whether `expected_sources` names it."""
    found_by: list[str]
    """The systems that earned a full match with it."""
    keys: frozenset[str] = Field(default=frozenset(), exclude=True)


class KnownEvidence(Record):
    """What the comparable runs of a report, and `expected_sources`, show about its questions."""

    matches: dict[str, list[Match]]
    """By question, where a matching study can be named."""
    matched_by: dict[str, list[str]]
    """By question, the systems that earned a full match, where any did."""
    none_known: list[str]
    """The questions that are in neither."""
    matched_share: float
    """Of the questions, those that any system matched."""


def known_evidence(run: Run, all_runs: Sequence[Run]) -> KnownEvidence | None:
    """For the questions that `run` was asked. None if its benchmark asks for no matching study."""
    if FULL_MATCH not in run.measure.items:
        return None
    settings = run.settings()
    comparable = [other for other in all_runs if other.settings() == settings]
    matches, matched_by = defaultdict[str, list[Match]](list), defaultdict[str, list[str]](list)
    for system, result in ((r.system, x) for r in comparable for x in r.only(run.asked).results):
        for match in _matches_in(result, system):
            matches[result.id] = _merged(matches[result.id], match)
        if _has_full_match(result) and system not in matched_by[result.id]:
            matched_by[result.id].append(system)
    return KnownEvidence(
        matches=matches,
        matched_by=matched_by,
        none_known=[id for id in run.asked if id not in matches and id not in matched_by],
        matched_share=len(matched_by) / len(run.asked),
    )


def _has_full_match(result: Result) -> bool:
    return result.main.values[FULL_MATCH] == 1


def _matches_in(result: Result, system: str) -> Iterator[Match]:
    for written in result.expected_sources:
        ids = {kind: id for mention in mentions(written) for kind, id in mention.ids.items()}
        yield _match(Citation.model_validate(ids), expected=True, found_by=[])
    if _has_full_match(result):
        for source in _sources_of_match(result):
            yield _match(source, expected=False, found_by=[system])


def _sources_of_match(result: Result) -> list[Citation]:
    """The jury does not say which source matched, but the statement check's quotes do."""
    check = result.having("confirmed")
    if not check or check.grading.answer.problem:
        return [s for s in result.main.grading.answer.sources if s.was_read or not s.status]
    findings = [verdict.finding for verdict in check.grading.verdicts if verdict.finding]
    quoted = {quote.source for f in findings if f.answers_question for quote in f.quotes}
    return [source for source in check.grading.answer.sources if source.number in quoted]


def _match(source: Citation, expected: bool, found_by: list[str]) -> Match:
    return Match(
        title=source.real_title or source.title or source.reference,
        identifiers=source.identifiers(),
        expected=expected,
        found_by=found_by,
        keys=work_keys(source),
    )


def _merged(known: Sequence[Match], new: Match) -> list[Match]:
    same = [match for match in known if is_same_work(match.keys, new.keys)]
    others = [match for match in known if match not in same]
    same.append(new)
    joined = Match(
        title=next((match.title for match in same if match.title), None),
        identifiers={kind: id for match in same for kind, id in match.identifiers.items()},
        expected=any(match.expected for match in same),
        found_by=list(dict.fromkeys(system for match in same for system in match.found_by)),
        keys=frozenset(key for match in same for key in match.keys),
    )
    return [*others, joined]
