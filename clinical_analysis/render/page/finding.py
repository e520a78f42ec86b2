"""What a leaderboard shows, in a sentence or two."""

from collections.abc import Iterator, Sequence

from clinical_analysis.render.terminal import number, span
from clinical_analysis.results.comparison.differences import with_unanswered_as_zero
from clinical_analysis.results.comparison.verdict import possible_gap
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.standing import Standing
from clinical_analysis.results.summary import BoundedMean
from clinical_analysis.runs.results import Run
from clinical_evals.errors import some


def finding(runs: Sequence[Run], board: Leaderboard) -> str:
    graded = [(run, s) for run, s in zip(runs, board.standings, strict=True) if s.n]
    if not graded:
        return "No answer is graded, so there is no result."
    (run, first), *others = graded
    rivals = [other for other, _ in others if other.first_task_id != run.first_task_id]
    if not rivals:  # a run and its corrected copy are one system
        return " ".join(f"{s.system} has {_result(s, board)}." for _, s in graded)
    opening = f"{first.system} ranks first of {len(runs)}, with {_result(first, board)}."
    return " ".join([opening, *_against(run, first, rivals)])


def confirmed_finding(board: Leaderboard) -> str | None:
    """What becomes of the first system's result once its statements are checked."""
    first = next((standing for standing in board.standings if standing.n), None)
    if (
        not first
        or not first.mean
        or not (confirmed := first.confirmed_top_rating)
        or not confirmed.n
    ):
        return None
    return (
        f"Its top rating is confirmed by the sources' own words on {number(100 * confirmed.mean)}% "
        f"of its answers{_certainty(confirmed, 100)}."
    )


def in_brackets(low: float, high: float, remark: str = "") -> str:
    interval = f"95% interval {span(low, high)}" if low <= high else ""
    both = "; ".join(filter(None, [interval, remark]))
    return f" ({both})" if both else ""


def _result(standing: Standing, board: Leaderboard) -> str:
    mean = number(board.scale * standing.mean)
    result = f"a score of {mean} out of 100"
    if board.scale == 100:
        result = f"the {board.label.lower()} on {mean}% of its answers"
    return result + _certainty(standing, board.scale)


def _certainty(mean: BoundedMean, scale: int) -> str:
    coverage = f"{mean.counted} of {mean.planned} graded" if mean.counted < mean.planned else ""
    return in_brackets(scale * mean.ci_low, scale * mean.ci_high, coverage)


def _against(run: Run, first: Standing, others: Sequence[Run]) -> Iterator[str]:
    if alike := first.not_told_apart_from:
        yield f"It cannot be told apart from {_any_of(alike)}."
    if unknown := first.cannot_be_compared_with:
        nearest = next(other for other in others if other.system in unknown)
        yield f"It cannot be compared with {_any_of(unknown)}, for want of grades:"
        yield possible_gap(run, nearest)
    if not alike and not unknown:
        yield _lead(run, others[0])


def _any_of(systems: Sequence[str]) -> str:
    *others, last = systems
    return f"{', '.join(others)} or {last}" if 0 < len(others) < 3 else some(systems, 3)


def _lead(first: Run, second: Run) -> str:
    gap, scale = with_unanswered_as_zero(first, second), first.headline.scale
    lead = f"It leads the next, {second.system}, by {number(scale * gap.difference)} points"
    lead += in_brackets(scale * gap.ci_low, scale * gap.ci_high)
    if not all(result.answer for result in (*first.results, *second.results)):
        lead += ", with unanswered questions as zero"
    return f"{lead}."
