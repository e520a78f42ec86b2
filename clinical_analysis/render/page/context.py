"""All that the templates know of one leaderboard."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from clinical_analysis.render.page.costliest import costliest_items
from clinical_analysis.render.page.filters import filters
from clinical_analysis.render.page.questions import has_our_topics, questions_of
from clinical_analysis.render.page.replies import AnswerView
from clinical_analysis.render.publishing.card_block import card_block
from clinical_analysis.render.publishing.published_scores import among_published
from clinical_analysis.render.section import Section
from clinical_analysis.render.stamp import edition, stamp
from clinical_analysis.render.tables import ranking_table
from clinical_analysis.render.verdict import finding
from clinical_analysis.results.comparison import equal_length_difference, graded_difference
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.runs.measures import JURY, RUBRIC
from clinical_analysis.runs.results import Run
from clinical_analysis.runs.usage import Usage

_PLAIN_WORDS = {
    RUBRIC.scorer_name: (
        "Each answer was checked, item by item, against a weighted list of what a good answer "
        "should say or avoid. The score is the share of the available points that it earned, from "
        "0 to 100."
    ),
    JURY.scorer_name: (
        "A jury of AI models read each answer with its sources. An answer earns the top rating if "
        "it is faithful to its sources and one of them matches the question's population, "
        "intervention, comparator and outcome (PICO)."
    ),
}


def context(section: Section) -> dict[str, Any]:
    runs, board, first = section.runs, section.board, section.runs[0]
    questions = questions_of(runs, board, section.breakdowns)
    replies = [reply for question in questions for reply in question.replies]
    scorers = (name for standing in board.standings for name in list(standing.coverage)[1:])
    checks = {name: name.replace("_", " ") for name in scorers}
    on_data = dict.fromkeys(note for run in runs for note in run.provenance.data.notes)
    graders = {first.measure.scorer_name: "jury" if first.judges[1:] else "judge", **checks}
    by_name = {(r.run.system, r.result.id, r.result.epoch): r for r in replies}
    disagreements = section.agreement.disagreements if section.agreement else []
    return {
        "board": board,
        "benchmark": first.benchmark,
        "edition": edition(first),
        "stamp": stamp(first, board),
        "scorer": first.measure,
        "plain_words": _PLAIN_WORDS[first.measure.scorer_name],
        "judges": first.judges,
        "checks": checks,
        "graders": graders,
        "finding": finding(board),
        "ranking": ranking_table(board),
        "notes": [*board.notes, *on_data],
        "figures": section.figures,
        "breakdowns": section.breakdowns,
        "has_our_topics": has_our_topics(first, questions),
        "questions": questions,
        "replies": replies,
        "filters": filters(runs, board, questions, graders),
        "missing": [run.missing for run in runs],
        "usage_columns": [
            name
            for name in Usage.model_fields
            if any(getattr(s.usage, name) is not None for s in board.standings)
        ],
        "costliest": costliest_items(questions),
        "agreement": section.agreement,
        "disagreements": [(by_name[d.system, d.question_id, d.epoch], d) for d in disagreements],
        "methods": section.methods,
        **_counts(replies),
        **_against_first(runs, board),
        **_benchmarks_own_forms(runs, board),
    }


def _counts(replies: Sequence[AnswerView]) -> Mapping[str, object]:
    """By a system's place and a mark."""
    return {
        "counts": Counter((r.rank_index, mark) for r in replies for mark in r.marks),
        "totals": Counter(mark for r in replies for mark in r.marks),
        "source_counts": Counter(
            (r.rank_index, m) for r in replies for s in r.sources for m in s.marks
        ),
        "statement_counts": Counter((r.rank_index, s.kind) for r in replies for s in r.statements),
    }


def _against_first(runs: Sequence[Run], board: Leaderboard) -> Mapping[str, object]:
    graded = [(place, run) for place, run in enumerate(runs) if board.standings[place].n]
    first = graded[0][1] if graded else runs[0]
    rivals = {place: run for place, run in graded if run is not first}
    return {
        "first": first.system if graded else None,
        "gaps": {place: graded_difference(run, first) for place, run in rivals.items()},
        "equal_length": {
            place: equal_length_difference(run, first) for place, run in rivals.items()
        },
    }


def _benchmarks_own_forms(runs: Sequence[Run], board: Leaderboard) -> Mapping[str, object]:
    published, left_out = among_published(runs, board), defaultdict(list)
    for system, departures in published.left_out.items() if published else ():
        left_out[tuple(departures)].append(system)
    blocks = {s.system: card_block(run, s) for run, s in zip(runs, board.standings, strict=True)}
    return {"published": published, "left_out": left_out, "card_blocks": blocks}
