"""The report's figures, as SVG."""

import io
import textwrap
from collections.abc import Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinical_analysis.logs.runs import Run
from clinical_analysis.reporting.leaderboard import Leaderboard, Standing
from clinical_scorers.scorers.jury import RATING_LABELS

_INK = "#1f5f8b"
_RATING_COLOURS = {5: "#1f5f8b", 4: "#5b9bc4", 3: "#b3d3e8", 2: "#d9d9d9", 1: "#c2542d"}
_STYLE = {
    "text.parse_math": False,  # a system's name may hold a $
    "svg.fonttype": "none",
    "svg.hashsalt": "clinical-evals",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
}


def figures(runs: Sequence[Run], board: Leaderboard) -> dict[str, str]:
    """The figures that this leaderboard has data for, by name."""
    checked = [s for s in board.standings if s.has_error and s.has_error.n and s.n]
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        drawn = {"scores": _scores(board)}
        if board.standings[0].ratings:
            drawn["ratings"] = _ratings(board.standings)
        if checked:
            drawn["errors"] = _errors(checked)
        return {name: _svg(figure) for name, figure in drawn.items()}


def _rows(standings: Sequence[Standing], extra_height: float = 0) -> tuple[Figure, Axes]:
    figure = Figure((7.5, 0.8 + extra_height + 0.32 * len(standings)), layout="constrained")
    axes = figure.subplots()
    axes.set_yticks(range(len(standings)), [textwrap.fill(s.system, 36) for s in standings])
    axes.set(xlim=(0, 100), ylim=(len(standings) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    return figure, axes


def _scores(board: Leaderboard) -> Figure:
    figure, axes = _rows(board.standings)
    scale = board.scale
    for row, standing in enumerate(board.standings):
        axes.plot([scale * standing.ci_low, scale * standing.ci_high], [row, row], color=_INK, lw=2)
        axes.plot(scale * standing.mean, row, "o", color=_INK, markersize=5, clip_on=False)
    axes.grid(axis="x")
    measure = "Answers with the top rating (%)" if scale == 100 else "Mean rubric score"
    axes.set_xlabel(f"{measure}, with 95% interval")
    return figure


def _ratings(standings: Sequence[Standing]) -> Figure:
    figure, axes = _rows(standings, extra_height=0.5)
    left = [0.0] * len(standings)
    for rating, colour in _RATING_COLOURS.items():
        shares = [100 * s.ratings[rating] / (sum(s.ratings.values()) or 1) for s in standings]
        label = f"{rating}: {RATING_LABELS[rating]}"
        axes.barh(range(len(standings)), shares, left=left, color=colour, label=label)
        left = [start + share for start, share in zip(left, shares, strict=True)]
    axes.set_xlabel("Graded answers (%)")
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=8.5)
    return figure


def _errors(standings: Sequence[Standing]) -> Figure:
    figure = Figure((7.5, 4), layout="constrained")
    axes = figure.subplots()
    for standing in standings:
        if errors := standing.has_error:
            x, y = standing.mean, 100 * errors.mean
            axes.plot([standing.ci_low, standing.ci_high], [y, y], color=_INK, alpha=0.4)
            axes.plot([x, x], [100 * errors.ci_low, 100 * errors.ci_high], color=_INK, alpha=0.4)
            axes.plot(x, y, "o", color=_INK, clip_on=False)
            axes.annotate(standing.system, (x, y), (5, 5), textcoords="offset points", fontsize=8.5)
    axes.set(xlabel="Mean rubric score", ylabel="Answers with a factual error (%)", ylim=(0, None))
    axes.grid()
    return figure


def _svg(figure: Figure) -> str:
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"]))
    return svg.getvalue()
