"""Errors that are meant to be read."""

from collections.abc import Iterable

import click
from pydantic import ValidationError

from clinical_evals.keys import without_keys


class InputError(click.ClickException, ValueError):
    """A mistake that the user can mend. `inspect` and `clinical-evals` print it untraced."""

    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(without_keys(message))


def first_problem(error: ValidationError) -> str:
    """One line on the first thing that pydantic refused."""
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        return f"{field} is missing"
    return f"{field} is {problem['input']!r:.60}: {message}" if field else message


def join_truncated(names: Iterable[object], most: int = 8) -> str:
    """Join the names with commas, keeping the list short enough for a message."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more
