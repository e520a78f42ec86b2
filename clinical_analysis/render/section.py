"""One leaderboard with all that the page and the bundle show of it."""

from collections.abc import Sequence

from clinical_analysis.raters.agreement import Agreement
from clinical_analysis.render.figures import draw_figures
from clinical_analysis.render.methods import describe_methods
from clinical_analysis.render.publishing import among_published, card_block, stamp
from clinical_analysis.results.leaderboard import Leaderboard
from clinical_analysis.results.summary import summarise_groups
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
        self.stamp = stamp(runs[0], board)
        self.grouped = board
        """The board with its questions grouped by the column asked for, or else by topic."""
        if not board.group_names:
            topics = [
                standing.model_copy(update={"groups": summarise_groups(run, "topic", runs)})
                for run, standing in self.placed
            ]
            self.grouped = board.model_copy(update={"by": "topic", "standings": topics})
        groups = questions_by(runs, str(self.grouped.by))
        self.group_of = {id: value for value, ids in groups.items() for id in ids}
        self.published = among_published(runs, board)
        self.figures = draw_figures(self.grouped, self.published, self.stamp)
        self.methods = describe_methods(runs, board, agreement)
        self.cards = {s.system: block for r, s in self.placed if (block := card_block(r, s))}
