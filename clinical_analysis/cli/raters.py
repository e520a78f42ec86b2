"""The flags of the commands that check the judges: `check-judge`, `review-sheet`, `agreement`."""

import contextlib
import shlex
import sys
from pathlib import Path
from typing import Any

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import JUDGE_FORMS, json_option, logs_argument, show
from clinical_analysis.output.terminal import say


@click.command()
@click.option("--judge", "judges", multiple=True, help=JUDGE_FORMS)
@click.option("--task", default="pancanbench_task", help="Or precision_evidence_task.")
@click.option("--grading", type=click.Choice(["item", "question"]), help="[default: the task's]")
@click.option(
    "--ratings", metavar="FOLDER", help="Read the study's files, or rubric.json, there, not online."
)
@click.option("--log-dir", default="logs/check-judge")
@json_option
def check_judge(judges: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Measure a grader against experts, or a jury on known cases."""
    from clinical_analysis.render.raters import print_check

    with contextlib.redirect_stdout(sys.stderr):
        result = analysis.check_judge(judges, **options)
    show(result, print_check, as_json)
    sys.exit(not result.is_complete)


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


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="LOG... SHEET...")
@click.option("--output", "-o", help="Write the disagreements to this .xlsx or .csv, to correct.")
@json_option
def agreement(files: tuple[str, ...], output: str | None, as_json: bool) -> None:
    """Compare the judges with filled-in review sheets."""
    from clinical_analysis.render.raters import print_agreement, print_next_step

    first, *others = files
    logs = [first, *filter(_is_log, others)]
    if not (sheets := [file for file in others if file not in logs]):
        raise click.UsageError("Give a filled-in sheet after the logs.")
    result = analysis.agreement(logs, sheets, output)
    show(result, print_agreement, as_json)
    if output and not as_json:
        print_next_step(result, output)
    sys.exit(not result.is_complete)


def _is_log(file: str) -> bool:
    from clinical_analysis.runs.reading import read_log
    from clinical_evals.errors import InputError

    if not file.endswith(".json"):
        return file.endswith(".eval") or "://" in file or Path(file).is_dir()
    try:  # a log and a sheet can both be JSON
        read_log(file)
    except InputError:
        return False
    return True
