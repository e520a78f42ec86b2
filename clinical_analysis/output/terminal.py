"""Printing for people. Results go to standard output, and everything else to standard error."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

T = TypeVar("T")


def number(value: float | None, digits: int = 1, signed: bool = False) -> str:
    """Rounded half up, as people round: 65 of 80 is 81.3%, where Python would write 81.2."""
    if value is None or not math.isfinite(value):
        return "n/a"
    with localcontext(rounding=ROUND_HALF_UP):
        # Nine decimals drop the binary error that would put an exact half below itself.
        return f"{Decimal(f'{value:.9f}'):{'+' if signed else ''}z,.{digits}f}"


def span(low: float, high: float, digits: int = 1) -> str:
    return "n/a" if math.isnan(low) else f"{number(low, digits)} to {number(high, digits)}"


def money(value: float | None) -> str:
    """In cents, or with two significant digits where an answer costs less than that shows."""
    if value is None:
        return "n/a"
    return f"${number(value, max(2, 1 - math.floor(math.log10(value))) if value > 0 else 2)}"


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
