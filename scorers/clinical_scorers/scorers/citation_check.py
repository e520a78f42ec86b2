"""Whether cited sources exist, and support what they are cited for."""

from collections import Counter
from typing import get_args

from inspect_ai.scorer import Scorer, scorer

from clinical_evals.citation import Status
from clinical_evals.undocumented.registration import component
from clinical_scorers.arithmetic import yes_share
from clinical_scorers.judging.panel import Seats
from clinical_scorers.judging.prompt import Brief, wording_hash
from clinical_scorers.judging.verdicts import Criterion, Grading
from clinical_scorers.scorers.description import (
    Asking,
    Case,
    Column,
    Description,
    Metadata,
    Outcome,
)
from clinical_scorers.scorers.explanation import source_entry, with_reasons
from clinical_scorers.scorers.metrics import means, with_interval
from clinical_scorers.scorers.routine import Routine
from clinical_scorers.scorers.source_blocks import source_blocks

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
def citation_check(batch: bool = False) -> Scorer:
    """Look up each source, and ask whether those that can be read support the answer.

    The question goes to the task's grader, or to its first juror.

    Args:
        batch: Use the provider's batch API.
    """
    return Routine(CitationCheck(evidence="resolved", batch=batch))


class CitationCheck(Description):
    name = "citation_check"
    role = None
    columns = (
        Column("not_found", "Not found", "good-low"),
        Column("mismatched", "Mismatched", "good-low"),
        Column("supported_share", "Supported"),
    )

    def wording(self, metadata: Metadata) -> str:
        return wording_hash(_INSTRUCTIONS, _CRITERION)

    def asking(self, case: Case) -> Asking:
        readable = [
            source.model_copy(update={"text": None})
            for source in case.answer.sources
            if source.status == "verified" and source.real_text and not case.answer.problem
        ]
        criteria = [Criterion(id=str(s.number), text=_CRITERION.format(s.number)) for s in readable]
        material = [("answer", case.answer.text), *source_blocks(readable)]
        brief = Brief(_INSTRUCTIONS, material, criteria)
        # `inspect score` gives a scorer nothing but the sample to tell the task by.
        before_a_jury = "rubric_instructions" in case.metadata
        seats = Seats("jurors", first_only=True) if before_a_jury else Seats("grader")
        return Asking(seats, brief, brief.groups(self.grading))

    def outcome(self, grading: Grading) -> Outcome:
        sources = grading.answer.sources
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
                "Sources": map(source_entry, sources),
            },
        )
