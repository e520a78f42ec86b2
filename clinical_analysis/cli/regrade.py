"""`clinical-evals regrade`."""

from __future__ import annotations

import contextlib
import shlex
import sys
from typing import TYPE_CHECKING

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import JUDGE_FORMS, json_option, show
from clinical_analysis.render.terminal import say

if TYPE_CHECKING:
    from clinical_analysis.regrading.summary import Regraded


@click.command()
@click.argument("log")
@click.option("--output", "-o", help="The new log, NAME.eval.  [default: LOG-regraded.eval]")
@click.option("--judge", "judges", multiple=True, help=f"Grade afresh with: {JUDGE_FORMS}")
@click.option(
    "--corrections",
    metavar="FILE",
    help="Change these verdicts, and ask no judge: question_id, item_id, met, by, epoch, reason.",
)
@json_option
def regrade(
    log: str, output: str | None, judges: tuple[str, ...], corrections: str | None, as_json: bool
) -> None:
    """Ask for a log's missing verdicts, and write a new log."""
    with contextlib.redirect_stdout(sys.stderr):  # Inspect shows progress on standard output
        result = analysis.regrade(log, output, judges=judges, corrections=corrections)
    show(result, _print_regraded, as_json)
    sys.exit(bool(result.ungraded or result.unfinished or result.outages))


def _print_regraded(result: Regraded) -> None:
    log = shlex.quote(result.log)
    say(
        f"Wrote {result.log}\nOf {result.planned}: {result.graded} graded, "
        f"{result.ungraded} ungraded, {result.unanswered} unanswered."
    )
    if result.corrected:
        say(f"Verdicts corrected by people: {result.corrected}. This is not a benchmark result.")
    for note in result.notes:
        say(note)
    if result.ungraded and not result.reasons:
        say(f"Ask for what is still missing with: clinical-evals regrade {log}")
    if result.unfinished:
        say(f"{result.unfinished} were never answered. Finish with: inspect eval-retry {log}")
