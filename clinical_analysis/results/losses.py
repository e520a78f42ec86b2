"""The diagnosis: the studies known to match each question, and where an answer lost one."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum

from pydantic import Field

from clinical_analysis.results.faults import marks
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.setup import library_of
from clinical_evals.answers.statements import statements
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.lookup.library import Library
from clinical_evals.lookup.work import Work
from clinical_evals.records import Record
from clinical_evals.sources.identifiers import mentions
from clinical_evals.sources.same_work import WorkList, combine_sources, same_work
from clinical_evals.sources.source import Citation, Source, as_citation
from clinical_scorers.arithmetic import FAITHFUL, FULL_MATCH
from clinical_scorers.citations import known_studies

CAUSES = ("no source", "none readable", "no match", "unfaithful")


class Missed(StrEnum):
    """Where an answer lost a study that is known to match its question."""

    NOT_RETRIEVED = "not_retrieved"
    NOT_CITED = "not_cited"
    MISREPORTED = "misreported"
    NO_MATCH = "no_match"


class Match(Record):
    """A study that is known to match a question."""

    title: str | None
    identifiers: dict[str, str]
    expected: bool
    """Whether `expected_sources` names it."""
    found_by: list[str]
    """The systems in whose answers most of the jury named it."""
    source: Citation = Field(exclude=True)
    document: Citation | None = Field(exclude=True)
    """The library's row, by whose other identifiers a product may name the study."""


class KnownEvidence(Record):
    """What the comparable runs of a report, and `expected_sources`, show about its questions."""

    matches: dict[str, list[Match]]
    """By question, where a matching study can be named. None of them is known to be retracted."""
    matched_by: dict[str, list[str]]
    """By question, the systems that earned a full match, where any did."""
    none_known: list[str]
    """The questions that are in neither."""
    matched_share: float
    """Of the questions, those that any system matched."""

    def studies_for(self, result: Result) -> list[Citation]:
        """The studies to hold an answer to. If its question names any, other runs play no part."""
        known = self.matches.get(result.id, ())
        if not result.expected_sources:
            return [match.source for match in known]
        pairs = ((study, match) for study in _expected(result) for match in known)
        named = ((study, m.document) for study, m in pairs if same_work(study, m.source))
        return list(filter(None, itertools.chain(*named)))


def known_evidence(run: Run, all_runs: Sequence[Run]) -> KnownEvidence | None:
    """For the questions that `run` was asked. None if its benchmark asks for no matching study."""
    if FULL_MATCH not in run.measure.items:
        return None
    settings, answers = run.settings(), defaultdict(list)
    for other in all_runs:
        if other.settings() == settings:
            for result in other.only(run.asked).results:
                answers[result.id].append((other.system, result))
    is_named = any(result.expected_sources for own in answers.values() for _, result in own)
    library = library_of(run) if is_named else None
    results = (result for other in all_runs for result in other.results)
    sources = (as_citation(source) for r in results for source in (*r.sources, *r.retrieved))
    # A study may be cited in any question. The copy that tells most about it is found first.
    seen = WorkList(sorted(sources, key=lambda s: (not s.retracted, not s.real_title, not s.title)))
    matches = {id: found for id in answers if (found := [*_matches(answers[id], seen, library)])}
    matched_by = {
        id: list(dict.fromkeys(systems))
        for id in answers
        if (systems := [name for name, r in answers[id] if r.main.values[FULL_MATCH] == 1])
    }
    return KnownEvidence(
        matches=matches,
        matched_by=matched_by,
        none_known=[id for id in run.asked if id not in matches and id not in matched_by],
        matched_share=len(matched_by) / len(run.asked),
    )


def lost_to(result: Result) -> str | None:
    """One of `CAUSES`, or None if the answer has the top rating or no rating."""
    rating, grading = result.main.values.get("rating"), result.main.grading
    if rating == 1:
        return "unfaithful"
    if rating not in (2, 3, 4):
        return None
    if not grading.answer.sources:
        return "no source"
    is_readable = grading.evidence != "resolved" or any(s.was_read for s in grading.answer.sources)
    return "no match" if is_readable else "none readable"


def missed_by(result: Result, evidence: KnownEvidence) -> Missed | None:
    """None if no study is known, or if the answer did not lose the top rating for want of one."""
    studies = evidence.studies_for(result)
    if not studies or result.value is None or result.value > 0:
        return None

    def has_study(sources: Iterable[Source]) -> bool:
        return any(same_work(source, study) for source in sources for study in studies)

    sources, met = result.main.grading.answer.sources, {item.id: item.met for item in result.items}
    cited = [s for s in sources if has_study([s]) and _is_used(s, result)]
    if not cited:
        was_retrieved = has_study([*sources, *result.sources, *result.retrieved])
        return Missed.NOT_CITED if was_retrieved else Missed.NOT_RETRIEVED
    about = (s for source in cited for s in result.statements if _is_about(s, source))
    if met[FAITHFUL] is False and any(statement.met is False for statement in about):
        return Missed.MISREPORTED
    return Missed.NO_MATCH if met[FULL_MATCH] is False else None


def _is_used(source: Citation, result: Result) -> bool:
    """Whether the answer points to the source, or rests on its words.

    Jurors get all that an answer without markers attached, even if it says that it found nothing.
    """
    written = statements(result.main.grading.answer)
    is_marked = any(s.marked and source.number in s.sources for s in written)
    return source.in_text or is_marked or any(_is_about(s, source) for s in result.statements)


def _is_about(statement: Verdict, source: Citation) -> bool:
    """Whether a statement marks the source, or was decided by the source's words."""
    quotes = statement.assessment.quotes if statement.assessment else ()
    return marks(statement, source) or any(quote.source == source.number for quote in quotes)


def _expected(result: Result) -> list[Citation]:
    return [
        Citation.model_validate({kind: id for m in mentions(written) for kind, id in m.ids.items()})
        for written in result.expected_sources
    ]


def _matches(
    answers: Sequence[tuple[str, Result]], seen: WorkList[Citation], library: Library | None
) -> Iterator[Match]:
    """Yield one question's known studies, from each system's answers to it."""
    studies, finders = WorkList[Citation](), defaultdict(list)
    for system, result in answers:
        named = known_studies(jury := result.main.grading)
        for study in (source for source in jury.answer.sources if source.number in named):
            finders[studies.add(study)].append(system)
    expected = {studies.add(study) for _, result in answers for study in _expected(result)}
    for place, study in enumerate(studies.sources):
        copy = study if (known := seen.find(study)) is None else seen.sources[known]
        row = library.find(study) if library and place in expected else None
        if any(getattr(work, "retracted", False) for work in (study, copy, row)):
            continue
        whole = combine_sources(study, copy)
        yield Match(
            title=whole.real_title or (row and row.title) or whole.title or whole.reference,
            identifiers=whole.identifiers(),
            expected=place in expected,
            found_by=list(dict.fromkeys(finders[place])),
            source=study,
            document=_named_as(row) if row else None,
        )


def _named_as(row: Work) -> Citation:
    return Citation.model_validate(row.identifiers() | {"title": row.title})
