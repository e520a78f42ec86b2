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
@click.option("--by", metavar="COLUMN", help="Break the gap down by topic, or a column of yours.")
@click.option("--force", is_flag=True, help="Compare even if the runs' settings differ.")
@prices_option
@json_option
def compare(as_json: bool, **options: Any) -> None:
    """Give the paired difference between two runs, A minus B."""
    from clinical_analysis.cli.compare_tables import print_comparison

    result = analysis.compare(**options)
    show(result, print_comparison, as_json)
    if result.gate and not result.gate.passed:
        sys.exit(_GATE_FAILED)
    sys.exit(bool(result.differing_settings) or not result.complete)
