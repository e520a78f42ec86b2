"""Leaderboards at a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clinical_analysis.output.terminal import number, say, span, table

if TYPE_CHECKING:
    from clinical_analysis.commands.report import Report


def print_report(report: Report) -> None:
    from clinical_evals.errors import some

    for board in report.leaderboards:
        scale, measure = board.scale, board.label if board.scale == 1 else f"{board.label} %"
        caveat = "" if board.benchmark_result else ", not a benchmark result"
        table(
            f"{board.benchmark} ({board.release}{caveat})",
            ["System", measure, "95% interval", "Graded", "Bounds", "Words", "Not told apart from"],
            [
                (
                    s.system,
                    number(scale * s.mean),
                    span(scale * s.ci_low, scale * s.ci_high),
                    f"{s.graded} of {s.planned}",
                    span(scale * s.worst_case, scale * s.best_case)
                    if s.graded < s.answered
                    else "",
                    number(s.words, 0),
                    some(s.not_told_apart_from, 3),
                )
                for s in board.standings
            ],
        )
        shown = {k: board.settings[k] for k in ("judges", "grading", "evidence", "subset")}
        say("; ".join(f"{k}: {v}" for k, v in shown.items() if v not in ("none", "all")))
        for note in dict.fromkeys(note for standing in board.standings for note in standing.notes):
            say(note)
    if not report.complete:
        say("\nSome answers are ungraded or missing. `clinical-evals regrade LOG` grades the rest.")
