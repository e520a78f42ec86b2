"""`clinical-evals agreement`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import (
    json_option,
    show,
)
from clinical_analysis.output.terminal import number, say, span, table

if TYPE_CHECKING:
    from clinical_analysis.commands.agreement import Agreement
    from clinical_analysis.statistics.agreement import Pair


@click.command()
@click.argument("log")
@click.argument("sheets", nargs=-1, required=True)
@json_option
def agreement(log: str, sheets: tuple[str, ...], as_json: bool) -> None:
    """Compare a run's judges with filled-in review sheets."""
    result = analysis.agreement(log, sheets)
    show(result, print_agreement, as_json)
    sys.exit(any(pair.undecided for pair in result.pairs))


def print_agreement(result: Agreement) -> None:
    print_pairs("Agreement with the review sheets", result.pairs)
    say()
    for sheet, empty in result.unfilled.items():
        if empty:
            say(f"Items left empty in {sheet}: {empty}.")
    gap, scale = result.gap, result.scale
    say(
        f"Judge minus clinicians on {result.measure}, over {gap.n} fully reviewed questions: "
        f"{number(scale * gap.difference, signed=True)} points "
        f"(95% interval {span(scale * gap.ci_low, scale * gap.ci_high)})."
    )


def print_pairs(title: str, pairs: Sequence[Pair]) -> None:
    table(
        title,
        ["A", "B", "Items", "Undecided", "Kappa", "95% interval", "F1", "Same", "More lenient"],
        [
            (
                *(p.a, p.b, p.n, p.undecided),
                number(p.kappa, 3),
                span(p.kappa_low, p.kappa_high, 2),
                number(p.f1, 3),
                f"{number(100 * p.agreement, 0)}%",
                {p.a: "A", p.b: "B"}.get(p.more_lenient or "", "neither"),
            )
            for p in pairs
        ],
    )
