"""`clinical-evals regrade`."""

from __future__ import annotations

import contextlib
import shlex
import sys
from typing import TYPE_CHECKING

import click

from clinical_analysis.cli.options import (
    JUDGE_FORMS,
    json_option,
    show,
)
from clinical_analysis.output.terminal import say

if TYPE_CHECKING:
    from clinical_analysis.commands.regrade.summary import Regraded


@click.command()
@click.argument("log")
@click.option("--output", "-o", help="The new log, NAME.eval.  [default: LOG-regraded.eval]")
@click.option("--judge", "judges", multiple=True, help=f"Grade afresh with: {JUDGE_FORMS}")
@json_option
def regrade(log: str, output: str | None, judges: tuple[str, ...], as_json: bool) -> None:
    """Ask for a log's missing verdicts, and write a new log."""
    from clinical_analysis.commands.regrade import regrading

    with contextlib.ExitStack() as until_shown:
        with contextlib.redirect_stdout(sys.stderr):  # Inspect shows progress on standard output
            result = until_shown.enter_context(regrading(log, output, judges))
        show(result, print_regraded, as_json)
    sys.exit(bool(result.ungraded or result.unfinished or result.outages))


def print_regraded(result: Regraded) -> None:
    log = shlex.quote(result.log)
    retry = f"inspect eval-retry {log}"
    say(
        f"Wrote {result.log}\nOf {result.planned}: {result.graded} graded, "
        f"{result.ungraded} ungraded, {result.unanswered} unanswered."
    )
    for reason in result.reasons[:5]:
        say(f"Ungraded: {reason}")
    if result.ungraded:
        say(f"Ask for what is still missing with: clinical-evals regrade {log}")
    if result.outages:
        say(
            f"{result.outages} unanswered through an outage of the model's provider. "
            f"Once it is back: {retry}"
        )
    if result.crashes:
        say(
            f"{result.crashes} unanswered through an error in the solver. "
            f"Once that is mended: {retry}"
        )
    if result.unfinished:
        say(f"{result.unfinished} were never answered. Finish with: {retry}")
