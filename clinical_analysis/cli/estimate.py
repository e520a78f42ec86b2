"""`clinical-evals estimate`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import json_option, named_values, show
from clinical_analysis.render.terminal import number, say, table

if TYPE_CHECKING:
    from clinical_analysis.commands.estimate import Estimate
    from clinical_analysis.commands.estimate.usage import RoleUsage, Total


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


def _print_estimate(result: Estimate) -> None:
    priced = any(used.cost is not None for usages in result.grading.values() for used in usages)

    def cells(used: RoleUsage | Total) -> list[str]:
        counts = (used.calls, used.input_tokens, used.cacheable_tokens, used.output_tokens)
        costs = (used.cost, used.cached_cost) if priced else ()
        return [*(f"{count:,}" for count in counts), *(number(cost, 2) for cost in costs)]

    for position, (mode, usages) in enumerate(result.grading.items()):
        rows = [[used.role, used.model, *cells(used)] for used in usages]
        rows.append(["Total", "", *cells(result.total[mode])])
        if check := result.statement_check:
            rows.append(["Of that, the statement check", check.model, *cells(check)])
        table(
            f"With -T grading={mode} instead"
            if position
            else f"{result.task}, {result.questions} questions, -T grading={mode}",
            ["Role", "Model", "Calls", "Tokens in", "Cacheable", "Tokens out"]
            + (["$", "$ if cached"] if priced else []),
            rows,
        )
    say("\nAssumptions:\n" + "\n".join(f"- {assumption}" for assumption in result.assumptions))
