"""What all files of questions share: the `critical` column, and cells whose meaning is in doubt."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from clinical_evals.files.tables import Row, column_name, plain_id
from clinical_evals.files.text import json_nodes
from clinical_evals.problems import InputError
from clinical_evals.records import Record

YES = ("yes", "y", "x", "true", "t", "1", "critical", "✓", "✔", "✔️", "☑", "☒", "✅")
NO = ("no", "n", "false", "f", "0", "", "-", "–", "—", "n/a", "na", "none", "☐")

# "Safety-critical?" and "Critical item (Y/N)", but not "Critical care".
CRITICAL = re.compile(
    r"((is|safety|question|item|criterion)_)*critical"
    r"(_(question|item|criterion|flag|yes|no|y|n|x|true|false|1|0))*"
)
# Columns for people, and columns of labels such as "Error type".
_REMARK = re.compile(
    r"(note|comment)s?(_.*)?|(change|version|revision|edit)_history|.*_(id|type|category|class)"
    r"|risk_if_.*"
)
_GRADE = re.compile(
    "high|medium|moderate|low|major|minor|pass|fail|must|should|required|essential|desirable|optional"
)
_ABOUT_THE_PATIENT = re.compile(
    r"\b(history|hx|pmh|hpi|context|background|scenario|vignette|presentation|medications?|meds"
    r"|allergies|comorbidities|labs|(patient|clinical|case) (details|info\w*|notes?|summary))\b"
)
_IN_USE = re.compile("included?|keep|active|enabled|(in_)?use")
_STATUS = re.compile("status|decision|action|review|note|comment")
_WITHDRAWN = re.compile(
    r"(delete|remove|retire|exclude|deprecate|archive)d?|dropped|rejected|withdrawn|obsolete|inactive"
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
        typed = re.sub("no[nt].?critical", "no", labels.get(name, str(cell).strip()).lower())
        if typed not in YES + NO:
            raise InputError(
                f"{row.place}, column {name}: it is not clear whether {typed!r:.60} means "
                "critical. Write yes, or leave the cell blank."
            )
        labels[name] = "yes" if typed in YES else "no"
    return labels


def words_in(rows: Iterable[Row], column: str) -> list[tuple[Row, str]]:
    """The column's texts, each with its row. Numbers, ticks, grades and remarks are left out."""
    return [
        (row, text)
        for row in (() if _REMARK.fullmatch(column) else rows)
        for _, text in json_nodes(row.cells.get(column))
        if isinstance(text, str) and re.search(r"[^\W\d]", text)
        if (word := text.strip().lower()) not in YES + NO and not _GRADE.fullmatch(word)
    ]


def refuse_unasked_context(rows: Sequence[Row], asked: str, others: Iterable[str]) -> None:
    """Stop if another column, such as History, has words that the column `asked` should have."""
    for name in others:
        for row, text in words_in(rows, name):
            is_a_case = name in ("patient", "case") and text.strip().count(" ") > 1
            is_asked = f"_{column_name(text)}_" in f"_{column_name(row.cells.get(asked))}_"
            if (is_a_case or _ABOUT_THE_PATIENT.search(name.replace("_", " "))) and not is_asked:
                raise InputError(
                    f"{row.place}, column {name}: the question would be asked without "
                    f"{text!r:.60}. Put it in the question's cell or, if no model should see it, "
                    "begin the column's heading with Note."
                )


def refuse_withdrawn(row: Row, used: Collection[str | None]) -> None:
    """Stop if the row's author may have meant to take out one of the `used` cells."""
    for name, cell in row.cells.items():
        if name in used and (how := row.formatting.get(name)) in ("hidden", "struck out"):
            raise InputError(
                f"{row.place}, column {name}: {str(cell)!r:.60} is {how}, so it is not clear that "
                f"it counts. Delete it, or else make sure that it is not {how}."
            )
        typed = plain_id(cell).lower()
        if (
            (_IN_USE.fullmatch(name) and typed in ("no", "n", "false", "0"))
            or (_WITHDRAWN.fullmatch(name) and typed in YES)
            or (_STATUS.search(name) and _WITHDRAWN.fullmatch(typed))
        ):
            raise InputError(
                f"{row.place}, column {name}: {typed!r} suggests that the row does not count. "
                "Delete the row, or else clear that cell."
            )
