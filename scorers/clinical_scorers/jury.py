"""Precision Evidence Bench's score: a jury votes on five items, which give the rating."""

from collections.abc import Sequence
from pathlib import Path

from inspect_ai.scorer import Scorer, scorer
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.errors import InputError
from clinical_evals.judging.panel import Panels, Seats
from clinical_evals.judging.verdicts import Evidence, Grading, GradingMode, Verdict
from clinical_evals.lookup.library import read_library
from clinical_evals.passages.sharing import with_passages
from clinical_evals.registration import component
from clinical_evals.scoring.description import (
    Asking,
    Case,
    Caution,
    Column,
    Headline,
    MainScorer,
    Metadata,
    Outcome,
)
from clinical_evals.scoring.explanation import source_entry, with_reasons
from clinical_evals.scoring.judge_scorer import Routine
from clinical_evals.scoring.metrics import jurors, rated, with_interval
from clinical_evals.scoring.sample_store import without_look_ups
from clinical_evals.scoring.source_blocks import source_blocks
from clinical_scorers.arithmetic import FAITHFUL, PICO_ITEMS, majority, settled_rating, yes_share
from clinical_scorers.jury_prompt import jury_brief, jury_hash, settled_by_rule

ITEM_LABELS = dict(zip(PICO_ITEMS, ("Faithful", "Full PICO", "PIC", "PIO", "PCO"), strict=True))
RATING_LABELS = {
    5: "faithful, full match",
    4: "faithful, two or three partial matches",
    3: "faithful, one partial match",
    2: "faithful, no match",
    1: "not faithful",
}


def _is_held_back(grading: Grading) -> bool:
    _, top = settled_rating([verdict.met for verdict in grading.verdicts])
    # A record can be verified and still have no text, as many of Crossref's do.
    may_be_real = [s for s in grading.answer.sources if s.status in ("verified", "unverified")]
    return top is False and not all(source.was_read for source in may_be_real)


_HELD_BACK = Caution(
    _is_held_back,
    "may have been held back by sources that could not be read. To vouch for your own documents, "
    "give -T library=FILE. To take all sources as given, use -T evidence=as_cited.",
)


@scorer(
    metrics={
        **with_interval("top_rating", FAITHFUL, "has_citations", "graded", *PICO_ITEMS[1:]),
        **with_interval(*(f"{item}_share" for item in PICO_ITEMS), "answered"),
        "rating": [rated(), jurors()],
    }
)
@component
def pico_jury(
    grading: GradingMode = "question",
    evidence: Evidence = "resolved",
    batch: bool = False,
    library: str | Path | None = None,
) -> Scorer:
    """Have the `jurors` role vote on the `rubric` in the sample's metadata.

    Args:
        grading: One call to each juror for each item, or one for each question.
        evidence: Look the sources up, or show them only as the system gave them.
        batch: Use the providers' batch APIs.
        library: A table of your own documents. A source that is found there counts as verified.
    """
    if library and evidence == "as_cited":
        raise InputError(
            "library= is for evidence=resolved. With as_cited nothing is looked up: leave one out."
        )
    return Routine(Jury(grading, evidence, batch, read_library(library) if library else None))


class Jury(MainScorer):
    name = "pico_jury"
    role = "jurors"
    headline = Headline("top_rating", "Top rating", proportion=True)
    items = ITEM_LABELS
    shares = (*PICO_ITEMS, "has_citations")
    ratings = RATING_LABELS
    providers = 3
    cautions = (*MainScorer.cautions, _HELD_BACK)
    causes = ("no source", "none readable", "no match", "unfaithful")
    columns = (
        Column("rating", "Rating of 5", lowest=1, highest=5),
        *(Column(item, label, matters=item == FAITHFUL) for item, label in ITEM_LABELS.items()),
        Column("has_citations", "Cites", matters=False),
        Column("top_rating", "Top rating", matters=False),
        *(
            Column(f"{item}_share", f"{label} votes", "neutral", matters=False)
            for item, label in ITEM_LABELS.items()
        ),
    )
    in_plain_words = (
        "A jury of AI models read each answer with its sources. An answer earns the top rating if "
        "it is faithful to its sources and one of them matches the question's population, "
        "intervention, comparator and outcome (PICO)."
    )
    review_rules = (
        "A match must come from one single source. Where sources have a status, only a verified "
        "one can match or support anything, by its real text; an unverified one does not by that "
        "alone make the answer unfaithful. An abstract's silence on a detail is not a "
        "misrepresentation."
    )

    def wording(self, metadata: Metadata) -> str:
        return jury_hash(metadata, self.looks_up)

    async def prepared(self, case: Case, state: TaskState, panels: Panels) -> Case:
        return case if self.looks_up else _as_cited(case)

    def source_blocks(self, answer: Answer) -> list[tuple[str, str]]:
        return source_blocks(answer.sources) or [("sources", "The answer cites no sources.")]

    def asking(self, case: Case) -> Asking:
        brief = jury_brief(case, self.looks_up)
        return Asking(Seats(self.role), brief, brief.groups(self.grading))

    def settled(self, case: Case) -> list[Verdict]:
        return settled_by_rule(case, self.looks_up)

    def foreseen(self, case: Case) -> list[Asking]:
        return [self.asking(case if self.looks_up else _as_cited(case))]

    def bounds(self, verdicts: Sequence[Verdict]) -> tuple[float, float]:
        _, top = settled_rating([verdict.met for verdict in verdicts])
        return (0, 1) if top is None else (float(top), float(top))

    decide = staticmethod(majority)

    def outcome(self, grading: Grading) -> Outcome:
        answer, verdicts = grading.answer, grading.verdicts
        rating, top = settled_rating([v.met for v in verdicts])
        unread = answer.problem and not answer.sources
        return Outcome(
            values={
                "top_rating": top,
                "rating": rating,
                **{v.id: v.met for v in verdicts},
                **{f"{v.id}_share": _yes_share(v) for v in verdicts},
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
            "Cited sources were looked up, and jurors read each one's abstract and the passages "
            "that bore most on the question. Only a source whose record was read could match."
            if self.looks_up
            else "Sources were not looked up; jurors saw them as each system gave them."
        )
        return (
            f"{sources} The headline is the share of answers that were faithful to their sources "
            "and had one source matching the full population, intervention, comparator and "
            "outcome, with a 95% Wilson interval."
        )


def _as_cited(case: Case) -> Case:
    """Without anything that a look-up found, for another scorer or in a log of format 1."""
    return case._replace(answer=with_passages(case.question, without_look_ups(case.answer)))


def _yes_share(verdict: Verdict) -> float | None:
    # Left unknown, the shares' means would rise with every answer that cites nothing.
    return 0 if verdict.rule else yes_share([vote.met for vote in verdict.votes])


def _grid(record: Grading) -> str:
    # A code block, because the viewer makes Markdown tables unreadable.
    words = {True: "yes", False: "no", None: "?"}
    seats = [f"J{n}" for n in range(1, len(record.judges) + 1)]

    def cast(verdict: Verdict) -> list[str]:
        return [words[vote.met] for vote in verdict.votes] or ["-" for _ in seats]

    rows = [["", *seats, "jury"]] + [
        [ITEM_LABELS[v.id], *cast(v), words[v.met].upper()] for v in record.verdicts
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
    if verdict.rule and agreeing:
        return f"{heading}: no, by rule. {verdict.rule}"
    return with_reasons(heading, verdict, votes) if votes else None
