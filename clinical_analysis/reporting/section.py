"""One leaderboard's part of a report."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from clinical_analysis.logs.runs import Run
from clinical_analysis.reporting.leaderboard import Leaderboard


class Section(NamedTuple):
    runs: Sequence[Run]
    """In the order of the board's standings."""
    board: Leaderboard
    figures: Mapping[str, str]
    """SVG by name."""
    methods: str
