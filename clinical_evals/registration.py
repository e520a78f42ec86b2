"""The decorators that go with Inspect's @task, @solver, @scorer and @metric."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from clinical_evals.problems import InputError

P = ParamSpec("P")
R = TypeVar("R")

# The command line turns a revision or a name of digits alone into a number.
_OPTIONS = ConfigDict(coerce_numbers_to_str=True)


def component(factory: Callable[P, R]) -> Callable[P, R]:
    """Give a factory one bare name however it is installed, and check its options."""
    signature = inspect.signature(factory)

    @functools.wraps(factory)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            options = ", ".join(signature.parameters)
            raise InputError(f"{factory.__name__}: {error}. Its options are: {options}.") from None
        for name, value in bound.arguments.items():
            try:
                adapter = TypeAdapter(signature.parameters[name].annotation, config=_OPTIONS)
                bound.arguments[name] = adapter.validate_python(value)
            except ValidationError as error:
                problem = error.errors()[0]
                wanted = "Use true or false" if "bool" in problem["type"] else problem["msg"]
                raise InputError(
                    f"{factory.__name__}: {name}={value} is not valid. {wanted}."
                ) from None
        return factory(*bound.args, **bound.kwargs)

    # Inspect prefixes a name with the package of the factory's module, but only in a wheel.
    checked.__module__ = ""
    return checked


def records_whole_paths(factory: Callable[P, R]) -> Callable[P, R]:
    """Pass paths to a `@solver` as text, since Inspect records only the last part of a `Path`.

    The preflight and `inspect eval-retry` find the solver's files by what was recorded.
    """

    def as_text(value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value

    @functools.wraps(factory)
    def create(*args: P.args, **kwargs: P.kwargs) -> R:
        return factory(*map(as_text, args), **{name: as_text(v) for name, v in kwargs.items()})

    return create
