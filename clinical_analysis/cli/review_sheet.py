"""`clinical-evals review-sheet`."""

import shlex

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import logs_argument
from clinical_analysis.output.terminal import say


@click.command()
@logs_argument
@click.option("--output", "-o", default="review.xlsx", help="An .xlsx or .csv file.")
@click.option("--questions", "-n", type=click.IntRange(1), default=20, help="How many to draw.")
@click.option("--seed", default=0)
def review_sheet(logs: tuple[str, ...], output: str, questions: int, seed: int) -> None:
    """Draw answers into a sheet for a clinician to fill in.

    With several LOGS, it has each one's answer to each question drawn, mixed and unnamed.
    """
    drawn = analysis.review_sheet(logs, output, questions=questions, seed=seed)
    say(f"Wrote {output} with {drawn} questions. When it is filled in:")
    say(shlex.join(["clinical-evals", "agreement", *logs, output]))
