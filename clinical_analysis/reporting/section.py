"""One leaderboard's part of a report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from clinical_analysis.clinicians.agreement import Agreement
from clinical_analysis.logs.runs import Run
from clinical_analysis.reporting.leaderboard import Leaderboard


@dataclass(frozen=True)
class Section:
    runs: Sequence[Run]
    """In the order of the board's standings."""
    board: Leaderboard
    figures: Mapping[str, str]
    """SVG by name."""
    methods: str
    agreement: Agreement | None = None
    """The clinicians' check, if a sheet has answers of these runs."""

    def __iter__(self) -> Iterator[Any]:
        return iter((self.runs, self.board, self.figures, self.methods))
