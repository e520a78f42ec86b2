"""One leaderboard with all that the page and the bundle show of it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from clinical_analysis.raters.agreement import Agreement
from clinical_analysis.render.figures import draw_figures
from clinical_analysis.render.methods import describe_methods
from clinical_analysis.render.publishing import among_published, card_block, stamp
from clinical_analysis.results.leaderboard import Leaderboard, breakdowns
from clinical_analysis.runs.columns import questions_by
from clinical_analysis.runs.run import Run
from clinical_evals.records import fingerprint


class Section:
    """`runs` are in the board's order. `agreement` is the clinicians' check, if there is one."""

    def __init__(
        self, runs: Sequence[Run], board: Leaderboard, agreement: Agreement | None
    ) -> None:
        self.runs, self.board, self.agreement = runs, board, agreement
        self.placed = list(zip(runs, board.standings, strict=True))
        # Links stay right when a system or another ranking is added to the report.
        self.anchor = f"r{fingerprint(*runs[0].ranking)[:6]}"
        started = min(datetime.fromisoformat(run.header.eval.created) for run in runs)
        self.started = started.astimezone(UTC)
        self.stamp = stamp(runs[0], board)
        self.breakdowns = breakdowns(runs, board)
        self.groups = {
            each.name: {id: v for v, ids in questions_by(runs, each.column).items() for id in ids}
            for each in self.breakdowns
        }
        """For each breakdown, every question's group."""
        self.published = among_published(runs, board)
        self.figures = draw_figures(board, self.breakdowns, self.published, self.stamp)
        self.methods = describe_methods(runs, board, agreement)
        self.cards = {s.system: block for r, s in self.placed if (block := card_block(r, s))}
