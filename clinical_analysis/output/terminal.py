"""Printing for people. Results go to standard output, and everything else to standard error."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from itertools import zip_longest
from typing import TypeVar

import rich.table
from rich import box
from rich.console import Console
from rich.progress import track

from clinical_analysis.output.table import Table

T = TypeVar("T")

_LONGEST_FIGURE = len("-100.0 (-100.0 to 100.0)")


def number(value: float | None, digits: int = 1, signed: bool = False) -> str:
    """Rounded half up, as people round: 65 of 80 is 81.3%, where Python would write 81.2."""
    if value is None or not math.isfinite(value):
        return "n/a"
    with localcontext(rounding=ROUND_HALF_UP):
        # Nine decimals drop the binary error that would put an exact half below itself.
        return f"{Decimal(f'{value:.9f}'):{'+' if signed else ''}z,.{digits}f}"


def money(value: float | None) -> str:
    """In cents, or with two significant digits where an answer costs less than that shows."""
    if value is None:
        return "n/a"
    return f"${number(value, max(2, 1 - math.floor(math.log10(value))) if value > 0 else 2)}"


def say(text: str = "") -> None:
    console = _console()
    for line in _printable(text).split("\n"):
        console.print(_wrapped(line, console), soft_wrap=True)


def warn(text: str) -> None:
    _console(stderr=True).print(_printable(text), style="yellow", soft_wrap=True)


def print_table(table: Table) -> None:
    title, columns, rows, note = table
    lines = [[_printable(" ".join(str(cell).split())) for cell in row] for row in rows]
    if not lines:
        return
    console = _console()
    grid = rich.table.Table(
        box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True
    )
    longest = [
        max(map(len, cells)) for cells in zip_longest([""] * len(columns), *lines, fillvalue="")
    ]
    is_tight = sum(map(max, longest, map(len, columns))) + 2 * len(columns) > console.width
    for heading, length in zip(columns, longest, strict=True):
        # Where room is short, headings and names take two lines, and figures stay whole.
        least = max([length, *map(len, heading.split())])
        width = least if is_tight and length <= _LONGEST_FIGURE else None
        grid.add_column(_printable(heading), overflow="fold", width=width)
    for line in lines:
        grid.add_row(*line)
    console.print(f"\n{_wrapped(_printable(title), console)}", style="bold", soft_wrap=True)
    console.print(grid)
    if note:
        say(note)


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


def _wrapped(line: str, console: Console) -> str:
    """Broken between words at a terminal, unless it has a command that someone will copy."""
    if not console.is_terminal or len(line) <= console.width or "`" in line:
        return line
    indent = "  " if line.startswith(("  ", "- ")) else ""
    return textwrap.fill(
        line,
        console.width,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _printable(text: str) -> str:
    """A model's text must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
