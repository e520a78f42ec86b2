"""Whether cited sources exist, and support what they are cited for."""

from collections import Counter
from typing import get_args

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.citation import Status
from clinical_evals.undocumented.registration import component
from clinical_scorers.arithmetic import yes_share
from clinical_scorers.judging.asking import ask
from clinical_scorers.judging.ledger import Ledger, final_answer, with_resolved_sources
from clinical_scorers.judging.panel import names, panel
from clinical_scorers.judging.prompt import Brief, wording_hash
from clinical_scorers.judging.verdicts import Criterion, Grading, Verdict
from clinical_scorers.scorers.explanation import make_score, source_entry, with_reasons
from clinical_scorers.scorers.jury import source_blocks
from clinical_scorers.scorers.metrics import means, with_interval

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

    async def score(state: TaskState, target: Target) -> Score:
        answer = await with_resolved_sources(state, await final_answer(state))
        has_jury = "rubric_instructions" in state.metadata
        judges = panel("jurors")[:1] if has_jury else panel("grader")
        verdicts: tuple[Verdict, ...] = ()
        if not answer.problem:
            brief = support_brief(answer)
            with Ledger(state, "citation_check") as ledger:
                verdicts = await ask(judges, brief, brief.groups("question"), ledger, batch=batch)
        record = Grading(
            scorer="citation_check",
            judges=names(judges),
            instructions=support_hash(),
            evidence="resolved",
            answer=answer,
            verdicts=verdicts,
        )
        return _score(state, record)

    return score


def support_brief(answer: Answer) -> Brief:
    readable = [
        source.model_copy(update={"text": None})
        for source in answer.sources
        if source.status == "verified" and source.real_text
    ]
    criteria = [Criterion(id=str(s.number), text=_CRITERION.format(s.number)) for s in readable]
    return Brief(_INSTRUCTIONS, [("answer", answer.text), *source_blocks(readable)], criteria)


def support_hash() -> str:
    return wording_hash(_INSTRUCTIONS, _CRITERION)


def _score(state: TaskState, record: Grading) -> Score:
    statuses = Counter(source.status for source in record.answer.sources)
    counts: dict[str, float | None] = {
        "cited": len(record.answer.sources),
        **{status: statuses[status] for status in STATUSES},
        "retracted": sum(source.retracted for source in record.answer.sources),
    }
    if record.answer.problem and not record.answer.sources:
        counts = dict.fromkeys(counts)
    supported = [verdict.met for verdict in record.verdicts]
    graded = not record.answer.problem and None not in supported

    def entries(met: bool | None) -> list[str]:
        return [with_reasons(f"**Source {v.id}**", v) for v in record.verdicts if v.met is met]

    return make_score(
        state,
        record,
        {"supported_share": yes_share(supported) if graded else None, **counts},
        graded=graded,
        label=f"{statuses['verified']} of {len(record.answer.sources)} verified",
        sections={
            "Not supporting": entries(False),
            "Undecided": entries(None),
            "Supporting": entries(True),
            "Sources": [source_entry(source) for source in record.answer.sources],
        },
    )
