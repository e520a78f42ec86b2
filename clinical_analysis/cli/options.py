"""Options and output that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import click

if TYPE_CHECKING:
    from clinical_evals.records import Record

R = TypeVar("R", bound="Record")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
prices_option = click.option(
    "--model-cost-config", metavar="FILE", help="Prices, in the form that `inspect eval` takes."
)
logs_argument = click.argument("logs", nargs=-1, required=True)
JUDGE_FORMS = "provider/model, or '{model: provider/model, max_tokens: 4000}'. May be repeated."


def show(result: R, for_people: Callable[[R], None], as_json: bool) -> None:
    if as_json:
        click.echo(result.model_dump_json(indent=2))
    else:
        for_people(result)


def named_values(options: tuple[str, ...]) -> dict[str, str]:
    if malformed := [option for option in options if "=" not in option]:
        raise click.UsageError(f"{malformed[0]!r} should be written NAME=VALUE.")
    split = (option.split("=", 1) for option in options)
    return {name.replace("-", "_"): value for name, value in split}
