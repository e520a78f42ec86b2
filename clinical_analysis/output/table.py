"""The one model of a table, which the terminal, the pages and CSV files all write."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self


class Cell(NamedTuple):
    """A figure with more to it than its text. Any other cell is a plain value."""

    text: str
    detail: str = ""
    """The small print, such as its interval."""
    system: str = ""
    """The system that it is about."""
    questions: Sequence[str] = ()
    """The ids of the questions behind it, for a page to link to."""

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


class Table(NamedTuple):
    """Writers leave out a table that has no rows."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""
    """What a reader needs to read it rightly."""

    @classmethod
    def from_rows(cls, title: str, rows: Iterable[Mapping[str, object]], note: str = "") -> Self:
        """Build it from rows that have their cells by heading. An empty column is left out."""
        listed = list(rows)
        headings = dict.fromkeys(heading for row in listed for heading in row)
        columns = [h for h in headings if any(str(row.get(h, "")) for row in listed)]
        return cls(title, columns, [[row.get(h, "") for h in columns] for row in listed], note)
