"""Whether an answer's sources exist, and whether they bear out each statement that cites them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from inspect_ai.scorer import Scorer, scorer

from clinical_evals.judging.panel import Seats
from clinical_evals.judging.verdicts import Support, Verdict
from clinical_evals.lookup.library import read_library
from clinical_evals.registration import component
from clinical_evals.scoring.evaluator import (
    Case,
    Context,
    Evaluator,
    Metadata,
    Outcome,
    Request,
    known_count,
)
from clinical_evals.scoring.explanation import escaped, source_entry, with_reasons
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.look_ups import uncut_sources, with_outage
from clinical_evals.scoring.metrics import means, with_interval
from clinical_evals.scoring.stored import Grading
from clinical_evals.sources.citation import Status
from clinical_scorers.arithmetic import yes_share
from clinical_scorers.citations_prompt import statement_briefs, statement_hash

STATUSES: tuple[Status, ...] = get_args(Status)

SUPPORT_LABELS: dict[Support | None, str] = {
    "contradicted": "Contradicted",
    None: "Undecided",
    "none": "Not found in its sources",
    "partial": "Partly borne out",
    "full": "Borne out",
}
"""Worst first."""
NO_ACCUSATION = (
    '"Not confirmed" is no accusation: a figure may be in a part of the paper that we could not '
    "read."
)


@scorer(
    metrics={
        **with_interval("confirmed", "supported_share"),
        **means("statements", "contradicted", "cited", *STATUSES, "retracted"),
        **means("graded", "answered"),
    }
)
@component
def citation_check(batch: bool = False, library: str | Path | None = None) -> Scorer:
    """Look up each source, and check each statement against the sources that it cites.

    The judge is the task's first grader or juror. Its verdict counts only with real quotes.

    Args:
        batch: Use the provider's batch API.
        library: A table of your own documents. A source that is found there counts as verified.
    """
    documents = read_library(library) if library else None
    return JudgeScorer(CitationCheck(evidence="resolved", batch=batch, library=documents))


class CitationCheck(Evaluator):
    name = "citation_check"
    role = None

    def prompt_hash(self, metadata: Metadata) -> str:
        return statement_hash()

    async def prepare(self, case: Case, context: Context) -> Case:
        # An invention counts wherever it is listed, but padding the list with real works does not.
        doubtful = tuple(entry for entry in case.answer.uncited if entry.status != "verified")
        answer = with_outage(case.answer.model_copy(update={"uncited": doubtful}), doubtful)
        uncut = [] if answer.problem else await uncut_sources(answer, self.library)
        return case._replace(answer=with_outage(answer, uncut), uncut=uncut)

    def request(self, case: Case) -> Request:
        # `inspect score` gives a scorer nothing but the sample to tell the task by.
        has_jury = "rubric_instructions" in case.metadata
        answer, briefs = statement_briefs(case)
        return Request(answer, Seats("jurors" if has_jury else "grader", first_only=True), briefs)

    def decide(self, votes: Sequence[bool | None]) -> bool | None:
        return votes[0]

    def outcome(self, grading: Grading) -> Outcome:
        answer, verdicts = grading.answer, grading.verdicts
        graded = not answer.problem and all(verdict.met is not None for verdict in verdicts)
        supports = [support_of(verdict) for verdict in verdicts]
        confirmed = None if answer.problem else _is_confirmed(verdicts)
        supported = list(source_support(grading).values())
        sections = {
            label: [_entry(v) for v in verdicts if support_of(v) == support]
            for support, label in SUPPORT_LABELS.items()
        }
        label = f"{supports.count('full')} of {len(verdicts)} statements borne out"
        return Outcome(
            values={
                "confirmed": confirmed,
                "supported_share": yes_share(supported) if graded else None,
                "statements": None if answer.problem else len(verdicts),
                "contradicted": known_count(supports.count("contradicted"), graded),
                **_source_counts(grading),
                "citations_graded": graded,
            },
            graded=graded,
            label={True: "confirmed, ", False: "not confirmed, ", None: ""}[confirmed] + label,
            lead=NO_ACCUSATION if confirmed is False else "",
            sections={
                **sections,
                "Sources": map(source_entry, answer.sources),
                "Listed, but never cited": map(source_entry, answer.uncited),
            },
        )


def support_of(statement: Verdict) -> Support | None:
    return statement.finding.support if statement.finding else None


def _is_confirmed(statements: Sequence[Verdict]) -> bool | None:
    """Some statement answers the question, all that do are borne out, and none is contradicted."""
    findings = [statement.finding for statement in statements if statement.finding]
    answering = [finding.support for finding in findings if finding.answers_question]
    if set(answering) - {"full"} or any(f.support == "contradicted" for f in findings):
        return False
    return bool(answering) if len(findings) == len(statements) else None


def source_support(grading: Grading) -> dict[int, bool | None]:
    """By number, whether each source that was read supports the statements that cite it.

    It does if it is quoted for the main point of one, contradicts none, and is marked on none
    that lacks all support.
    """
    if grading.format < 3:  # which has a verdict for each source
        return {int(verdict.id): verdict.met for verdict in grading.verdicts}
    signs: dict[int, set[bool | None]] = {
        source.number: set() for source in grading.answer.sources if source.was_read
    }
    for verdict in grading.verdicts:
        if not (citing := verdict.citing):
            continue
        finding = verdict.finding
        if not finding or (finding.support == "none" and citing.marked):
            concerned: Iterable[int] = citing.sources
        else:
            concerned = (quote.source for quote in finding.quotes)
        for number in concerned:
            signs[number].add(verdict.met)
    return {
        number: False if False in seen else None if None in seen else bool(seen)
        for number, seen in signs.items()
    }


def _source_counts(grading: Grading) -> dict[str, int | None]:
    sources = (*grading.answer.sources, *grading.answer.uncited)
    statuses = Counter(source.status for source in sources)
    all_looked_up = not statuses["unreachable"]
    counts: dict[str, int | None] = {
        "cited": len(sources),
        **{status: known_count(statuses[status], all_looked_up) for status in STATUSES},
        "retracted": known_count(sum(source.retracted for source in sources), all_looked_up),
    }
    return dict.fromkeys(counts) if grading.answer.problem and not sources else counts


def _entry(statement: Verdict) -> str:
    finding = statement.finding
    answers = " *(answers the question)*" if finding and finding.answers_question else ""
    quotes = [
        f"\n  - **\\[{quote.source}\\]** “{escaped(quote.text)}”"
        for quote in (finding.quotes if finding else ())
    ]
    return with_reasons(escaped(statement.text) + answers + "".join(quotes), statement)
