"""Errors that are meant to be read."""

import os
import re
from collections.abc import Iterable

import click
from pydantic import ValidationError


class InputError(click.ClickException, ValueError):
    """A mistake that the user can mend. `inspect` and `clinical-evals` print it untraced."""

    exit_code = 2


def first_problem(error: ValidationError) -> str:
    """One line on the first thing that pydantic refused."""
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        return f"{field} is missing"
    return f"{field} is {problem['input']!r:.60}: {message}" if field else message


def some(names: Iterable[object], most: int = 8) -> str:
    """A list short enough for a message."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def without_keys(text: str) -> str:
    """Services echo keys in their errors, and errors end up in logs."""
    for name, value in os.environ.items():
        if len(value) >= 8 and re.search(r"(KEY|TOKEN|SECRET|PASSWORD)$", name):
            text = text.replace(value, f"[{name}]")
    return text
