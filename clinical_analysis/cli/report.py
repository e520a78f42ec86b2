"""`clinical-evals report`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import (
    json_option,
    logs_argument,
    show,
)
from clinical_analysis.output.terminal import number, say, span, table

if TYPE_CHECKING:
    from clinical_analysis.commands.report import Report


@click.command()
@logs_argument
@click.option("--output", "-o", default="report.html", help="The HTML file to write.")
@click.option("--svg", metavar="FOLDER", help="Also save the figures there.")
@json_option
def report(logs: tuple[str, ...], output: str, svg: str | None, as_json: bool) -> None:
    """Rank the runs in LOGS (files, folders or addresses) and write a report."""
    result = analysis.report(logs, output, svg=svg)
    show(result, print_report, as_json)
    click.echo(f"\nWrote {output}", err=as_json)
    sys.exit(not result.complete)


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
