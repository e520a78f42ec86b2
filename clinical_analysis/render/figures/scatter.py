"""The figures with a point for each system."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinical_analysis.render.figures.canvas import (
    GREY,
    INK,
    LINE_INCHES,
    canvas,
    measure,
    wrapped,
)
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.statistics.estimate import Estimate
from clinical_analysis.runs.results import Run

_NAME_CHARACTERS = 18
_USAGE_LABELS = {"cost": "US dollars per answer", "seconds": "Seconds per answer"}


class _Point(NamedTuple):
    system: str
    x: float
    y: Estimate


def length(runs: Sequence[Run], board: Leaderboard) -> Figure:
    """Each system's mean. For one system alone that says little, so its answers are shown too."""
    points = [_Point(s.system, s.words, s) for s in board.standings if s.n]
    figure, axes = _named(points, board.scale, 100)
    if not runs[1:]:
        graded = [(r.words, board.scale * r.value) for r in runs[0].results if r.value is not None]
        axes.plot(*zip(*graded, strict=True), ".", color=GREY, alpha=0.4, clip_on=False, zorder=1)
    axes.set(xlabel="Words per answer", ylabel=measure(board))
    axes.set_xlim(0, 1.1 * axes.dataLim.x1)
    return figure


def errors(board: Leaderboard) -> Figure:
    points = [
        _Point(s.system, board.scale * s.mean, s.has_error)
        for s in board.standings
        if s.n and s.has_error and s.has_error.n
    ]
    top = min(100, 5 + 100 * max(np.fmax(point.y.mean, point.y.ci_high) for point in points))
    figure, axes = _named(points, 100, top)
    axes.set(xlabel=measure(board), ylabel="Answers with an error (%)")
    axes.set(xlim=(0, 100))
    return figure


def usage(board: Leaderboard) -> tuple[str, Figure] | None:
    """Against cost, or against seconds where too few systems have a price to be compared."""
    known = {
        name: [
            _Point(s.system, x, s)
            for s in board.standings
            if s.n and (x := getattr(s.usage, name)) is not None
        ]
        for name in _USAGE_LABELS
    }
    name = max(known, key=lambda name: min(len(known[name]), 2))
    if not known[name]:
        return None
    figure, axes = _named(known[name], board.scale, 100)
    axes.set(xlabel=_USAGE_LABELS[name], ylabel=measure(board))
    axes.set_xlim(0, 1.1 * axes.dataLim.x1 or 1)
    axes.locator_params("x", nbins=3)
    return name, figure


def _named(points: Sequence[_Point], scale: int, top: float) -> tuple[Figure, Axes]:
    """The names stand in a column beside the plot, so that close points cannot overprint them."""
    points = sorted(points, key=lambda point: (point.y.mean, point.x))
    labels = [wrapped(point.system, _NAME_CHARACTERS) for point in points]
    lines = [label.count("\n") + 1.5 for label in labels]
    inches = max(2.3, LINE_INCHES * sum(lines))
    figure, axes = canvas(0.6 + inches)
    heights = _spread(
        [scale * point.y.mean / top for point in points], [LINE_INCHES * n / inches for n in lines]
    )
    leader = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "ls": ":", "relpos": (0, 0.5)}
    for (_, x, y), label, height in zip(points, labels, heights, strict=True):
        axes.plot([x, x], [scale * y.ci_low, scale * y.ci_high], color=INK)
        axes.plot(x, scale * y.mean, "o", color=INK, markersize=5, clip_on=False)
        axes.annotate(
            label,
            xy=(x, scale * y.mean),
            xytext=(1.05, height),
            textcoords="axes fraction",
            va="center",
            arrowprops=leader,
            annotation_clip=False,
        )
    axes.set_ylim(0, top)
    axes.grid()
    return figure, axes


def _spread(wanted: Sequence[float], sizes: Sequence[float]) -> list[float]:
    """Middles between 0 and 1 for a rising column of labels, near those wanted but not touching."""
    middles, floor = [], 0.0
    for n, (middle, size) in enumerate(zip(wanted, sizes, strict=True)):
        bottom = min(max(middle - size / 2, floor), 1 - sum(sizes[n:]))
        middles.append(bottom + size / 2)
        floor = bottom + size
    return middles
