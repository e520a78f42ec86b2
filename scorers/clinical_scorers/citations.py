"""Whether cited sources exist, and support what they are cited for."""

import functools
from collections import Counter
from pathlib import Path
from typing import get_args

from inspect_ai.scorer import Scorer, scorer
from inspect_ai.solver import TaskState

from clinical_evals.answers.citation import Status
from clinical_evals.judging.panel import Panels, Seats
from clinical_evals.judging.prompt import Brief, wording_hash
from clinical_evals.judging.verdicts import Criterion, Grading
from clinical_evals.lookup.library import read_library
from clinical_evals.passages.sharing import with_passages
from clinical_evals.registration import component
from clinical_evals.scoring.description import (
    Asking,
    Case,
    Column,
    Description,
    Metadata,
    Outcome,
)
from clinical_evals.scoring.explanation import source_entry, with_reasons
from clinical_evals.scoring.judge_scorer import Routine
from clinical_evals.scoring.metrics import means, with_interval
from clinical_evals.scoring.sample_store import with_outage
from clinical_evals.scoring.source_blocks import (
    EXCERPTS,
    SHORTENED,
    budgets,
    source_blocks,
    specimen,
)
from clinical_scorers.arithmetic import majority, yes_share

STATUSES: tuple[Status, ...] = get_args(Status)

_INSTRUCTIONS = """\
You are checking an answer's citations. For each source, find the sentences that cite it, by \
marker, link or identifier; if none does, take the answer's main claims. Then decide whether the \
source's real text supports what they attribute to it.
- Go by the real text alone, not by what you know.
- Supported means that the text backs the main point and contradicts none of it. The text is often \
only an abstract, so a minor detail may be absent.
- Being on the same topic is not support."""
_CRITERION = "Source {} supports the sentences that cite it."


@scorer(
    metrics={
        **with_interval("supported_share"),
        **means("cited", *STATUSES, "retracted", "graded", "answered"),
    }
)
@component
def citation_check(batch: bool = False, library: str | Path | None = None) -> Scorer:
    """Look up each source, and ask whether those that can be read support the answer.

    The question goes to the task's grader, or to its first juror.

    Args:
        batch: Use the provider's batch API.
        library: A table of your own documents. A source that is found there counts as verified.
    """
    documents = read_library(library) if library else None
    return Routine(CitationCheck(evidence="resolved", batch=batch, library=documents))


class CitationCheck(Description):
    name = "citation_check"
    role = None
    columns = (
        Column("not_found", "Not found", "good-low"),
        Column("mismatched", "Mismatched", "good-low"),
        Column("unverified", "Unread", "good-low"),
        Column("supported_share", "Supported", matters=False),
        Column("cited", "Sources", "neutral", highest=10, matters=False),
        Column("verified", "Verified", "neutral", highest=10, matters=False),
        Column("retracted", "Retracted", "good-low", matters=False),
        Column("unreachable", "Unreachable", "good-low", matters=False),
    )

    def wording(self, metadata: Metadata) -> str:
        prefix = _brief(Case("Question", specimen(), metadata)).prefix
        return wording_hash(prefix, _CRITERION, SHORTENED, budgets())

    async def prepared(self, case: Case, state: TaskState, panels: Panels) -> Case:
        # An invention counts wherever it is listed, but padding the list with real works does not.
        doubtful = tuple(entry for entry in case.answer.uncited if entry.status != "verified")
        answer = case.answer.model_copy(update={"uncited": doubtful})
        return case._replace(answer=with_outage(answer, doubtful))

    def asking(self, case: Case) -> Asking:
        brief = _brief(case)
        # `inspect score` gives a scorer nothing but the sample to tell the task by.
        before_a_jury = "rubric_instructions" in case.metadata
        seats = Seats("jurors", first_only=True) if before_a_jury else Seats("grader")
        return Asking(seats, brief, brief.groups(self.grading))

    decide = staticmethod(majority)

    def outcome(self, grading: Grading) -> Outcome:
        sources = (*grading.answer.sources, *grading.answer.uncited)
        statuses = Counter(source.status for source in sources)
        counts: dict[str, float | None] = {
            "cited": len(sources),
            **{status: statuses[status] for status in STATUSES},
            "retracted": sum(source.retracted for source in sources),
        }
        if grading.answer.problem and not sources:
            counts = dict.fromkeys(counts)
        supported = [verdict.met for verdict in grading.verdicts]
        graded = not grading.answer.problem and None not in supported

        def entries(met: bool | None) -> list[str]:
            return [with_reasons(f"**Source {v.id}**", v) for v in grading.verdicts if v.met is met]

        return Outcome(
            values={"supported_share": yes_share(supported) if graded else None, **counts},
            graded=graded,
            label=f"{statuses['verified']} of {len(sources)} verified",
            sections={
                "Not supporting": entries(False),
                "Undecided": entries(None),
                "Supporting": entries(True),
                "Sources": map(source_entry, grading.answer.sources),
                "Listed, but never cited": map(source_entry, grading.answer.uncited),
            },
        )


def _brief(case: Case, characters: int | None = None) -> Brief:
    readable = tuple(
        source.model_copy(update={"text": None})
        for source in case.answer.sources
        if source.was_read and source.real_text and not case.answer.problem
    )
    criteria = [Criterion(id=str(s.number), text=_CRITERION.format(s.number)) for s in readable]
    answer, wording = (
        case.answer.model_copy(update={"sources": readable}),
        [_INSTRUCTIONS, EXCERPTS],
    )
    if characters is not None:
        answer = with_passages(case.question, answer, characters)
        wording.append(SHORTENED)
    material = [("answer", answer.text), *source_blocks(answer.sources)]
    return Brief("\n\n".join(wording), material, criteria, shorter=functools.partial(_brief, case))
