"""What a leaderboard shows, in a sentence or two, and what limits that."""

from collections.abc import Iterator, Sequence

from clinical_analysis.logs.results import Run
from clinical_analysis.output.terminal import number, span
from clinical_analysis.reporting.gaps import least_for_first, with_unanswered_as_zero
from clinical_analysis.reporting.leaderboard import Leaderboard, Standing
from clinical_analysis.statistics.differences import SIGNIFICANT
from clinical_evals.errors import some


def finding(runs: Sequence[Run], board: Leaderboard) -> str:
    graded = [(run, s) for run, s in zip(runs, board.standings, strict=True) if s.n]
    if not graded:
        return "No answer is graded, so there is no result."
    (run, first), *others = graded
    if not others:
        return f"{first.system} has {_result(first, board)}."
    opening = f"{first.system} ranks first of {len(runs)}, with {_result(first, board)}."
    if first.not_told_apart_from:
        return f"{opening} It cannot be told apart from {some(first.not_told_apart_from, 3)}."
    return f"{opening} {_lead(run, others[0][0], board.scale)}"


def limits(runs: Sequence[Run], board: Leaderboard) -> dict[str, dict[str, object]]:
    """Each limit, with the filter that leads to its questions if it is about some of them."""
    warnings = (warning for run in runs for warning in run.provenance.data.warnings)
    found: dict[str, dict[str, object]] = {text: {} for text in (*_of_result(board), *warnings)}
    marks = {caution.message: f"caution-{n}" for n, caution in enumerate(runs[0].scorer.cautions)}
    for place, standing in enumerate(board.standings):
        for note in standing.notes:
            mark = next((mark for message, mark in marks.items() if note.endswith(message)), None)
            found[note] = {"show": mark, "system": place} if mark else {}
    return found


def _result(standing: Standing, board: Leaderboard) -> str:
    scale = board.scale
    mean = number(scale * standing.mean)
    result = f"a score of {mean} out of 100"
    if scale == 100:
        result = f"the {board.label.lower()} on {mean}% of its answers"
    if standing.graded < standing.planned:
        result += f", over the {standing.graded} of {standing.planned} that are graded"
    return result + _interval(scale * standing.ci_low, scale * standing.ci_high)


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


def _interval(low: float, high: float) -> str:
    return f" (95% interval {span(low, high)})" if low <= high else ""


def _of_result(board: Leaderboard) -> Iterator[str]:
    means = [standing.mean for standing in board.standings if standing.n]
    if means != sorted(means, reverse=True):
        yield (
            "The order follows the worst case, in which a question without a grade earns nothing. "
            "So a system can rank below one with a lower mean."
        )
    if board.settings["evidence"] == "as_cited":
        yield "Jurors took the sources as given, so an invented one could earn the top rating."
