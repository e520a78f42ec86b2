"""`clinical-evals check-judge`."""

from __future__ import annotations

import contextlib
import sys
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import click

import clinical_analysis as analysis
from clinical_analysis.cli.agreement import pairs_table
from clinical_analysis.cli.options import JUDGE_FORMS, json_option, show
from clinical_analysis.output.table import Table
from clinical_analysis.output.terminal import number, print_table, say

if TYPE_CHECKING:
    from clinical_analysis.commands.check_judge import CheckedJudges
    from clinical_analysis.raters.known_cases import CaseCount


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
    with contextlib.redirect_stdout(sys.stderr):
        result = analysis.check_judge(judges, **options)
    show(result, _print_check, as_json)
    sys.exit(not result.is_complete)


def _print_check(result: CheckedJudges) -> None:
    print_table(pairs_table(f"Agreement on items, with grading={result.grading}", result.pairs))
    if result.kinds:
        print_table(_kinds_table(result.kinds))
    say()
    for model, used in result.usage.items():
        sent, received = number(used.input_tokens, 0), number(used.output_tokens, 0)
        say(f"{model}: {sent} tokens in, {received} out.")
    if wrong := Counter(item.judge for item in result.disagreements):
        counts = ", ".join(f"{judge} {count}" for judge, count in wrong.items())
        say(f"Verdicts against every reference: {counts}. --json lists them, with the reasons.")
    say(f"Log: {result.log}")


def _kinds_table(judges: dict[str, dict[str, CaseCount]]) -> Table:
    """A row for all cases, and one for each kind in which some judge was not always right."""
    rows = {"all": {judge: _count(kinds.values()) for judge, kinds in judges.items()}}
    for kind in (kind for own in judges.values() for kind, c in own.items() if c.right < c.n):
        rows[kind] = {judge: _count([own[kind]]) for judge, own in judges.items() if kind in own}
    return Table.from_rows(
        "Model-written cases that were judged rightly",
        ({"Kind of case": kind, **cells} for kind, cells in rows.items()),
        "The cases are clear-cut. A judge that fails them is unfit; one that passes may still err "
        "on real answers.",
    )


def _count(counts: Collection[CaseCount]) -> str:
    right = f"{sum(count.right for count in counts)} of {sum(count.n for count in counts)}"
    undecided = sum(count.undecided for count in counts)
    return f"{right}, {undecided} undecided" if undecided else right
