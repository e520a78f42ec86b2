"""One leaderboard's part of a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from clinical_analysis.raters.agreement import Agreement
from clinical_analysis.results.leaderboard import Breakdown, Leaderboard
from clinical_analysis.runs.results import Run


@dataclass(frozen=True)
class Section:
    runs: Sequence[Run]
    """In the order of the board's standings."""
    board: Leaderboard
    breakdowns: Sequence[Breakdown]
    figures: Mapping[str, str]
    """SVG by name."""
    methods: str
    agreement: Agreement | None
    """The clinicians' check, if a sheet has answers of these runs."""
