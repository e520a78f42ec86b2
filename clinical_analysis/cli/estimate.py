"""`clinical-evals estimate`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import clinical_analysis as analysis
from clinical_analysis.cli.options import (
    json_option,
    named_values,
    show,
)
from clinical_analysis.output.terminal import number, say, table

if TYPE_CHECKING:
    from clinical_analysis.commands.estimate import Estimate


@click.command()
@click.argument("task")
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
    """Count a run's calls and tokens before spending. The options are those of `inspect eval`."""
    result = analysis.estimate(
        task,
        named_values(task_args),
        solver_args=named_values(solver_args),
        model_roles=named_values(roles),
        **options,
    )
    show(result, print_estimate, as_json)


def print_estimate(result: Estimate) -> None:
    priced = any(usage.cost is not None for usage in result.grading["item"])
    for grading, usages in result.grading.items():
        rows = [
            [u.role, u.model, *(f"{n:,}" for n in counts)]
            + ([number(u.cost, 2), number(u.cached_cost, 2)] if priced else [])
            for u in usages
            if (counts := (u.calls, u.input_tokens, u.cacheable_tokens, u.output_tokens))
        ]
        table(
            f"{result.task}, {result.questions} questions, -T grading={grading}",
            ["Role", "Model", "Calls", "Tokens in", "Cacheable", "Tokens out"]
            + (["$", "$ if cached"] if priced else []),
            rows,
        )
    say("\nAssumptions:\n" + "\n".join(f"- {assumption}" for assumption in result.assumptions))
