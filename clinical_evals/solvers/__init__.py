"""The solvers that `--solver` can name."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec

from inspect_ai.solver import Solver

P = ParamSpec("P")


def records_whole_paths(factory: Callable[P, Solver]) -> Callable[P, Solver]:
    """Pass paths to a `@solver` as text, since Inspect records only the last part of a `Path`.

    The preflight and `inspect eval-retry` find the solver's files by what was recorded.
    """

    def as_text(value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value

    @functools.wraps(factory)
    def create(*args: P.args, **kwargs: P.kwargs) -> Solver:
        return factory(*map(as_text, args), **{name: as_text(v) for name, v in kwargs.items()})

    return create
