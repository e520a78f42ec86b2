"""`clinical-evals regrade`."""

from __future__ import annotations

import contextlib
import shlex
import sys
from typing import TYPE_CHECKING, Any

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import JUDGE_FORMS, json_option, show
from clinical_analysis.output.terminal import say

if TYPE_CHECKING:
    from clinical_analysis.commands.regrade import Regraded


@click.command()
@click.argument("log")
@click.option("--output", "-o", help="The new log, NAME.eval.  [default: LOG-regraded.eval]")
@click.option("--judge", "judges", multiple=True, help=f"Grade afresh with: {JUDGE_FORMS}")
@click.option(
    "--corrections",
    metavar="FILE",
    help="Change these verdicts, and ask no judge: question_id, item_id, met, by, epoch, reason.",
)
@click.option(
    "--allow-address",
    "allow_addresses",
    multiple=True,
    metavar="ADDRESS",
    help="An address in the log that may be sent your API key. May be repeated.",
)
@json_option
def regrade(as_json: bool, **options: Any) -> None:
    """Ask for a log's missing verdicts, and write a new log."""
    with contextlib.redirect_stdout(sys.stderr):  # Inspect shows progress on standard output
        result = analysis.regrade(**options)
    show(result, _print_regraded, as_json)
    sys.exit(bool(result.ungraded or result.unfinished or result.outages or result.crashes))


def _print_regraded(result: Regraded) -> None:
    log = shlex.quote(result.log)
    say(
        f"Wrote {result.log}\nOf {result.planned}: {result.graded} graded, "
        f"{result.ungraded} ungraded, {result.unanswered} unanswered."
    )
    if result.corrected:
        say(f"Verdicts corrected by people: {result.corrected}. This is not a benchmark result.")
    for note in result.notes:
        say(str(note))
    if result.ungraded and not result.notes:  # after Ctrl-C
        say(f"Ask for what is still missing with: clinical-evals regrade {log}")
    if result.unfinished:
        say(f"{result.unfinished} were never answered. Finish with: inspect eval-retry {log}")
