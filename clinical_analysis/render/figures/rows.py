"""The figures with a row for each system or group."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinical_analysis.render.figures.canvas import (
    GREY,
    INK,
    LINE_INCHES,
    canvas,
    measure,
    rows,
    wrapped,
)
from clinical_analysis.render.publishing.published_scores import Model
from clinical_analysis.results.comparison import graded_difference
from clinical_analysis.results.leaderboard import Breakdown, Leaderboard
from clinical_analysis.results.statistics.estimate import Estimate
from clinical_analysis.runs.results import Run

_RATING_COLOURS = {5: INK, 4: "#5b9bc4", 3: "#b3d3e8", 2: "#cfcfcf", 1: "#c2542d"}
_SYSTEM_MARKS = [(INK, "o"), ("#c2542d", "s"), ("#00805f", "^"), ("#a24f86", "D"), (GREY, "v")]
_SYSTEM_INCHES = 0.1
_CONFIRMED = ("#00805f", "s")
_NEW, _PUBLISHED = ("#c2542d", "D"), (GREY, "o")


def scores(board: Leaderboard) -> Figure:
    names = [standing.system for standing in board.standings]
    has_confirmed = any(standing.confirmed_top_rating for standing in board.standings)
    figure, axes, ys = rows(names, 0.32, LINE_INCHES * 1.5) if has_confirmed else rows(names)
    for y, standing in zip(ys, board.standings, strict=True):
        _estimate(axes, y, board.scale, standing.mean, standing)
        if confirmed := standing.confirmed_top_rating:
            _estimate(axes, y + _SYSTEM_INCHES, 100, confirmed.mean, confirmed, *_CONFIRMED)
    if has_confirmed:
        _key(figure, axes, {board.label: (INK, "o"), "And confirmed": _CONFIRMED}, columns=2)
    axes.set(xlim=(0, 100), xlabel=f"{measure(board)}, with 95% interval")
    return figure


def ratings(board: Leaderboard, labels: Mapping[int, str]) -> Figure:
    standings = board.standings
    figure, axes, ys = rows([s.system for s in standings], more=LINE_INCHES * (len(labels) + 1))
    left = [0.0] * len(standings)
    for rating, label in labels.items():
        shares = [100 * s.ratings[rating] / (sum(s.ratings.values()) or 1) for s in standings]
        colour = _RATING_COLOURS[rating]
        axes.barh(ys, shares, 0.15, left, color=colour, label=f"{rating}: {label}")
        left = [start + share for start, share in zip(left, shares, strict=True)]
    axes.set(xlim=(0, 100), xlabel="Graded answers (%)")
    figure.legend(loc="outside upper left", labelspacing=0.25)
    return figure


def groups(board: Leaderboard, breakdown: Breakdown) -> Figure:
    """More systems than there are marks could not be told apart, so the rest are left out."""
    systems = list(zip(board.standings, breakdown.by_system, _SYSTEM_MARKS, strict=False))
    labels = [wrapped(standing.system, 40) for standing, _, _ in systems]
    key_inches = LINE_INCHES * (2 + sum(label.count("\n") + 1 for label in labels))
    figure, axes, ys = rows(breakdown.values, _SYSTEM_INCHES * (len(systems) + 1), key_inches)
    handles = []
    for place, (_, summaries, (colour, marker)) in enumerate(systems):
        handles += axes.plot([], [], marker, color=colour, markersize=5)
        for y, value in zip(ys, breakdown.values, strict=True):
            if group := summaries.get(value):
                below = y + _SYSTEM_INCHES * place
                _estimate(axes, below, board.scale, group.mean, group, colour, marker)
    is_cut = len(systems) < len(board.standings)
    title = f"The first {len(systems)} of {len(board.standings)} systems" if is_cut else None
    figure.legend(handles, labels, loc="outside upper left", labelspacing=0.25, title=title)
    axes.set(xlim=(0, 100), xlabel=f"{measure(board)}, with 95% interval")
    return figure


def differences(runs: Sequence[Run], board: Leaderboard) -> Figure:
    first, *others = runs
    label = wrapped(f"Points behind or ahead of {first.system}, with 95% interval")
    figure, axes, ys = rows([run.system for run in others], more=LINE_INCHES * label.count("\n"))
    for y, run in zip(ys, others, strict=True):
        gap = graded_difference(run, first)
        _estimate(axes, y, board.scale, gap.difference, gap)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.set_xlabel(label)
    return figure


def published(board: Leaderboard, models: Sequence[Model]) -> Figure:
    """With names beside the rows, since two dozen rows with names above would not fit a page."""
    labels = [wrapped(model.system, 24) for model in models]
    heights = [LINE_INCHES * (label.count("\n") + 1) + 0.02 for label in labels]
    ys = [bottom - height / 2 for bottom, height in zip(accumulate(heights), heights, strict=True)]
    figure, axes = canvas(1 + sum(heights))
    axes.set_yticks(ys, labels, fontsize=8)
    for y, model, name in zip(ys, models, axes.get_yticklabels(), strict=True):
        _estimate(axes, y, 1, model.mean, model, *(_PUBLISHED if model.is_published else _NEW))
        name.set_fontweight("normal" if model.is_published else "bold")
    key = {"This report, with our instructions to the judge": _NEW, "Published": _PUBLISHED}
    _key(figure, axes, key)
    axes.set(ylim=(sum(heights), 0), xlabel=f"{measure(board)},\nwith 95% interval")
    axes.grid()
    return figure


def _key(
    figure: Figure, axes: Axes, marks: Mapping[str, tuple[str, str]], columns: int = 1
) -> None:
    for label, (colour, marker) in marks.items():
        axes.plot([], [], marker, color=colour, markersize=5, label=label)
    figure.legend(loc="outside upper left", ncols=columns, labelspacing=0.25, handletextpad=0)


def _estimate(
    axes: Axes,
    y: float,
    scale: int,
    value: float,
    interval: Estimate,
    colour: str = INK,
    marker: str = "o",
) -> None:
    axes.plot([scale * interval.ci_low, scale * interval.ci_high], [y, y], color=colour)
    axes.plot(scale * value, y, marker, color=colour, markersize=5, clip_on=False)
