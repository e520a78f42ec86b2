"""Precision Evidence Bench's score: a jury votes on five items, which give the rating."""

from collections.abc import Sequence

from inspect_ai.scorer import Scorer, scorer
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.citation import Citation
from clinical_evals.undocumented.registration import component
from clinical_scorers.arithmetic import FAITHFUL, PICO_ITEMS, settled_rating, yes_share
from clinical_scorers.judging.panel import Panels, Seats
from clinical_scorers.judging.prompt import Brief, wording_hash
from clinical_scorers.judging.verdicts import Evidence, Grading, GradingMode, Verdict
from clinical_scorers.scorers.description import (
    Asking,
    Case,
    Column,
    Headline,
    MainScorer,
    Metadata,
    Outcome,
    rubric_in,
)
from clinical_scorers.scorers.explanation import source_entry, with_reasons
from clinical_scorers.scorers.metrics import jurors, rated, with_interval
from clinical_scorers.scorers.routine import Routine
from clinical_scorers.scorers.source_blocks import source_blocks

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
_EVIDENCE: dict[Evidence | None, str] = {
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
    return Routine(Jury(grading=grading, evidence=evidence, batch=batch))


class Jury(MainScorer):
    name = "pico_jury"
    role = "jurors"
    headline = Headline("top_rating", "Top rating", proportion=True)
    items = ITEM_LABELS
    shares = (*PICO_ITEMS, "has_citations")
    ratings = RATING_LABELS
    providers = 3
    causes = ("no source", "none readable", "no match", "unfaithful")
    columns = (
        Column("rating", "Rating", lowest=1, highest=5),
        *(Column(item, label) for item, label in ITEM_LABELS.items()),
        Column("has_citations", "Cites"),
        Column("top_rating", "Top rating"),
        *(Column(f"{item}_share", f"{name} votes", "neutral") for item, name in items.items()),
    )
    in_plain_words = (
        "A jury of AI models read each answer with its sources. An answer earns the top rating if "
        "it is faithful to its sources and one of them matches the question's population, "
        "intervention, comparator and outcome (PICO)."
    )
    review_rules = (
        "A match must come from one single source. A source that is not_found or mismatched "
        "supports and matches nothing. An abstract's silence on a detail is not a "
        "misrepresentation."
    )

    def wording(self, metadata: Metadata) -> str:
        theirs = [metadata["rubric_instructions"], *(item.text for item in rubric_in(metadata))]
        return wording_hash(_INSTRUCTIONS, _EVIDENCE[self.evidence], _NO_SOURCES, *theirs)

    async def prepared(self, case: Case, state: TaskState, panels: Panels) -> Case:
        if self.looks_up:
            return case
        sources = _as_cited(case.answer.sources)
        return case._replace(answer=case.answer.model_copy(update={"sources": sources}))

    def source_blocks(self, answer: Answer) -> list[tuple[str, str]]:
        return source_blocks(answer.sources) or [("sources", "The answer cites no sources.")]

    def asking(self, case: Case) -> Asking:
        answer = case.answer
        wording = [_INSTRUCTIONS, _EVIDENCE[self.evidence], case.metadata["rubric_instructions"]]
        if not answer.sources:
            wording.append(_NO_SOURCES)
        if answer.dangling:
            markers = ", ".join(answer.dangling)
            wording.append(f"These markers in the answer have no source: {markers}.")
        material = [("question", case.question), ("answer", answer.text)]
        material += source_blocks(answer.sources)
        brief = Brief("\n\n".join(filter(None, wording)), material, rubric_in(case.metadata))
        return Asking(Seats(self.role), brief, brief.groups(self.grading))

    def bounds(self, verdicts: Sequence[Verdict]) -> tuple[float, float]:
        _, top = settled_rating([verdict.met for verdict in verdicts])
        return (0, 1) if top is None else (float(top), float(top))

    def outcome(self, grading: Grading) -> Outcome:
        answer, verdicts = grading.answer, grading.verdicts
        rating, top = settled_rating([v.met for v in verdicts])
        unread = answer.problem and not answer.sources
        return Outcome(
            values={
                "top_rating": top,
                "rating": rating,
                **{v.id: v.met for v in verdicts},
                **{f"{v.id}_share": yes_share([vote.met for vote in v.votes]) for v in verdicts},
                "has_citations": None if unread else bool(answer.sources),
            },
            graded=rating is not None,
            label=f"{rating}: {RATING_LABELS[rating]}" if rating else "",
            lead="" if answer.problem else _grid(grading),
            sections={
                "Dissents and failures": filter(None, (_reasons(v, False) for v in verdicts)),
                "Reasons for the verdicts": filter(None, (_reasons(v, True) for v in verdicts)),
                "Sources": [source_entry(source) for source in answer.sources] or ["None cited."],
            },
        )

    def lost_to(self, grading: Grading) -> str | None:
        rating, top = settled_rating([verdict.met for verdict in grading.verdicts])
        sources = grading.answer.sources
        if rating is None or top:
            return None
        if rating == 1:
            return "unfaithful"
        if not sources:
            return "no source"
        is_readable = grading.evidence != "resolved" or any(s.was_read for s in sources)
        return "no match" if is_readable else "none readable"

    def methods(self) -> str:
        sources = (
            "Cited sources were looked up, and jurors read the text that was found."
            if self.looks_up
            else "Sources were not looked up; jurors saw them as each system gave them."
        )
        return (
            f"{sources} The headline is the share of answers that were faithful to their sources "
            "and had one source matching the full population, intervention, comparator and "
            "outcome, with a 95% Wilson interval."
        )


def _as_cited(sources: Sequence[Citation]) -> tuple[Citation, ...]:
    looked_up = {"status", "note", "retracted", "real_title", "real_text"}
    return tuple(Citation(**source.model_dump(exclude=looked_up)) for source in sources)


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
