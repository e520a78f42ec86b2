"""`clinical-evals report`."""

import atexit
import gc
import sys
from typing import Any

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import json_option, logs_argument, prices_option, show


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
