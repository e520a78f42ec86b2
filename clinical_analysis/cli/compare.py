"""`clinical-evals compare`."""

import sys
from typing import Any

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import json_option, prices_option, show

_GATE_FAILED = 3


@click.command()
@click.argument("a")
@click.argument("b")
@click.option(
    "--margin",
    type=float,
    metavar="POINTS",
    help="Exit with status 3 unless A is shown to be less than this far behind B, out of 100.",
)
@click.option("--output", "-o", metavar="FILE", help="With --margin, write the record to sign.")
@click.option("--by", metavar="COLUMN", help="Break it down by topic, or a column of yours.")
@click.option("--force", is_flag=True, help="Compare even if the runs' settings differ.")
@prices_option
@json_option
def compare(output: str | None, as_json: bool, **options: Any) -> None:
    """Give the paired difference between two runs, A minus B, or gate A as a release."""
    from clinical_analysis.render.printing import print_comparison

    result = analysis.compare(output=output, **options)
    show(result, print_comparison, as_json)
    if output:
        click.echo(f"\nWrote {output}", err=as_json)
    if result.gate and not result.gate.passed:
        sys.exit(_GATE_FAILED)
    sys.exit(bool(result.differing_settings) or not result.complete)
