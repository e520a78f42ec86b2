"""What the figures share. They are one column of a paper wide, which is also a phone's width."""

import io
import itertools
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinical_analysis.results.leaderboard import Leaderboard

INK, GREY = "#1b5a86", "#6b767e"
STYLE = {
    "text.parse_math": False,  # a system's name may hold a $
    "svg.fonttype": "none",
    "svg.hashsalt": "clinical-evals",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}
_INCHES_WIDE = 3.7
_GAP_INCHES = 0.04
LINE_INCHES = 0.16
LINE_CHARACTERS = 44
_FOOTER_INCHES, _FOOTER_CHARACTERS = 0.13, 62


class Rows(NamedTuple):
    figure: Figure
    axes: Axes
    ys: Sequence[float]
    """Where each row's first mark goes."""


def canvas(inches_high: float) -> tuple[Figure, Axes]:
    figure = Figure((_INCHES_WIDE, inches_high), layout="constrained")
    return figure, figure.subplots()


def rows(names: Sequence[str], row_inches: float = 0.22, more: float = 0) -> Rows:
    """Rows with their names above them, where long ones fit. The y axis is in inches, downwards."""
    labels = [wrapped(name) for name in names]
    heights = [LINE_INCHES * (label.count("\n") + 1) + row_inches for label in labels]
    tops = [bottom - row_inches for bottom in itertools.accumulate(heights)]
    figure, axes = canvas(0.55 + more + sum(heights))
    axes.set(yticks=[], ylim=(sum(heights) - _GAP_INCHES, 0))
    axes.spines.left.set_visible(False)
    axes.grid(axis="x")
    behind = {"color": "white", "pad": 0, "linewidth": 0}
    for top, label in zip(tops, labels, strict=True):
        axes.text(0, top, label, transform=axes.get_yaxis_transform(), va="bottom", bbox=behind)
        axes.axhline(top + row_inches - _GAP_INCHES, color="#d5d9dc", linewidth=0.5, zorder=1)
    return Rows(figure, axes, [top + 0.07 for top in tops])


def wrapped(name: str, width: int = LINE_CHARACTERS) -> str:
    return textwrap.fill(_printable(name), width, max_lines=4, placeholder="…")


def _printable(text: str) -> str:
    """A control character would make the SVG unreadable."""
    return "".join(c if c.isprintable() else " " for c in text)


def measure(board: Leaderboard) -> str:
    return f"{board.label} (% of answers)" if board.scale == 100 else f"{board.label} out of 100"


def as_svg(figure: Figure, footer: str) -> str:
    lines = textwrap.wrap(_printable(footer), _FOOTER_CHARACTERS)
    figure.set_figheight(figure.get_figheight() + _FOOTER_INCHES * len(lines))
    figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=7, color=GREY)
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"]))
    return svg.getvalue()
