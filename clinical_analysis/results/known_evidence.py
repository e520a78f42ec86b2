"""The studies that are known to match each question, and who found them."""

import functools
from collections import defaultdict
from collections.abc import Sequence

from pydantic import Field

from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.setup import library_of
from clinical_evals.records import Record
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import mentions
from clinical_evals.sources.same_work import WorkList, combine_sources, same_work
from clinical_scorers.arithmetic import FULL_MATCH
from clinical_scorers.confirmation import known_studies


class Match(Record):
    """A study that is known to match a question."""

    title: str | None
    identifiers: dict[str, str]
    expected: bool
    """Whether `expected_sources` names it."""
    found_by: list[str]
    """The systems in whose answers most of the jury named it."""
    source: Citation = Field(exclude=True)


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
        known = [match.source for match in self.matches.get(result.id, ())]
        if not result.expected_sources:
            return known
        return [study for study in _expected(result) if any(same_work(study, k) for k in known)]


def known_evidence(run: Run, all_runs: Sequence[Run]) -> KnownEvidence | None:
    """For the questions that `run` was asked. None if its benchmark asks for no matching study."""
    if FULL_MATCH not in run.measure.items:
        return None
    settings, answers = run.settings(), defaultdict(list)
    for other in all_runs:
        if other.settings() == settings:
            for result in other.only(run.asked).results:
                answers[result.id].append((other.system, result))
    matches = {id: found for id in answers if (found := _matches(answers[id], run))}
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


def _named_studies(result: Result) -> list[Citation]:
    numbers = known_studies(jury := result.main.grading)
    return [source for source in jury.answer.sources if source.number in numbers]


def _expected(result: Result) -> list[Citation]:
    return [
        Citation.model_validate({kind: id for m in mentions(written) for kind, id in m.ids.items()})
        for written in result.expected_sources
    ]


def _matches(answers: Sequence[tuple[str, Result]], run: Run) -> list[Match]:
    """One question's known studies, from each system's answers to it."""
    studies, finders = WorkList[Citation](), defaultdict(list)
    for system, result in answers:
        for study in _named_studies(result):
            finders[studies.add(study)].append(system)
    expected = {studies.add(study) for _, result in answers for study in _expected(result)}
    seen = [source for _, r in answers for source in (*r.sources, *r.retrieved)]
    matches = []
    for place, study in enumerate(studies.sources):
        copies = [source for source in seen if same_work(source, study)]
        library = library_of(run) if place in expected else None
        document = library.find(study) if library else None
        if any(getattr(work, "retracted", False) for work in (study, *copies, document)):
            continue
        whole = functools.reduce(combine_sources, copies, study)
        title = whole.real_title or (document and document.title) or whole.title
        matches.append(
            Match(
                title=title or whole.reference,
                identifiers=whole.identifiers(),
                expected=place in expected,
                found_by=list(dict.fromkeys(finders[place])),
                source=study,
            )
        )
    return matches
