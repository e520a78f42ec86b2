"""`clinical-evals compare`."""

from __future__ import annotations

import sys
import textwrap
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
    from clinical_analysis.commands.compare import Comparison
    from clinical_analysis.statistics.differences import Difference


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--force", is_flag=True, help="Compare even if the runs' settings differ.")
@json_option
def compare(a: str, b: str, force: bool, as_json: bool) -> None:
    """Give the paired difference between two runs, A minus B."""
    result = analysis.compare(a, b, force=force)
    show(result, print_comparison, as_json)
    sys.exit(bool(result.differing_settings) or not result.complete)


def print_comparison(result: Comparison) -> None:
    scale, unit = result.scale, "points" if result.scale == 1 else "percentage points"

    def row(name: str, d: Difference) -> Sequence[object]:
        return (
            name,
            d.n,
            number(scale * d.difference, 2, signed=True),
            number(scale * d.stderr, 2),
            span(scale * d.ci_low, scale * d.ci_high, 2),
            f"{d.wins}/{d.ties}/{d.losses}",
        )

    table(
        f"{result.a} minus {result.b}, in {unit}",
        ["Measure", "Questions", "Difference", "Std. error", "95% interval", "Win/tie/loss"],
        [row(result.measure, result), *(row(*item) for item in result.items.items())],
    )
    leader = result.a if result.difference > 0 else result.b
    verdict = f"{leader} is ahead" if result.p_value < 0.05 else "These runs cannot be told apart"
    say(f"\n{verdict} (paired, p = {result.p_value:.2g}).")
    if result.detectable > 0:
        say(
            "The smallest gap that this sample would detect 4 times in 5 is "
            f"{scale * result.detectable:.1f}."
        )
    if result.left_out:
        say(f"Questions left out because they are not graded in both runs: {result.left_out}.")
    for name, (a, b) in result.differing_settings.items():
        say(f"Not comparable: the runs differ in {name} ({a} against {b}).")
    for kind, movers in {"Questions": result.moved_questions, "Items": result.moved_items}.items():
        table(
            f"{kind} that moved most",
            ["Question" if kind == "Questions" else "Question, item", "A", "B", "Text"],
            [
                (
                    ", ".join(filter(None, [m.question_id, m.item_id])),
                    number(scale * m.a),
                    number(scale * m.b),
                    textwrap.shorten(m.text, 110),
                )
                for m in movers
            ],
        )
