"""`clinical-evals check-judge`."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

import clinical_analysis as analysis
from clinical_analysis.cli.agreement import print_pairs
from clinical_analysis.cli.options import JUDGE_FORMS, json_option, show
from clinical_analysis.render.terminal import say, table

if TYPE_CHECKING:
    from clinical_analysis.raters.experts import JudgeCheck
    from clinical_analysis.raters.known_cases import (
        CaseCount,
        CheckedJuror,
        CheckedStatementJudge,
        JuryCheck,
    )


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
    """Measure a grader against two experts, or jurors on cases with known results."""
    from clinical_analysis.raters.known_cases import JuryCheck

    with contextlib.redirect_stdout(sys.stderr):
        result = analysis.check_judge(judges, **options)
    if isinstance(result, JuryCheck):
        show(result, _print_jury_check, as_json)
    else:
        show(result, _print_judge_check, as_json)
    sys.exit(not result.is_complete)


def _print_jury_check(result: JuryCheck) -> None:
    jurors, statements = result.jurors, result.statement_judge
    _print_counts(
        f"Right ratings on {result.cases} model-written cases, grading={result.grading}", jurors
    )
    table(
        "Wrong ratings",
        ["Juror", "Case", "Kind", "Rated", "Should be"],
        [
            (juror.judge, m.question_id, m.kind, m.rating, " or ".join(map(str, m.expected)))
            for juror in jurors
            for m in juror.mistakes
        ],
    )
    _print_counts("Statement check: answers rightly confirmed, or rightly not", [statements])
    table(
        "Mistakes in the statement check",
        ["Case", "Kind", "It was wrongly"],
        [
            (m.question_id, m.kind, "confirmed" if m.confirmed else "not confirmed")
            for m in statements.mistakes
        ],
    )
    say(
        "\nThese cases are short and clear-cut. A judge that fails them is unfit; one that passes "
        "may still err on real answers."
    )
    say(f"Data: {result.rubric}. The judges' reasons are in {result.log}")


def _print_counts(title: str, judges: Sequence[CheckedJuror | CheckedStatementJudge]) -> None:
    def cell(count: CaseCount) -> str:
        undecided = f", {count.undecided} undecided" if count.undecided else ""
        return f"{count.right} of {count.n}{undecided}"

    rows = [[kind, *(cell(judge.kinds[kind]) for judge in judges)] for kind in judges[0].kinds]
    columns = ["Kind of case", *(judge.judge for judge in judges)]
    table(title, columns, [*rows, ["all", *map(cell, judges)]])


def _print_judge_check(result: JudgeCheck) -> None:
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
