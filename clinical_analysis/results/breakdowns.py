"""A leaderboard's results by topic, and by the column that was asked for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.summary import Summary, breakdown
from clinical_analysis.runs.columns import questions_by
from clinical_analysis.runs.results import Run


class Breakdown(NamedTuple):
    name: str
    """The name of its figure."""
    column: str
    by_system: Sequence[Mapping[str, Summary]]
    """In the order of the ranking, each system's summary for each of the column's values."""

    @property
    def values(self) -> list[str]:
        return list(dict.fromkeys(value for groups in self.by_system for value in groups))


def breakdowns(runs: Sequence[Run], board: Leaderboard) -> list[Breakdown]:
    groups = [standing.groups for standing in board.standings]
    is_by_topic = board.by and questions_by(runs, board.by) == questions_by(runs, "topic")
    topics = groups if is_by_topic else [breakdown(run, "topic") for run in runs]
    found = [Breakdown("topics", "topic", topics)]
    if board.by and not is_by_topic:
        found.append(Breakdown("groups", board.by, groups))
    return [each for each in found if each.values]
