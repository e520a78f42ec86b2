"""`clinical-evals export`."""

from __future__ import annotations

import sys
from typing import Literal

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import logs_argument
from clinical_analysis.output.terminal import say


@click.command()
@logs_argument
@click.option("--output", "-o", required=True, help="The CSV file to write.")
@click.option(
    "--rows",
    type=click.Choice(["question", "verdict", "source"]),
    default="question",
    help="What a row stands for.",
)
def export(
    logs: tuple[str, ...], output: str, rows: Literal["question", "verdict", "source"]
) -> None:
    """Write tidy CSV, with a row for each question, verdict or source."""
    complete = analysis.export(logs, output, rows=rows)
    say(f"Wrote {output}" + ("" if complete else ". Some answers are ungraded or missing."))
    sys.exit(not complete)
