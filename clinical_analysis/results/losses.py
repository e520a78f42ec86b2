"""Why an answer lacks the top rating, and where a known matching study was lost."""

import math
from collections.abc import Iterable

from clinical_analysis.results.known_evidence import KnownEvidence
from clinical_analysis.runs.results import Result, Run
from clinical_analysis.runs.same_work import is_same_work, work_keys
from clinical_evals.scoring.stored import Scored
from clinical_evals.sources.source import Source
from clinical_scorers.arithmetic import FAITHFUL

CAUSES = ("no source", "none readable", "no match", "unfaithful")
MISSED_LABELS = {
    "not_retrieved": "Never retrieved",
    "not_cited": "Retrieved, not cited",
    "misreported": "Misreported",
    "no_match": "Cited, no match",
}


def lost_to(main: Scored) -> str | None:
    """One of `CAUSES`, or None if the answer has the top rating or no rating."""
    rating, sources = main.values.get("rating"), main.grading.answer.sources
    if rating == 1:
        return "unfaithful"
    if rating not in (2, 3, 4):
        return None
    if not sources:
        return "no source"
    is_readable = main.grading.evidence != "resolved" or any(s.was_read for s in sources)
    return "no match" if is_readable else "none readable"


def missed_by(result: Result, evidence: KnownEvidence) -> str | None:
    """A key of `MISSED_LABELS`, if the answer lacks the top rating though a match is known."""
    matches = evidence.matches.get(result.id)
    if not matches or result.value != 0:
        return None

    def has_match(sources: Iterable[Source]) -> bool:
        return any(is_same_work(keys, m.keys) for keys in map(work_keys, sources) for m in matches)

    answer, faithful = result.main.grading.answer, result.main.values[FAITHFUL]
    if not has_match(answer.sources):
        return "not_cited" if has_match([*answer.uncited, *result.attached]) else "not_retrieved"
    return None if math.isnan(faithful) else "no_match" if faithful else "misreported"


def shows_retrieval(run: Run) -> bool:
    """Whether it attaches more than it cites. If not, what it retrieved is not known."""
    return any(result.unused_sources for result in run.results)
