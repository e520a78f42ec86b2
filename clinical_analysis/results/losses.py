"""Why an answer lacks the top rating, and where a known matching study was lost."""

from collections.abc import Iterable
from enum import StrEnum

from clinical_analysis.results.faults import marks
from clinical_analysis.results.known_evidence import KnownEvidence
from clinical_analysis.runs.result import Result
from clinical_evals.answers.statements import statements
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.same_work import same_work
from clinical_evals.sources.source import Source
from clinical_scorers.arithmetic import FAITHFUL, FULL_MATCH

CAUSES = ("no source", "none readable", "no match", "unfaithful")


class Missed(StrEnum):
    """Where an answer lost a study that is known to match its question."""

    NOT_RETRIEVED = "not_retrieved"
    NOT_CITED = "not_cited"
    MISREPORTED = "misreported"
    NO_MATCH = "no_match"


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
