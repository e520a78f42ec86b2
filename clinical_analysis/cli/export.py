"""`clinical-evals export`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import logs_argument, prices_option
from clinical_analysis.output.terminal import say

if TYPE_CHECKING:
    from clinical_analysis.commands.export import Rows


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
def export(logs: tuple[str, ...], output: str, rows: Rows, model_cost_config: str | None) -> None:
    """Write questions, verdicts, sources or statements as tidy CSV."""
    complete = analysis.export(logs, output, rows=rows, model_cost_config=model_cost_config)
    say(f"Wrote {output}" + ("" if complete else ". Some answers are ungraded or missing."))
    sys.exit(not complete)
