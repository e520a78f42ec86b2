"""`clinical-evals check-judge`."""

from __future__ import annotations

import contextlib
import sys
from typing import TYPE_CHECKING

import click

import clinical_analysis as analysis
from clinical_analysis.cli.agreement import print_pairs
from clinical_analysis.cli.options import (
    JUDGE_FORMS,
    json_option,
    show,
)
from clinical_analysis.output.terminal import say, table

if TYPE_CHECKING:
    from clinical_analysis.commands.check_judge import JudgeCheck
    from clinical_scorers.judging.verdicts import GradingMode


@click.command()
@click.option("--judge", "judges", multiple=True, required=True, help=JUDGE_FORMS)
@click.option("--grading", type=click.Choice(["item", "question"]), default="item")
@click.option("--ratings", metavar="FOLDER", help="Read the study's files there, not online.")
@click.option("--log-dir", default="logs/check-judge")
@json_option
def check_judge(
    judges: tuple[str, ...], grading: GradingMode, ratings: str | None, log_dir: str, as_json: bool
) -> None:
    """Measure judges against the PanCanBench study's two experts."""
    with contextlib.redirect_stdout(sys.stderr):
        result = analysis.check_judge(judges, grading=grading, ratings=ratings, log_dir=log_dir)
    show(result, print_judge_check, as_json)
    sys.exit(bool(result.failures) or any(judge.undecided for judge in result.judges))


def print_judge_check(result: JudgeCheck) -> None:
    for judge in result.judges:
        table(
            f"Where {judge.judge} differs from both experts",
            ["Question, item", "Judge", "Criterion", "Judge's reason"],
            [
                (
                    f"{d.question_id}, {d.item_id}",
                    "met" if d.met else "not met",
                    d.criterion,
                    d.reason,
                )
                for d in judge.against_both_experts
            ],
        )
    print_pairs(f"Agreement on {result.items} items, grading={result.grading}", result.pairs)
    table(
        "Judges",
        ["Judge", "Undecided", "Against both experts", "Tokens in", "Tokens out"],
        [
            (
                j.judge,
                j.undecided,
                len(j.against_both_experts),
                f"{j.input_tokens:,}",
                f"{j.output_tokens:,}",
            )
            for j in result.judges
        ],
    )
    for line in [*(f"Log: {judge.log}" for judge in result.judges), *result.failures]:
        say(line)
