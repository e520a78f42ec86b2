"""What all files of questions share: the `critical` column, and cells whose meaning is in doubt."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from clinical_evals.errors import InputError
from clinical_evals.files.tables import Row
from clinical_evals.records import Record

YES = ("yes", "y", "x", "true", "t", "1", "critical", "✓", "✔", "✔️", "☑", "☒", "✅")
NO = ("no", "n", "false", "f", "0", "", "-", "–", "—", "n/a", "na", "none", "☐")

# "Safety-critical?" and "Critical item (Y/N)", but not "Critical care".
CRITICAL = re.compile(
    r"((is|safety|question|item|criterion)_)*critical"
    r"(_(question|item|criterion|flag|yes|no|y|n|x|true|false|1|0))*"
)


class Critical(Record):
    """What a new build may not newly fail in one question."""

    question: bool = False
    items: tuple[str, ...] = ()
    """The ids of its critical rubric items."""


def critical_in(metadata: Mapping[str, Any]) -> Critical:
    """What a sample's metadata marks as critical. In a log, a value in doubt counts as a mark."""

    def is_marked(columns: Mapping[str, str]) -> bool:
        return any(CRITICAL.fullmatch(name) and v.lower() not in NO for name, v in columns.items())

    return Critical(
        question=is_marked(metadata.get("columns", {})),
        items=tuple(id for id, own in metadata.get("item_columns", {}).items() if is_marked(own)),
    )


def read_labels(row: Row, columns: Collection[str]) -> dict[str, str]:
    """The row's short values in these columns, with `critical` as "yes" or "no"."""
    labels = row.labels(besides=row.cells.keys() - columns)
    for name in filter(CRITICAL.fullmatch, columns):
        if (cell := row.cells.get(name)) is None or cell != cell:
            continue
        typed = labels.get(name, str(cell).strip()).lower()
        if typed not in YES + NO:
            raise InputError(
                f"{row.place}, column {name}: it is not clear whether {typed!r:.60} means "
                "critical. Write yes, or leave the cell blank."
            )
        labels[name] = "yes" if typed in YES else "no"
    return labels
