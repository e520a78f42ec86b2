"""Tidy CSV for a user's own statistics."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from clinical_analysis.logs.runs import Location, Result, Run, read_runs
from clinical_analysis.output.files import write_csv


def export(
    logs: Iterable[Location], output: Location, *, rows: Literal["question", "verdict"] = "question"
) -> bool:
    """Write a row for each answer, or for each judge's verdict. True if nothing is ungraded."""
    runs = read_runs([logs] if isinstance(logs, str | Path) else logs)
    describe = {"question": _question_rows, "verdict": _verdict_rows}[rows]
    table = [
        about_run | {"question_id": result.id, "epoch": result.epoch} | row
        for run in runs
        if (about_run := _about(run))
        for result in run.results
        for row in describe(result)
    ]
    columns = list(dict.fromkeys(column for row in table for column in row))
    write_csv(output, [columns, *([_cell(row.get(column)) for column in columns] for row in table)])
    return all(run.is_complete for run in runs)


def _about(run: Run) -> dict[str, object]:
    return {"system": run.system, **run.settings(), "log": Path(run.header.location).name}


def _question_rows(result: Result) -> Iterator[dict[str, object]]:
    row: dict[str, object] = {"question": result.question}
    for scorer, scored in result.scores.items():
        prefix = "" if scored is result.main else f"{scorer}_"
        row |= {prefix + key: value for key, value in scored.values.items()}
    problem = "" if result.main.values["graded"] == 1 else result.main.grading.why_ungraded()
    yield row | {"problem": problem, "answer": result.answer}


def _verdict_rows(result: Result) -> Iterator[dict[str, object]]:
    for scorer, scored in result.scores.items():
        for verdict in scored.grading.verdicts:
            item: dict[str, object] = {
                "scorer": scorer,
                "item_id": verdict.id,
                "criterion": verdict.text,
                "points": verdict.points,
                "panel_met": verdict.met,
            }
            for vote in verdict.votes:
                yield item | {"judge": vote.judge, "met": vote.met, "reason": vote.reason}
            if not verdict.votes:
                yield item | {"judge": None, "met": None, "reason": scored.grading.answer.problem}


def _cell(value: object) -> object:
    if isinstance(value, bool | float):
        return None if math.isnan(value) else int(value) if value == int(value) else value
    return value
