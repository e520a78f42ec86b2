"""The rubric items in one row of a file: their wording and their points."""

import re
from typing import NamedTuple

from clinical_evals.files.questions import NO
from clinical_evals.files.tables import Row, column_name, plain_id, read_number, unguarded
from clinical_evals.problems import InputError
from pancanbench_task.rubrics.headings import (
    PENALTY_HEADINGS,
    CriterionColumn,
    Layout,
    heading_name,
)

MODEL_WRITTEN = "model-written"
"""How `written_by` begins in a draft."""

_NOTHING = re.compile(r"[-–—?]*|n/?a|none|nil", re.IGNORECASE)
_NOT_A_NAME = re.compile(rf"{_NOTHING.pattern}|no|not yet|false|pending|tb[cd]|to ?do", re.I)
_BULLET = re.compile(
    r"(?m)^(?:[•·▪◦●\uf0b7]|[-–—](?=[^\W\d])|(?:[*–—-]|\(?(?:\d{1,2}|[a-z])[.)])(?=[^\S\n]))"
)
_UNIT = r"(?:points?|pts?|marks?)\.?"
_NEGATIVE = re.compile(rf"[-−–] ?[\d.,]*[1-9][\d.,]* ?(?:{_UNIT})?")
# "(10 points)" or "(-5)" after a listed item. A bare "(10)" could also be a reference.
_BRACKETED = re.compile(r"[(\[]([-+−–]?)(\d{1,3}(?:[.,]\d\d?)?) ?(points?|pts?|marks?)?[)\]]\.?$")
_PENALTY = re.compile(
    r"(is )?(penalt(y|ies)|deduct(ion)?|harmful|unsafe|dangerous|unacceptable|forbidden|prohibited"
    r"|avoid|(must|should|do) (not|never))( \w+)?"
)
# Elsewhere these may be a test's result, or what an item is about.
_FAULT = re.compile(r"(is )?(negative|harm|error|wrong|incorrect|bad|fail)")
# As in "Potentially harmful" or "Major error", but not a topic such as "Medication error".
_KIND_OF_FAULT = re.compile(
    r"\b(harmful|unsafe|dangerous|unacceptable|penalty|wrong|incorrect|pitfall|inappropriate"
    r"|negative criteri\w+|(must|should) not)\b|^((major|minor|critical|serious|factual|safety) )?"
    r"(error|mistake|violation|contraindicated|misinformation)$"
)
_WHY_IT_IS_NEEDED = re.compile(r"\bif (omit|miss|absent)|\bavoid harm$")
_TYPE = re.compile("type|kind|categ|class|polar|sign|direct")


class SheetItem(NamedTuple):
    """A rubric item, with the row of the file that it came from."""

    row: Row
    id: str
    """Empty if the file gives none."""
    text: str
    points: float
    has_default_points: bool = False

    @property
    def is_draft(self) -> bool:
        """Whether a model wrote it, and no one has put their name to it."""
        author, checker = (plain_id(self.row.cells.get(c)) for c in ("written_by", "checked_by"))
        return author.lower().startswith(MODEL_WRITTEN) and bool(_NOT_A_NAME.fullmatch(checker))


def items_in(row: Row, layout: Layout) -> list[SheetItem]:
    listed = [(c, text) for c in layout.criteria for text in _criteria(row, c, layout.is_released)]
    for column in layout.criteria:
        if not any(_number(row, name) for name in column.points):
            continue
        sharing = sum(other.points == column.points for other, _ in listed)
        if not sharing:
            raise InputError(f"{row.place}: {column.name} is empty. Write the criterion.")
        if sharing > 1 or "merged" in map(row.formatting.get, column.points):
            raise InputError(
                f"{row.place}, column {column.points[-1]}: it is not clear how several criteria "
                "share these points. Give each criterion a row of its own, with no merged cell."
            )
    id = _item_id(row, layout.item_id) if layout.item_id and len(listed) == 1 else ""
    return [_item(row, layout, column, id, text) for column, text in listed]


def text_cell(row: Row, column: str, content: str, id_column: str) -> str:
    """The cell's text. `content` and `id_column` are for the message if it holds a number."""
    cell = row.cells.get(column)
    if not isinstance(cell, str | None):
        raise InputError(
            f"{row.place}, column {column}: {str(cell)!r:.60} is not text. Write the {content} in "
            f"words or, if this column only numbers the rows, call it {id_column}."
        )
    return cell or ""


def _criteria(row: Row, column: CriterionColumn, verbatim: bool) -> list[str]:
    """The criteria in a cell. One with points beside it holds one, and any other may be a list."""
    cell = row.cells.get(column.name)
    if isinstance(cell, list) and all(isinstance(entry, str) for entry in cell):
        return [entry.strip() for entry in cell if entry.strip()]
    cell = text_cell(row, column.name, "criterion", "item_id")
    text = unguarded(cell.strip())
    if verbatim and text:
        return [cell]
    if _NOTHING.fullmatch(text):
        return []
    if re.match(r"""\[\s*[{"']""", text):
        raise InputError(
            f"{row.place}, column {column.name}: the cell holds a JSON or Python list. Put each "
            "criterion on a line or row of its own, or save the whole file as JSON."
        )
    lines = [line.strip() for line in re.split(r"\n|(?<=\s)(?=•)", text) if line.strip()]
    lead, *entries = _BULLET.split("\n".join(lines))
    if column.points and not column.sign and (lead or len(entries) < 2):
        return [text]
    if not entries:
        return lines
    if lead:
        raise InputError(
            f"{row.place}, column {column.name}: it is not clear whether {lines[0]!r:.60} is a "
            "criterion or introduces the list. Give it a bullet, or write it all on one line."
        )
    return [entry.strip().replace("\n", " ") for entry in entries if entry.strip()]


def _item(row: Row, layout: Layout, column: CriterionColumn, id: str, text: str) -> SheetItem:
    points = _points(row, column)
    if points is None and (text.endswith(":") or heading_name(text) in PENALTY_HEADINGS):
        raise InputError(
            f"{row.place}, column {column.name}: {text!r:.60} seems to head the criteria below it. "
            'Delete it, and give any penalties negative points or a column called "Must not say".'
        )
    if points is None and (bracketed := _BRACKETED.search(text)):
        sign, digits, unit = bracketed.groups()
        if not sign and not unit:
            raise InputError(
                f"{row.place}, column {column.name}: it is not clear that {bracketed[0]} gives "
                f"points. Write ({digits} points), or take it out of its brackets."
            )
        text, points = text[: bracketed.start()].strip(), read_number(sign + digits, _UNIT)
    if points is None and column.points:
        raise InputError(
            f"{row.place}, column {column.points[-1]}: the criterion has no points. Write a "
            "number, with a minus sign for a penalty. Without that column, each weighs 1."
        )
    weight = 1 if points is None else points
    if column.sign > 0 and weight < 0:
        raise InputError(
            f"{row.place}, column {column.name}: the points are negative. Remove the minus sign, "
            'or move the criterion to a column called "Must not say".'
        )
    if weight > 0 and column.sign >= 0:
        _refuse_unsigned_penalty(row, layout.others, points is None)
    return SheetItem(row, id, text, -abs(weight) if column.sign < 0 else weight, points is None)


def _points(row: Row, column: CriterionColumn) -> float | None:
    """An item's points: from one signed column, or a minimum and a maximum of which one is 0."""
    numbers = [_number(row, name) for name in column.points]
    if all(number is None for number in numbers):
        return None
    if len(numbers) == 1:
        return numbers[0]
    least, most = (0.0 if number is None else number for number in numbers)
    if not ((least == 0 and most >= 0) or (least < 0 and most == 0)):
        raise InputError(
            f"{row.place}: the points run from {least:g} to {most:g}. Give a reward min_points 0, "
            "and a penalty a negative min_points and max_points 0."
        )
    return most or least


def _refuse_unsigned_penalty(row: Row, others: list[str], has_no_points: bool) -> None:
    """Refuse an item that would earn points, if another column says that it is a penalty."""
    for name in others:
        cell = plain_id(row.cells.get(name))
        heading, words = name.replace("_", " "), column_name(cell).replace("_", " ")
        words = "" if _WHY_IT_IS_NEEDED.search(f"{heading} {words}") else words
        is_ticked = cell.lower() not in NO
        if (
            (is_ticked and (_PENALTY.fullmatch(heading) or _FAULT.fullmatch(heading)))
            or _PENALTY.fullmatch(words)
            or (_TYPE.search(name) and (_FAULT.fullmatch(words) or _KIND_OF_FAULT.search(words)))
            or (has_no_points and _NEGATIVE.fullmatch(unguarded(cell).lower()))
        ):
            raise InputError(
                f"{row.place}, column {name}: {cell!r} suggests a penalty, but the criterion would "
                "earn points. Give it a negative number in a column called points or, if it is a "
                "reward, reword that cell."
            )


def _number(row: Row, column: str) -> float | None:
    cell = row.cells.get(column)
    text = "" if cell is None else str(cell).strip()
    if text != "?" and _NOTHING.fullmatch(text):
        return None
    try:
        return read_number(text, _UNIT)
    except ValueError:
        raise InputError(
            f"{row.place}: {column} is {text!r:.60}. Write one number, such as 10, 2.5 or -5."
        ) from None


def _item_id(row: Row, column: str) -> str:
    """An item's id, which must be short and plain since it goes into the judge's prompt."""
    cell = row.cells.get(column)
    id = plain_id(cell).lstrip("(").rstrip(".)")
    if not re.fullmatch(r"[\w. -]{0,40}", id):
        raise InputError(
            f"{row.place}, column {column}: {str(cell)!r:.60} cannot be an item's id. Use up to 40 "
            "letters, digits, dots and hyphens, in a cell formatted as text."
        )
    return str(int(id)) if id.isdecimal() else id
