"""The flags of the commands that read results: `report`, `compare` and `export`."""

import atexit
import gc
import sys
from typing import Any

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import json_option, logs_argument, prices_option, show
from clinical_analysis.output.terminal import say

_GATE_FAILED = 3


@click.command()
@logs_argument
@click.option("--output", "-o", default="report.html", help="The HTML file to write.")
@click.option("--svg", metavar="FOLDER", help="Also save the figures there.")
@click.option("--by", metavar="COLUMN", help="Break the results down, for example by topic.")
@click.option(
    "--sheet",
    "sheets",
    metavar="FILE",
    multiple=True,
    help="A filled-in review sheet, for the clinicians' check. May be repeated.",
)
@click.option(
    "--bundle",
    metavar="FOLDER",
    help="Also save what a paper needs there: tables, figures, methods, prompts and commands.",
)
@prices_option
@json_option
def report(output: str, bundle: str | None, as_json: bool, **options: Any) -> None:
    """Rank the runs in LOGS (files, folders or addresses) and write a report."""
    from clinical_analysis.render.printing import print_leaderboards

    # Logs are millions of small objects, which the collector would otherwise walk again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # and once more as Python ends
    result = analysis.report(output=output, bundle=bundle, **options)
    show(result, lambda found: print_leaderboards(found.leaderboards), as_json)
    click.echo(f"\nWrote {output}", err=as_json)
    if bundle:
        click.echo(f"Wrote the files for a paper to {bundle}", err=as_json)
    sys.exit(not result.complete)


@click.command()
@click.argument("a")
@click.argument("b")
@click.option(
    "--margin",
    type=float,
    metavar="POINTS",
    help="Exit with status 3 unless A is shown to be less than this far behind B, out of 100.",
)
@click.option("--output", "-o", metavar="FILE", help="With --margin, write the record to sign.")
@click.option("--by", metavar="COLUMN", help="Break it down by topic, or a column of yours.")
@click.option("--force", is_flag=True, help="Compare even if the runs' settings differ.")
@prices_option
@json_option
def compare(output: str | None, as_json: bool, **options: Any) -> None:
    """Give the paired difference between two runs, A minus B, or gate A as a release."""
    from clinical_analysis.render.printing import print_comparison

    result = analysis.compare(output=output, **options)
    show(result, print_comparison, as_json)
    if output:
        click.echo(f"\nWrote {output}", err=as_json)
    if result.gate and not result.gate.passed:
        sys.exit(_GATE_FAILED)
    sys.exit(bool(result.differing_settings) or not result.complete)


@click.command()
@logs_argument
@click.option("--output", "-o", required=True, help="The CSV file to write.")
@click.option(
    "--rows",
    type=click.Choice(["question", "verdict", "source", "statement"]),
    default="question",
    help="What a row stands for.",
)
@prices_option
def export(output: str, **options: Any) -> None:
    """Write questions, verdicts, sources or statements as tidy CSV."""
    complete = analysis.export(output=output, **options)
    say(f"Wrote {output}" + ("" if complete else ". Some answers are ungraded or missing."))
    sys.exit(not complete)
