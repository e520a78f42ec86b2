"""Recognising a table's header row."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from clinical_evals.errors import InputError
from clinical_evals.limits import TABLE_COLUMNS

HEADER_WITHIN = 30
"""How many rows are searched for the header, since a title or notes may stand above it."""

_LONGEST_HEADING = 100


class Header:
    """The columns that a table must have. "a|b" asks for either."""

    def __init__(self, required: Sequence[str], name: Callable[[object], str]) -> None:
        self.name = name
        self._choices = [choice.split("|") for choice in required]
        self.required = {column for choice in self._choices for column in choice}

    def matches(self, cells: Iterable[object]) -> bool:
        present = {self.name(cell) for cell in cells if cell and len(str(cell)) < _LONGEST_HEADING}
        return not any(present.isdisjoint(choice) for choice in self._choices)

    def columns(self, place: str, cells: Sequence[Any]) -> list[str]:
        """The column names in a header row, up to the last that has one."""
        names = [self.name(cell) for cell in cells]
        width = max(n for n, name in enumerate(names, 1) if name)
        if width > TABLE_COLUMNS:
            raise InputError(
                f"{place}: the header has {width:,} columns, and the limit is "
                f"{TABLE_COLUMNS:,}. Delete those that are not needed."
            )
        return unique_columns(place, names[:width])

    def __str__(self) -> str:
        """For messages. Of more than two names for a column, only the first is given."""
        return ", ".join(" or ".join(c) if len(c) == 2 else c[0] for c in self._choices)


def unique_columns(place: str, names: Iterable[str]) -> list[str]:
    columns = list(names)
    if len(set(columns)) < len(columns):
        for name, count in Counter(columns).items():
            if name and count > 1:
                raise InputError(f"{place}: two columns are called {name}. Rename or remove one.")
    return columns
