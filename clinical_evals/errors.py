"""Errors that are meant to be read."""

import os
import re
from collections.abc import Iterable, Mapping

import click
from pydantic import ValidationError

_SHORTEST_KEY = 8
_NAMES_A_KEY = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
# As in "{model: openai/gpt-5.5, model_args: {api_key: sk-123}}".
_WRITTEN_OUT = re.compile(r"""(\bapi_key['"]?\s*[:=]\s*['"]?)[\w.~+/=-]{8,}""")
_given_keys: set[str] = set()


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


def some(names: Iterable[object], most: int = 8) -> str:
    """A list short enough for a message."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def without_keys(text: str) -> str:
    """Services echo keys in their errors, and errors end up in logs."""
    keys = dict.fromkeys(_given_keys, "api_key") | _keys_in(os.environ)
    for key in sorted(keys, key=len, reverse=True):  # one key may be part of another
        text = text.replace(key, f"[{keys[key]}]")
    return _WRITTEN_OUT.sub(r"\1[api_key]", text)


def remember_keys(arguments: Mapping[str, object]) -> None:
    """Have `without_keys` know the keys among a model's arguments."""
    _given_keys.update(_keys_in(arguments))
    for value in arguments.values():
        if isinstance(value, Mapping):
            remember_keys(value)


def _keys_in(named: Mapping[str, object]) -> dict[str, str]:
    """Each key, with its name."""
    return {
        value: name
        for name, value in named.items()
        if isinstance(value, str) and len(value) >= _SHORTEST_KEY and _NAMES_A_KEY.search(str(name))
    }
