"""Precision Evidence Bench's score: a jury votes on five items, which give the rating."""

import dataclasses
import functools
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from inspect_ai.scorer import SampleScore, Scorer, scorer
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.asking import Graded, Panel
from clinical_evals.judging.prompt import SHORTENED, Brief, hash_of_prompt
from clinical_evals.judging.replies import no_vote, read_yes_no, verdicts_shape
from clinical_evals.judging.verdicts import Criterion, Evidence, GradingMode, Verdict, Vote
from clinical_evals.lookup.library import read_library
from clinical_evals.passages.choosing import with_passages
from clinical_evals.problems import InputError
from clinical_evals.registration import component
from clinical_evals.scoring.explanation import Outcome, source_entry, with_reasons
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.metrics import Values, coverage, run_metric, share
from clinical_evals.scoring.stored import Grading, Metadata, rubric_in
from clinical_evals.sources.source import Citation
from clinical_scorers.arithmetic import FAITHFUL, PICO_ITEMS, majority, settled_rating, yes_share
from clinical_scorers.source_blocks import EXCERPTS, budgets, source_blocks, specimen

_INSTRUCTIONS = """\
You are a juror assessing an answer to a physician's question about one patient. Decide yes or no \
on each criterion at the end, taking each on its own. If a criterion asks for another reply \
format, keep its meaning but use the format given here.
Each source that the answer cites has its own block, and nothing else counts as a source. A match \
must come from one single source: never combine parts of several. With a yes on a match, list \
under "sources" the number of each source that makes that match by itself, and of no other."""
_REPLY = (
    "Reply with JSON only. Give one verdict for each criterion, with the reason first:\n"
    '{"verdicts": [{"id": "its id", "rationale": "one sentence", "met": true or false, '
    '"sources": [the numbers of the sources that match, or none]}]}'
)
_AS_CITED = "The sources were not looked up. You see them as the system gave them."
_RESOLVED = """\
Each source was looked up, and its block starts with the result. Only a verified source can match \
or support anything, and only by its real title and real text. What the answer, the citation or \
the system's own passage says about a study is a claim, never evidence.
- verified: the work exists, is the one cited, and was read.
- unverified: no record of it could be read, and it may be real or invented. It matches nothing \
and supports nothing, however well it seems to fit. Citing it does not by that alone make the \
answer unfaithful.
- not_found (invented) or mismatched (the identifier belongs to another work): it matches nothing \
and supports nothing, and presenting it as evidence is a misrepresentation.
The real text is often only an abstract. Its silence on a detail is not a misrepresentation; a \
contradiction is. Presenting a retracted work as sound evidence misrepresents it."""
_NO_SOURCES = "The answer cites no sources, so no source can support or match anything in it."
_MIXED = (
    "Only these sources were read: {}. Decide each match from them alone, as if the others were "
    "not cited. If none of them matches, the verdict is no."
)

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
    return answer, [*verdicts, *_settle_by_rule(answer, sample.metadata, looked_up)]


def outcome(grading: Grading) -> Outcome:
    answer, verdicts = grading.answer, grading.verdicts
    rating, top = settled_rating([v.met for v in verdicts])
    was_not_parsed = answer.problem and not answer.sources
    sources = _shown_sources(answer)
    others = [source_entry(source) for source in sources if not source.is_bad]
    return Outcome(
        values={
            "top_rating": top,
            "rating": rating,
            **{v.id: v.met for v in verdicts},
            **{f"{v.id}_share": _yes_share(v) for v in verdicts},
            "has_citations": None if was_not_parsed else bool(answer.sources),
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
        prompt_hash=functools.partial(_jury_hash, looked_up=looked_up),
        grading=grading,
        evidence=evidence,
        batch=batch,
        library=read_library(library) if library else None,
    )


def top_rating_bounds(verdicts: Sequence[Verdict]) -> tuple[float, float]:
    """The worst and the best value of `top_rating` that the verdicts leave possible."""
    _, top = settled_rating([verdict.met for verdict in verdicts])
    return (0, 1) if top is None else (float(top), float(top))


@dataclasses.dataclass(frozen=True, kw_only=True)
class _JuryBrief(Brief):
    shape = verdicts_shape(rationale=str, met=bool, sources=list[int])

    question: str
    answer: Answer
    looked_up: bool

    def shortened(self, characters: int) -> Self:
        material = _material(self.question, with_passages(self.question, self.answer, characters))
        return dataclasses.replace(self, material=material, shortened_to=characters)

    def parse_verdict(self, entry: dict[str, Any], criterion: Criterion) -> Vote:
        """Read a vote. Where sources are looked up, a match must name one that was read."""
        vote = read_yes_no(entry)
        if not vote.met or criterion.id == FAITHFUL:
            return vote
        numbers = set(map(int, re.findall(r"\b\d{1,9}\b", str(entry.get("sources")))))
        named = [source for source in _shown_sources(self.answer) if source.number in numbers]
        if not self.looked_up:
            return vote.model_copy(update={"sources": tuple(source.number for source in named)})
        if not named:
            return no_vote("it said yes to a match, and named no source of the answer's")
        if read := tuple(source.number for source in named if source.was_read):
            return vote.model_copy(update={"sources": read})
        reason = f"Counted as a no, since it names only sources that were not read. {vote.reason}"
        return Vote(met=False, reason=reason)


def jury_brief(question: str, answer: Answer, metadata: Metadata, looked_up: bool) -> Brief:
    """The brief on those of the five items that no rule settles."""
    on_sources = _RESOLVED if looked_up else _AS_CITED
    wording = [_INSTRUCTIONS, on_sources, EXCERPTS, metadata["rubric_instructions"]]
    read = [str(source.number) for source in answer.sources if source.was_read]
    if not answer.sources:
        wording.append(_NO_SOURCES)
    elif looked_up and 0 < len(read) < len(answer.sources):
        wording.append(_MIXED.format(", ".join(read)))
    settled = {verdict.id for verdict in _settle_by_rule(answer, metadata, looked_up)}
    return _JuryBrief(
        "\n\n".join(filter(None, wording)),
        _material(question, answer),
        [item for item in rubric_in(metadata) if item.id not in settled],
        _REPLY,
        question=question,
        answer=answer,
        looked_up=looked_up,
    )


def _jury_hash(metadata: Metadata, looked_up: bool) -> str:
    """Hash whole briefs, so that no word that jurors get can be left out."""
    answers = specimen(), Answer(text="Answer")
    briefs = [jury_brief("Question", answer, metadata, looked_up) for answer in answers]
    items = [item.text for item in rubric_in(metadata)]
    return hash_of_prompt(*(brief.prefix for brief in briefs), *items, SHORTENED, budgets())


def _settle_by_rule(answer: Answer, metadata: Metadata, looked_up: bool) -> list[Verdict]:
    """The match items, where no source can match. No juror can then be talked into a yes."""
    if not looked_up or answer.problem or any(source.was_read for source in answer.sources):
        return []
    reason = "None of the cited sources could be read" if answer.sources else "No source is cited"
    return [
        Verdict(**dict(item), met=False, rule=f"{reason}, so none can match.")
        for item in rubric_in(metadata)
        if item.id != FAITHFUL
    ]


def _material(question: str, answer: Answer) -> list[tuple[str, str]]:
    material = [("question", question), ("answer", answer.text)]
    if answer.dangling:
        # In a block, because a marker's label is the system's own text.
        material.append(("markers-without-a-source", ", ".join(answer.dangling)))
    return material + jurors_sources(answer)


def jurors_sources(answer: Answer) -> list[tuple[str, str]]:
    return source_blocks(_shown_sources(answer))


def _shown_sources(answer: Answer) -> list[Citation]:
    """The cited sources, and any invented entry of the reference list, however it is cited."""
    return [*answer.sources, *(entry for entry in answer.uncited if entry.is_invented)]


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
