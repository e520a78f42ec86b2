"""What a leaderboard shows, in a sentence or two, and what limits that."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from clinical_analysis.logs.results import Run
from clinical_analysis.output.terminal import number, span
from clinical_analysis.reporting.gaps import (
    least_for_first,
    with_equal_length,
    with_unanswered_as_zero,
)
from clinical_analysis.reporting.leaderboard import Leaderboard
from clinical_analysis.reporting.standing import Standing
from clinical_analysis.statistics.differences import SIGNIFICANT
from clinical_evals.errors import some
from clinical_evals.scoring.run_warnings import CAUTIONS

_NOTABLY_LONGER = 1.1


class Limit(NamedTuple):
    text: str
    advice: str = ""
    """For whoever makes the runs."""
    choices: Mapping[str, object] = {}
    """The filter that leads to its questions, if it is about some of them."""


def finding(runs: Sequence[Run], board: Leaderboard) -> str:
    graded = [(run, s) for run, s in zip(runs, board.standings, strict=True) if s.n]
    if not graded:
        return "No answer is graded, so there is no result."
    (run, first), *others = graded
    if not others:
        return f"{first.system} has {_result(first, board)}."
    opening = f"{first.system} ranks first of {len(runs)}, with {_result(first, board)}."
    if first.not_told_apart_from:
        return f"{opening} It cannot be told apart from {_any_of(first.not_told_apart_from)}."
    return f"{opening} {_lead(run, others[0][0], board.scale)}"


def limits(runs: Sequence[Run], board: Leaderboard) -> list[Limit]:
    warnings = (warning for run in runs for warning in run.provenance.data.warnings)
    general = (*_of_result(board), *_of_length(runs, board), *warnings)
    found = {text: Limit(text) for text in general}
    for place, standing in enumerate(board.standings):
        found |= {note: _of_note(note, runs[place], place) for note in standing.notes}
    return list(found.values())


def _of_note(note: str, run: Run, place: int) -> Limit:
    for position, caution in enumerate(CAUTIONS):
        if note.endswith(caution.message):
            advice = caution.message.partition(". ")[2]
            choices = {"show": f"caution-{position}", "system": place}
            return Limit(note.removesuffix(advice).rstrip(), advice, choices)
    return Limit(note)


def _result(standing: Standing, board: Leaderboard) -> str:
    scale = board.scale
    mean = number(scale * standing.mean)
    result = f"a score of {mean} out of 100"
    if scale == 100:
        result = f"the {board.label.lower()} on {mean}% of its answers"
    coverage = f"{standing.graded_by()} graded" if standing.graded < standing.planned else ""
    return result + _interval(scale * standing.ci_low, scale * standing.ci_high, coverage)


def _any_of(systems: Sequence[str]) -> str:
    *others, last = systems
    return f"{', '.join(others)} or {last}" if 0 < len(others) < 3 else some(systems, 3)


def _lead(first: Run, second: Run, scale: int) -> str:
    least = least_for_first(first, second)
    if not (least.difference > 0 and least.p_value < SIGNIFICANT):
        return f"Whether it is ahead of {second.system} depends on answers that have no grade."
    gap = with_unanswered_as_zero(first, second)
    lead = f"It leads the next, {second.system}, by {number(scale * gap.difference)} points"
    lead += _interval(scale * gap.ci_low, scale * gap.ci_high)
    if not all(result.answer for result in (*first.results, *second.results)):
        lead += ", with unanswered questions as zero"
    return f"{lead}."


def _interval(low: float, high: float, remark: str = "") -> str:
    interval = f"95% interval {span(low, high)}" if low <= high else ""
    both = "; ".join(filter(None, [interval, remark]))
    return f" ({both})" if both else ""


def _of_result(board: Leaderboard) -> Iterator[str]:
    means = [standing.mean for standing in board.standings if standing.n]
    if means != sorted(means, reverse=True):
        yield (
            "The order follows the worst case, in which a question without a grade earns nothing. "
            "So a system can rank below one with a lower mean."
        )
    if board.settings["evidence"] == "as_cited":
        yield "Jurors took the sources as given, so an invented one could earn the top rating."


def _of_length(runs: Sequence[Run], board: Leaderboard) -> Iterator[str]:
    """A rubric rewards what is covered, so a lead may come from writing more."""
    if not runs[1:] or runs[0].measure.items:
        return
    first, second = board.standings[:2]
    has_lead = first.n and second.n and not first.not_told_apart_from
    if not has_lead or first.words < _NOTABLY_LONGER * second.words:
        return
    longer = (
        f"{first.system} writes more than {second.system} ({first.words:.0f} words an answer "
        f"against {second.words:.0f}), and longer answers tend to score higher."
    )
    gap = with_equal_length(runs[1], runs[0])  # in the direction of the page's tables
    if not gap:
        yield longer
    elif gap.ci_high >= 0:
        points, interval = number(gap.difference, signed=True), _interval(gap.ci_low, gap.ci_high)
        yield (
            f"{longer} At equal length no lead is shown: {second.system} minus {first.system} is "
            f"then {points} points{interval}."
        )
