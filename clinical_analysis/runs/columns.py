"""Questions, grouped by their topic or by a column of the user's files."""

from collections import defaultdict
from collections.abc import Sequence

from clinical_analysis.runs.run import Run
from clinical_evals.files.tables import json_row
from clinical_evals.problems import InputError, join_truncated

BLANK = "(blank)"


def check_column(runs: Sequence[Run], column: str) -> None:
    """Refuse a `--by` that none of the runs has."""
    of_questions = [columns for run in runs for columns in run.asked.values()]
    of_items = [c for run in runs for result in run.results for c in result.item_columns.values()]
    names = {name for columns in (*of_questions, *of_items) for name in columns}
    if column_name(column) not in names:
        advice = f"Choose from {join_truncated(sorted(names), 20)}, or add" if names else "Add"
        raise InputError(
            f"--by {column}: these runs have no such column. {advice} it to the file of "
            "questions or of saved answers, and run again."
        )


def column_name(typed: str) -> str:
    """As files are read, "Cancer Stage" is cancer_stage."""
    (name,) = json_row("--by", {typed: None}).cells
    return name


def questions_by(runs: Sequence[Run], column: str) -> dict[str, set[str]]:
    """The ids of the questions with each value, as the first run to give one has it.

    It is empty if no question has the column.
    """
    name = column_name(column)
    values = {
        id: cells[name] for run in runs[::-1] for id, cells in run.asked.items() if name in cells
    }
    if not values:
        return {}
    groups = defaultdict(set)
    for run in runs:
        for id in run.asked:
            groups[values.get(id, BLANK)].add(id)
    return {value: groups[value] for value in sorted(groups, key=lambda v: (v == BLANK, v))}
