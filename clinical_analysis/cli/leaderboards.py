"""Leaderboards at a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clinical_analysis.output.terminal import number, say, span, table

if TYPE_CHECKING:
    from clinical_analysis.commands.report import Report
    from clinical_analysis.reporting.leaderboard import Leaderboard
    from clinical_analysis.reporting.summary import Summary

_SETTINGS = ("judges", "judge_settings", "grading", "evidence", "library", "subset")
_USUAL = ("none", "all", "default")


def print_report(report: Report) -> None:
    for board in report.leaderboards:
        _print_ranking(board)
        _print_groups(board)
        _print_losses(board)
        _print_citations(board)
    if not report.complete:
        say("\nSome answers are ungraded or missing. `clinical-evals regrade LOG` grades the rest.")


def _print_ranking(board: Leaderboard) -> None:
    from clinical_evals.errors import some

    has_ties = any(standing.not_told_apart_from for standing in board.standings)
    table(
        f"{board.title} ({', '.join(filter(None, [board.release, board.caveat]))})",
        ["System", *_headings(board), "Words", "Not told apart from" if has_ties else ""],
        [
            (s.system, *_figures(board, s), number(s.words, 0), some(s.not_told_apart_from, 3))
            for s in board.standings
        ],
    )
    if _has_gaps(board):
        say("The order follows the worst case, in which a question without a grade earns nothing.")
    settings = {name.replace("_", " "): board.settings[name] for name in _SETTINGS}
    say("; ".join(f"{name}: {value}" for name, value in settings.items() if value not in _USUAL))
    for note in dict.fromkeys(note for standing in board.standings for note in standing.notes):
        say(note)


def _print_groups(board: Leaderboard) -> None:
    rows = []
    for value in dict.fromkeys(value for s in board.standings for value in s.groups):
        having = [standing for standing in board.standings if value in standing.groups]
        for standing in having:
            label = value if standing is having[0] else ""
            rows.append((label, standing.system, *_figures(board, standing.groups[value])))
    table(f"By {board.by}", [str(board.by), "System", *_headings(board)], rows)


def _print_losses(board: Leaderboard) -> None:
    if any(count for standing in board.standings for count in standing.lost.values()):
        table(
            f"Answers without the {board.label.lower()}, by cause",
            ["System", *(cause.capitalize() for cause in board.standings[0].lost)],
            [(standing.system, *standing.lost.values()) for standing in board.standings],
        )


def _print_citations(board: Leaderboard) -> None:
    """A column for each status that some source has."""
    checked = [standing for standing in board.standings if standing.citations]
    if checked:
        kinds = [kind for kind in checked[0].citations if any(s.citations[kind] for s in checked)]
        table(
            "Sources, by what the look-up found",
            ["System", *(kind.replace("_", " ").capitalize() for kind in kinds)],
            [(s.system, *(s.citations[kind] for kind in kinds)) for s in checked],
        )


def _has_gaps(board: Leaderboard) -> bool:
    return any(standing.has_gaps for standing in board.standings)


def _unfinished_checks(board: Leaderboard) -> dict[str, str]:
    """A terminal is narrow, so a scorer that graded every answer gets no column."""
    from clinical_analysis.reporting.summary import other_checks

    return {
        name: label
        for name, label in other_checks(board.standings).items()
        if any(
            name not in s.coverage or s.coverage[name].graded < s.answered for s in board.standings
        )
    }


def _headings(board: Leaderboard) -> list[str]:
    headings = [board.label if board.scale == 1 else f"{board.label} %", "95% interval", "Graded"]
    headings += [f"Graded by the {label}" for label in _unfinished_checks(board).values()]
    return [*headings, "Worst to best case"] if _has_gaps(board) else headings


def _figures(board: Leaderboard, summary: Summary) -> list[str]:
    scale = board.scale
    figures = [
        number(scale * summary.mean),
        span(scale * summary.ci_low, scale * summary.ci_high),
        summary.graded_by(),
        *map(summary.graded_by, _unfinished_checks(board)),
    ]
    bounds = span(scale * summary.worst_case, scale * summary.best_case)
    return [*figures, bounds] if _has_gaps(board) else figures
