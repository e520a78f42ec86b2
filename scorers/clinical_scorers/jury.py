"""Precision Evidence Bench's score: a jury votes on five items, which give the rating."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path

from inspect_ai.scorer import SampleScore, Scorer, scorer
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.errors import InputError
from clinical_evals.judging.asking import Graded, Panel
from clinical_evals.judging.verdicts import Evidence, GradingMode, Verdict
from clinical_evals.lookup.library import read_library
from clinical_evals.passages.choosing import with_passages
from clinical_evals.registration import component
from clinical_evals.scoring.explanation import Outcome, source_entry, with_reasons
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.metrics import Values, coverage, run_metric, share
from clinical_evals.scoring.stored import Grading
from clinical_scorers.arithmetic import PICO_ITEMS, majority, settled_rating, yes_share
from clinical_scorers.jury_prompt import jury_brief, jury_hash, settled_by_rule, shown_sources

ITEM_LABELS = dict(zip(PICO_ITEMS, ("Faithful", "Full PICO", "PIC", "PIO", "PCO"), strict=True))
RATING_LABELS = {
    5: "faithful, full match",
    4: "faithful, two or three partial matches",
    3: "faithful, one partial match",
    2: "faithful, no match",
    1: "not faithful",
}


async def grade(answer: Answer, sample: TaskState, panel: Panel, looked_up: bool) -> Graded:
    question = sample.input_text
    if not looked_up:  # the system's own passages have not been cut to size yet
        answer = with_passages(question, answer)
    brief = jury_brief(question, answer, sample.metadata, looked_up)
    verdicts = await panel.decide(answer, [brief], majority)
    return answer, [*verdicts, *settled_by_rule(answer, sample.metadata, looked_up)]


def outcome(grading: Grading) -> Outcome:
    answer, verdicts = grading.answer, grading.verdicts
    rating, top = settled_rating([v.met for v in verdicts])
    unread = answer.problem and not answer.sources
    sources = shown_sources(answer)
    others = [source_entry(source) for source in sources if not source.is_bad]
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
            "Bad sources": [source_entry(source) for source in sources if source.is_bad],
            "Dissents and failures": filter(None, (_reasons(v, False) for v in verdicts)),
            "Reasons for the verdicts": filter(None, (_reasons(v, True) for v in verdicts)),
            "Sources": others if sources else ["None cited."],
        },
    )


@run_metric
def pico_jury_metrics(scores: list[SampleScore]) -> Values:
    """The shares of answers with the top rating, with a yes on each item, and at each rating."""

    def is_rated(rating: int, values: Values) -> float:
        return math.nan if math.isnan(values["rating"]) else values["rating"] == rating

    details = {
        # The terminal would cut the items' own names short.
        label.lower().replace(" ", "_"): share(scores, item)
        for item, label in ITEM_LABELS.items()
    } | {f"rated_{n}": share(scores, functools.partial(is_rated, n)) for n in RATING_LABELS}
    return {
        **share(scores, "top_rating").metrics("top_rating", with_interval=True),
        # Ten more ranges would bury the headline's, so an unsettled detail is left out.
        **{name: detail.mean for name, detail in details.items() if detail.is_settled},
        **coverage(scores),
    }


@scorer(metrics=[pico_jury_metrics])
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
    looked_up = evidence == "resolved"
    return JudgeScorer(
        name="pico_jury",
        role="jurors",
        grade=functools.partial(grade, looked_up=looked_up),
        outcome=outcome,
        prompt_hash=functools.partial(jury_hash, looked_up=looked_up),
        grading=grading,
        evidence=evidence,
        batch=batch,
        library=read_library(library) if library else None,
    )


def top_rating_bounds(verdicts: Sequence[Verdict]) -> tuple[float, float]:
    """The worst and the best value of `top_rating` that the verdicts leave possible."""
    _, top = settled_rating([verdict.met for verdict in verdicts])
    return (0, 1) if top is None else (float(top), float(top))


def _yes_share(verdict: Verdict) -> float | None:
    # Left unknown, the shares' means would rise with every answer that cites nothing.
    return 0 if verdict.rule else yes_share([vote.met for vote in verdict.votes])


def _grid(grading: Grading) -> str:
    """Each juror's vote on each item, in a code block: the viewer makes tables unreadable."""
    words = {True: "yes", False: "no", None: "?"}
    seats = {f"J{n}": judge for n, judge in enumerate(grading.judges, 1)}
    rows = {"": [*seats, "jury"]}
    for verdict in grading.verdicts:
        cast = [words[vote.met] for vote in verdict.votes] or ["-"] * len(seats)
        rows[ITEM_LABELS[verdict.id]] = [*cast, words[verdict.met].upper()]
    lines = [f"{item:10}" + " ".join(f"{cell:4}" for cell in row) for item, row in rows.items()]
    key = [f"{seat} {judge}" for seat, judge in seats.items()]
    return "\n".join(["```", *map(str.rstrip, lines), "", *key, "```"])


def _reasons(verdict: Verdict, agreeing: bool) -> str | None:
    decided = verdict.met is not None
    votes = [vote for vote in verdict.votes if (decided and vote.met == verdict.met) == agreeing]
    heading = f"**{ITEM_LABELS[verdict.id]}**"
    if verdict.correction:
        return None if agreeing else with_reasons(heading, verdict)
    if verdict.rule and agreeing:
        return f"{heading}: no, by rule. {verdict.rule}"
    return with_reasons(heading, verdict, votes) if votes else None
