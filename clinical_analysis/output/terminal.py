"""Printing for people. Results go to standard output, and everything else to standard error."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

T = TypeVar("T")


def number(value: float | None, digits: int = 1, signed: bool = False) -> str:
    if value is None or math.isnan(value):
        return "n/a"
    return f"{value:{'+' if signed else ''}.{digits}f}"


def span(low: float, high: float, digits: int = 1) -> str:
    return "n/a" if math.isnan(low) else f"{low:.{digits}f} to {high:.{digits}f}"


def say(text: str = "") -> None:
    _console().print(_printable(text), soft_wrap=True)


def warn(text: str) -> None:
    _console(stderr=True).print(_printable(text), style="yellow", soft_wrap=True)


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column in columns:
        grid.add_column(_printable(column), overflow="fold")
    for row in rows:
        grid.add_row(*(_printable(" ".join(str(cell).split())) for cell in row))
    if grid.row_count:
        console = _console()
        console.print(f"\n{_printable(title)}", style="bold", soft_wrap=True)
        console.print(grid)


def progress(items: Sequence[T], description: str) -> Iterable[T]:
    console = _console(stderr=True)
    return track(
        items, description, console=console, transient=True, disable=not console.is_terminal
    )


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 140
    return console


def _printable(text: str) -> str:
    """A model's text must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
