"""The report's figures, as SVG that also stands alone. Each is one column of a paper wide."""

import io
import itertools
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from clinical_analysis.render.publishing import THIS_REPORT
from clinical_analysis.results.leaderboard import Leaderboard, Standing
from clinical_analysis.results.statistics.estimate import Bounded

_STYLE = {
    "text.parse_math": False,  # a system's name may hold a $
    "svg.fonttype": "none",
    "svg.hashsalt": "clinical-evals",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "legend.labelspacing": 0.25,
}
_COLOURS = ("#1b5a86", "#c2542d", "#00805f", "#a24f86", "#8a6d00", "#333333")
_MARKERS = "os^Dvx"
_MOST_GROUPS = 12
_WIDTH, _LINE, _MARK = 3.7, 0.16, 0.11  # inches
_USAGE_LABELS = {"cost": "US dollars per answer", "seconds": "Seconds per answer"}

_Rows = Mapping[str, Bounded]


def draw_figures(board: Leaderboard, published: _Rows, stamp: str) -> dict[str, str]:
    """Draw the figures that a leaderboard has data for, and return their SVG by name."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The text stays text, and the reader's own fonts draw it.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figures = _figures(board, published)
        return {name: _as_svg(axes, board, shown, stamp) for name, axes, shown in figures}


def _figures(board: Leaderboard, published: _Rows) -> Iterator[tuple[str, Axes, int]]:
    """Yield each figure's name and axes, and how many of the systems it shows."""
    systems = board.standings
    scores = {_label(s): s.headline for s in systems}
    confirmed = {_label(s): c.headline for s in systems if (c := s.confirmed_top_rating)}
    where = ", where it was checked" * (len(confirmed) < len(scores))
    both = {board.label: scores, f"And confirmed{where}": confirmed}
    yield "scores", _plot_rows(both if confirmed else {"": scores}), len(systems)
    marked = systems[: len(_MARKERS)]  # more could not be told apart
    if 1 < len(board.group_names) <= _MOST_GROUPS:
        groups = {_label(s): {name: g.headline for name, g in s.groups.items()} for s in marked}
        yield "groups", _plot_rows(groups), len(marked)
    if (answered := [s for s in marked if s.answered])[1:]:
        words = [s.words for s in answered]
        yield "length", _plot_against(answered, words, "Words per answer"), len(answered)
    for name, label in _USAGE_LABELS.items():
        if (known := [s for s in marked if getattr(s.usage, name) is not None])[1:]:
            values = [getattr(s.usage, name) for s in known]
            yield name, _plot_against(known, values, label), len(known)
            break
    if published:
        ours = sum(name.endswith(THIS_REPORT) for name in published)
        yield "published", _plot_rows({"": published}), ours


def _plot_rows(series: Mapping[str, _Rows]) -> Axes:
    """Plot rows under their names, where long ones fit. A series' name goes into the legend."""
    names = {name: _wrap(name) for estimates in series.values() for name in estimates}
    marks = _MARK * (len(series) + 0.6)
    heights = [_LINE * (label.count("\n") + 1) + marks for label in names.values()]
    axes = _new_axes(sum(heights), [name for name in series if name])
    axes.set(yticks=[], ylim=(sum(heights), 0))  # in inches, downwards
    axes.spines.left.set_visible(False)
    for (name, label), bottom in zip(names.items(), itertools.accumulate(heights), strict=True):
        axes.text(0, bottom - marks, label, va="bottom")
        axes.axhline(bottom - _MARK / 3, color="#d5d9dc", linewidth=0.5)
        for index, estimates in enumerate(series.values()):
            if name in estimates:
                _draw(axes, bottom - marks + _MARK * (index + 0.5), estimates[name], index)
    return axes


def _plot_against(systems: Sequence[Standing], values: Sequence[float], label: str) -> Axes:
    axes = _new_axes(2.2, [_label(standing) for standing in systems])
    for index, (standing, value) in enumerate(zip(systems, values, strict=True)):
        _draw(axes, value, standing.headline, index)
    axes.set(ylabel=label, ylim=(0, 1.1 * max(values) or 1))
    return axes


def _new_axes(height: float, legend: Sequence[str]) -> Axes:
    labels = [_wrap(name) for name in legend]
    height += 0.7 + _LINE * sum(label.count("\n") + 1 for label in labels)
    axes = Figure((_WIDTH, height), layout="constrained").subplots()
    if labels:
        handles = [_mark(axes, [], [], index) for index in range(len(labels))]
        axes.figure.legend(handles, labels, loc="outside upper left")
    axes.grid(axis="x")
    return axes


def _draw(axes: Axes, y: float, estimate: Bounded, index: int) -> None:
    """Draw a mark on its interval, or only a band if missing grades leave a range."""
    scale, colour = estimate.scale, _COLOURS[index]
    if estimate.is_range:
        ends = [scale * estimate.worst_case, scale * estimate.best_case]
        axes.plot(ends, [y, y], color=colour, linewidth=6, alpha=0.4, solid_capstyle="butt")
    else:
        axes.plot([scale * estimate.ci_low, scale * estimate.ci_high], [y, y], color=colour)
        _mark(axes, [scale * estimate.mean], [y], index)


def _mark(axes: Axes, xs: list[float], ys: list[float], index: int) -> Line2D:
    """Marks are hollow and of different shapes, so that one cannot hide another."""
    return axes.plot(
        xs, ys, _MARKERS[index], color=_COLOURS[index], fillstyle="none", clip_on=not xs
    )[0]


def _label(standing: Standing) -> str:
    known = standing.fully_graded, standing.planned
    return standing.system + " ({} of {} graded)".format(*known) * (known[0] < known[1])


def _wrap(text: str, width: int = 42) -> str:
    """Break a text into lines. A control character would make the SVG unreadable."""
    return textwrap.fill("".join(c if c.isprintable() else " " for c in text), width)


def _as_svg(axes: Axes, board: Leaderboard, shown: int, stamp: str) -> str:
    if shown < len(board.standings):
        axes.set_title(f"Only {shown} of the {len(board.standings)} systems", fontsize=9)
    unit = "(% of answers)" if board.scale == 100 else "out of 100"
    axes.set(xlim=(0, 100), xlabel=f"{board.label} {unit}")
    key = "Lines are 95% intervals. A band is the range that missing grades leave."
    footer, figure, svg = _wrap(f"{key} {stamp}", 62), axes.figure, io.StringIO()
    assert isinstance(figure, Figure)
    figure.set_figheight(figure.get_figheight() + _MARK * (footer.count("\n") + 1))
    figure.supxlabel(footer, x=0.01, ha="left", fontsize=7, color="#545f68")
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"]))
    return svg.getvalue()
