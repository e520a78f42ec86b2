"""The report's figures, as SVG that also stands alone."""

import warnings
from collections.abc import Iterator, Sequence

import matplotlib
from matplotlib.figure import Figure

from clinical_analysis.render.figures import rows, scatter
from clinical_analysis.render.figures.canvas import STYLE, as_svg
from clinical_analysis.render.publishing.published_scores import among_published
from clinical_analysis.render.stamp import stamp
from clinical_analysis.results.leaderboard import Breakdown, Leaderboard
from clinical_analysis.runs.results import Run

_MOST_GROUPS = 12


def figures(runs: Sequence[Run], board: Leaderboard, groups: Sequence[Breakdown]) -> dict[str, str]:
    """The figures that this leaderboard has data for, by name."""
    footer = stamp(runs[0], board)
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The text stays text, and the reader's own fonts draw it.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        return {name: as_svg(figure, footer) for name, figure in _drawn(runs, board, groups)}


def _drawn(
    runs: Sequence[Run], board: Leaderboard, groups: Sequence[Breakdown]
) -> Iterator[tuple[str, Figure]]:
    yield "scores", rows.scores(board)
    graded = [run for run, standing in zip(runs, board.standings, strict=True) if standing.n]
    if not graded:
        return
    yield "length", scatter.length(graded, board)
    if graded[1:]:
        yield "differences", rows.differences(graded, board)
    if labels := runs[0].measure.ratings:
        yield "ratings", rows.ratings(board, labels)
    for breakdown in groups:
        if len(breakdown.values) <= _MOST_GROUPS:
            yield breakdown.name, rows.groups(board, breakdown)
    if any(s.n and s.has_error and s.has_error.n for s in board.standings):
        yield "errors", scatter.errors(board)
    if against_usage := scatter.usage(board):
        yield against_usage
    if (published := among_published(runs, board)) and published.has_new:
        yield "published", rows.published(board, published.models)
