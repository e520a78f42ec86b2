"""Review sheets as they come back from clinicians."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from clinical_analysis.raters.codes import items_by_code
from clinical_analysis.raters.reference import MAJORITY, Items, Mark, Marks
from clinical_analysis.runs.reading import Location
from clinical_analysis.runs.run import Run
from clinical_evals.errors import InputError
from clinical_evals.files.tables import Row, plain_id, question_key, read_table, unguarded
from clinical_evals.files.text import user_path

_MARKS = {"": None} | dict.fromkeys(["yes", "y", "1", "true"], True)
_MARKS |= dict.fromkeys(["no", "n", "0", "false"], False)


def read_sheets(sheets: Location | Iterable[Location], runs: Sequence[Run]) -> dict[str, Marks]:
    """Each sheet's marks by its name. Every row must come from one of the runs."""
    paths = [user_path(s) for s in ([sheets] if isinstance(sheets, str | Path) else sheets)]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("One sheet is given twice. Give each once.")
    items = items_by_code(runs) if paths else {}
    distinct = len({path.stem for path in paths} | {MAJORITY}) > len(paths)
    return {path.stem if distinct else str(path): _marks(path, items) for path in paths}


def read_met(row: Row) -> bool | None:
    """The yes or no in a row's `met` column, or None if that is empty."""
    typed = plain_id(row.cells["met"])
    if row.formatting.get("met") == "struck out":
        raise InputError(f"{row.place}: met is struck out. Write what is meant, or nothing.")
    if (mark := typed.lower().rstrip(".")) not in _MARKS:
        raise InputError(f"{row.place}: met is {typed!r}. Write yes or no, or nothing.")
    return _MARKS[mark]


def _marks(path: Path, items: Items) -> Marks:
    """The sheet's marks, in the order in which it was drawn."""
    marks: dict[str, Mark] = {}
    rows = read_table(path, ["question_id", "item_id", "met", "code"])
    for row in sorted(rows, key=lambda row: plain_id(row.cells.get("row")).zfill(9)):
        cells = {name: plain_id(cell) for name, cell in row.cells.items()}
        code = cells["code"].lower()
        if not (code or cells["met"] or cells["item_id"]):
            continue
        if not code:
            raise InputError(
                f"{row.place}: this row has no code, so it is not an item's. Move the mark to its "
                "item's row, or restore the code."
            )
        if code not in items:
            raise InputError(
                f"{row.place}: this item was not drawn from the runs given, or its code was "
                "changed. Give every log that the sheet was made from."
            )
        _, result, verdict = items[code]
        if (question_key(cells["question_id"]), cells["item_id"]) != (
            question_key(result.id),
            verdict.id,
        ):
            raise InputError(
                f"{row.place}: the code belongs to question {result.id}, item {verdict.id}. If "
                "only some columns were sorted, undo that and sort whole rows."
            )
        mark = Mark(read_met(row), unguarded(cells.get("comment", "")))
        if marks.setdefault(code, mark).met != mark.met:
            raise InputError(f"{row.place}: an earlier row marks this item otherwise. Keep one.")
    if all(mark.met is None for mark in marks.values()):
        raise InputError(f"{path}: no item is filled in. Put yes or no in the met column.")
    return marks
