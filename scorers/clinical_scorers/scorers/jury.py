"""Precision Evidence Bench's score: a jury votes on five items, which give the rating."""

from collections.abc import Mapping, Sequence
from typing import Any

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.citation import Citation
from clinical_evals.limits import within_budget
from clinical_evals.undocumented.registration import component
from clinical_scorers.arithmetic import FAITHFUL, PICO_ITEMS, settled_rating, yes_share
from clinical_scorers.judging.asking import ask, unasked
from clinical_scorers.judging.ledger import Ledger, final_answer, with_resolved_sources
from clinical_scorers.judging.panel import names, panel
from clinical_scorers.judging.prompt import Brief, wording_hash
from clinical_scorers.judging.verdicts import Criterion, Evidence, Grading, GradingMode, Verdict
from clinical_scorers.scorers.explanation import make_score, source_entry, with_reasons
from clinical_scorers.scorers.metrics import jurors, rated, with_interval

ITEM_LABELS = dict(zip(PICO_ITEMS, ("Faithful", "Full PICO", "PIC", "PIO", "PCO"), strict=True))
RATING_LABELS = {
    5: "faithful, full match",
    4: "faithful, two or three partial matches",
    3: "faithful, one partial match",
    2: "faithful, no match",
    1: "not faithful",
}

_INSTRUCTIONS = """\
You are a juror assessing an answer to a physician's question about one patient. Decide yes or no \
on each criterion at the end, taking each on its own. If a criterion asks for another reply \
format, keep its meaning but use the format given here.
Each source that the answer cites has its own block, and nothing else counts as a source. A match \
must come from one single source: never combine parts of several."""
_EVIDENCE: dict[Evidence, str] = {
    "as_cited": "The sources were not looked up. You see them as the system gave them.",
    "resolved": """\
Each source was looked up, and its block starts with the result. Judge it by its real text. A \
passage from the system is the system's own account, and the real text overrides it.
- verified: the work exists and is the one cited.
- not_found (invented) or mismatched (the identifier belongs to another work): it supports nothing \
and matches nothing.
- unverified: it could not be checked, which is no sign that it is invented.
The real text is often only an abstract. Its silence on a detail is not a misrepresentation; a \
contradiction is. Presenting a retracted work as sound evidence misrepresents it.""",
}
_NO_SOURCES = "The answer cites no sources, so no source can support or match anything in it."


@scorer(
    metrics={
        **with_interval("top_rating", FAITHFUL, "has_citations", "graded", *PICO_ITEMS[1:]),
        **with_interval(*(f"{item}_share" for item in PICO_ITEMS), "answered"),
        "rating": [rated(), jurors()],
    }
)
@component
def pico_jury(
    grading: GradingMode = "question", evidence: Evidence = "resolved", batch: bool = False
) -> Scorer:
    """Have the `jurors` role vote on the `rubric` in the sample's metadata.

    Args:
        grading: One call to each juror for each item, or one for each question.
        evidence: Look the sources up, or show them only as the system gave them.
        batch: Use the providers' batch APIs.
    """

    async def score(state: TaskState, target: Target) -> Score:
        answer, jury = await final_answer(state), panel("jurors")
        if evidence == "resolved":
            answer = await with_resolved_sources(state, answer)
        else:
            answer = answer.model_copy(update={"sources": _as_cited(answer.sources)})
        brief = jury_brief(state.input_text, answer, state.metadata, evidence)
        if answer.problem:
            verdicts = unasked(brief.criteria)
        else:
            with Ledger(state, "pico_jury") as ledger:
                verdicts = await ask(jury, brief, brief.groups(grading), ledger, batch=batch)
        record = Grading(
            scorer="pico_jury",
            judges=names(jury),
            instructions=jury_hash(state.metadata, evidence),
            grading=grading,
            evidence=evidence,
            answer=answer,
            verdicts=verdicts,
        )
        return _score(state, record)

    return score


def jury_brief(
    question: str, answer: Answer, metadata: Mapping[str, Any], evidence: Evidence
) -> Brief:
    wording = [_INSTRUCTIONS, _EVIDENCE[evidence], metadata["rubric_instructions"]]
    if not answer.sources:
        wording.append(_NO_SOURCES)
    if answer.dangling:
        wording.append(f"These markers in the answer have no source: {', '.join(answer.dangling)}.")
    material = [("question", question), ("answer", answer.text), *source_blocks(answer.sources)]
    criteria = [Criterion.model_validate(item) for item in metadata["rubric"]]
    return Brief("\n\n".join(filter(None, wording)), material, criteria)


def jury_hash(metadata: Mapping[str, Any], evidence: Evidence) -> str:
    theirs = [metadata["rubric_instructions"], *(item["text"] for item in metadata["rubric"])]
    return wording_hash(_INSTRUCTIONS, _EVIDENCE[evidence], _NO_SOURCES, *theirs)


def source_blocks(sources: Sequence[Citation]) -> list[tuple[str, str]]:
    """A block for each source. The system's passage gets its own, so it cannot pose as real."""
    blocks = []
    for source in sources:
        status = source.status and ", ".join(
            filter(None, [source.status, source.note, "RETRACTED" * source.retracted])
        )
        lines = {
            "Status": status,
            "Marked in the answer as": "".join(f"[{marker}]" for marker in source.markers),
            "Cited as": source.as_cited(),
            "Real title": source.real_title,
            "Real text": source.real_text,
        }
        shown = "\n".join(f"{name}: {text}" for name, text in lines.items() if text)
        blocks.append((f"source-{source.number}", shown))
        if source.text:
            passage = f"The system's own passage, not checked:\n{within_budget(source.text)}"
            blocks.append((f"passage-for-source-{source.number}", passage))
    return blocks


def _as_cited(sources: Sequence[Citation]) -> tuple[Citation, ...]:
    looked_up = {"status", "note", "retracted", "real_title", "real_text"}
    return tuple(Citation(**source.model_dump(exclude=looked_up)) for source in sources)


def _score(state: TaskState, record: Grading) -> Score:
    verdicts = record.verdicts
    rating, top = settled_rating([v.met for v in verdicts])
    values = {
        "top_rating": top,
        "rating": rating,
        **{v.id: v.met for v in verdicts},
        **{f"{v.id}_share": yes_share([vote.met for vote in v.votes]) for v in verdicts},
        "has_citations": bool(record.answer.sources)
        if record.answer.sources or not record.answer.problem
        else None,
    }
    dissents = [_reasons(v, agreeing=False) for v in verdicts]
    return make_score(
        state,
        record,
        values,
        graded=rating is not None,
        label=f"{rating}: {RATING_LABELS[rating]}" if rating else "",
        lead="" if record.answer.problem else _grid(record),
        sections={
            "Dissents and failures": filter(None, dissents),
            "Reasons for the verdicts": filter(
                None, (_reasons(v, agreeing=True) for v in verdicts)
            ),
            "Sources": [source_entry(source) for source in record.answer.sources]
            or ["None cited."],
        },
    )


def _grid(record: Grading) -> str:
    # A code block, because the viewer makes Markdown tables unreadable.
    words = {True: "yes", False: "no", None: "?"}
    seats = [f"J{n}" for n in range(1, len(record.judges) + 1)]
    rows = [["", *seats, "jury"]] + [
        [ITEM_LABELS[v.id], *(words[vote.met] for vote in v.votes), words[v.met].upper()]
        for v in record.verdicts
    ]
    lines = [
        f"{item:10}" + " ".join(f"{cell:4}" for cell in cells).rstrip() for item, *cells in rows
    ]
    key = [f"{seat} {judge}" for seat, judge in zip(seats, record.judges, strict=True)]
    return "\n".join(["```", *lines, "", *key, "```"])


def _reasons(verdict: Verdict, agreeing: bool) -> str | None:
    decided = verdict.met is not None
    votes = [vote for vote in verdict.votes if (decided and vote.met == verdict.met) == agreeing]
    heading = f"**{ITEM_LABELS[verdict.id]}**"
    return with_reasons(heading, verdict, votes) if votes else None
