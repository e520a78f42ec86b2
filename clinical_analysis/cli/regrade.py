"""`clinical-evals regrade`."""

from __future__ import annotations

import contextlib
import sys
from typing import TYPE_CHECKING

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import (
    JUDGE_FORMS,
    json_option,
    show,
)
from clinical_analysis.output.terminal import say

if TYPE_CHECKING:
    from clinical_analysis.commands.regrade import Regraded


@click.command()
@click.argument("log")
@click.option("--output", "-o", help="The new log.  [default: LOG-regraded.eval]")
@click.option("--judge", "judges", multiple=True, help=f"Grade afresh with: {JUDGE_FORMS}")
@json_option
def regrade(log: str, output: str | None, judges: tuple[str, ...], as_json: bool) -> None:
    """Ask for a log's missing verdicts, and write a new log."""
    with contextlib.redirect_stdout(sys.stderr):  # Inspect shows its progress on standard output
        result = analysis.regrade(log, output, judges=judges)
    show(result, print_regraded, as_json)
    sys.exit(bool(result.ungraded or result.unfinished))


def print_regraded(result: Regraded) -> None:
    say(
        f"Wrote {result.log}\nOf {result.planned}: {result.graded} graded, "
        f"{result.ungraded} ungraded, {result.unanswered} unanswered."
    )
    for reason in result.reasons[:5]:
        say(f"Ungraded: {reason}")
    if result.unfinished:
        say(
            f"{result.unfinished} were never answered. Finish with: inspect eval-retry {result.log}"
        )
