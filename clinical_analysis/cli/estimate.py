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
@click.option("--solver", type=click.Choice(["cited_answer", "saved_answers"]))
@click.option("-S", "solver_args", multiple=True, metavar="NAME=VALUE", help="path= and system=.")
@click.option("--model", help="The system under test, for its price.")
@click.option("--model-role", "roles", multiple=True, metavar="ROLE=MODELS")
@click.option("--model-cost-config", "prices", metavar="FILE", help="Prices, in Inspect's format.")
@click.option("--limit", type=click.IntRange(1))
@click.option("--epochs", type=click.IntRange(1), default=1)
@json_option
def estimate(
    task: str,
    task_args: tuple[str, ...],
    solver: str | None,
    solver_args: tuple[str, ...],
    roles: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Count a run's calls and tokens before spending. The options are those of `inspect eval`."""
    saved = named_values(solver_args)
    if (solver == "saved_answers" or saved) and saved.keys() - {"system"} != {"path"}:
        raise click.UsageError("Saved answers take -S path=FILE and, if need be, -S system=NAME.")
    result = analysis.estimate(
        task,
        named_values(task_args),
        answers=saved.get("path"),
        system=saved.get("system"),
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
