"""`clinical-evals report`."""

from __future__ import annotations

import sys

import click

import clinical_analysis as analysis
from clinical_analysis.cli.leaderboards import print_report
from clinical_analysis.cli.options import (
    json_option,
    logs_argument,
    show,
)


@click.command()
@logs_argument
@click.option("--output", "-o", default="report.html", help="The HTML file to write.")
@click.option("--svg", metavar="FOLDER", help="Also save the figures there.")
@click.option(
    "--sheet",
    "sheets",
    metavar="FILE",
    multiple=True,
    help="A filled-in review sheet. May be repeated.",
)
@json_option
def report(
    logs: tuple[str, ...], output: str, svg: str | None, sheets: tuple[str, ...], as_json: bool
) -> None:
    """Rank the runs in LOGS (files, folders or addresses) and write a report."""
    result = analysis.report(logs, output, svg=svg, sheets=sheets)
    show(result, print_report, as_json)
    click.echo(f"\nWrote {output}", err=as_json)
    sys.exit(not result.complete)
