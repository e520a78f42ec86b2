"""`clinical-evals estimate`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import json_option, named_values, show
from clinical_analysis.output.table import Table
from clinical_analysis.output.terminal import print_table, say

if TYPE_CHECKING:
    from clinical_analysis.commands.estimate import CostEstimate
    from clinical_analysis.commands.estimate.usage import Total


@click.command()
@click.argument("task", metavar="TASK_OR_LOG")
@click.option("-T", "task_args", multiple=True, metavar="NAME=VALUE", help="A task option.")
@click.option("--solver", help="Any solver. Only saved_answers is run.")
@click.option("-S", "solver_args", multiple=True, metavar="NAME=VALUE", help="A solver option.")
@click.option("--model", help="The system under test, for its price.")
@click.option("--model-role", "roles", multiple=True, metavar="ROLE=MODELS")
@click.option("--model-cost-config", "prices", metavar="FILE", help="Prices, in Inspect's format.")
@click.option("--limit", type=click.IntRange(1))
@click.option("--epochs", type=click.IntRange(1), default=1)
@click.option("--reasoning-tokens", type=click.IntRange(0), help="How many to assume for a call.")
@json_option
def estimate(
    task: str,
    task_args: tuple[str, ...],
    solver_args: tuple[str, ...],
    roles: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Count a run's calls and tokens before spending.

    Give a task, with the options of `inspect eval`. Or give the log of a trial that ran with
    --limit, to scale up what it really used.
    """
    result = analysis.estimate(
        task,
        named_values(task_args),
        solver_args=named_values(solver_args),
        model_roles=named_values(roles),
        **options,
    )
    show(result, _print_estimate, as_json)


def _print_estimate(result: CostEstimate) -> None:
    def row(role: str, model: str, used: Total) -> dict[str, str]:
        return {
            "Role": role,
            "Model": model,
            "Calls": f"{used.calls:,}",
            "Tokens in": f"{used.input_tokens:,}",
            "Cacheable": f"{used.cacheable_tokens:,}",
            "Tokens out": f"{used.output_tokens:,}",
            "$": "" if used.cost is None else f"{used.cost:,.2f}",
            "$ if cached": "" if used.cached_cost is None else f"{used.cached_cost:,.2f}",
        }

    for position, (mode, usages) in enumerate(result.grading.items()):
        rows = [row(used.role, used.model, used) for used in usages]
        rows.append(row("Total", "", result.total[mode]))
        if check := result.statement_check:
            rows.append(row("Of that, the statement check", check.model, check))
        title = f"{result.task}, {result.questions} questions, -T grading={mode}"
        print_table(Table.from_rows(f"With -T grading={mode} instead" if position else title, rows))
    say("\nAssumptions:\n" + "\n".join(f"- {assumption}" for assumption in result.assumptions))
