"""A leaderboard's tables, with the fields of `--json` as their columns."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from clinical_analysis.logs.results import Run
from clinical_analysis.reporting.gaps import with_unanswered_as_zero
from clinical_analysis.reporting.section import Section
from clinical_analysis.statistics.differences import holm

_Row = Mapping[str, Any]


def tables(section: Section) -> dict[str, list[Sequence[object]]]:
    """By name, those that have any rows. Each row says what it measures, and any caveat."""
    board, check = section.board, section.agreement
    found: dict[str, list[_Row]] = {
        "leaderboard": [
            {"system": s.system} | s.model_dump(exclude={"groups", "log"}) for s in board.standings
        ],
        "groups": [
            {"system": s.system, "by": board.by, "group": value} | group.model_dump()
            for s in board.standings
            for value, group in s.groups.items()
        ],
        "comparisons": _comparisons(section.runs),
    }
    if check:
        found["agreement"] = [pair.model_dump() for pair in check.pairs]
        found["corrected"] = [system.model_dump(exclude={"log"}) for system in check.systems]
        found["gap-differences"] = [
            {"a": gap.a, "b": gap.b} | gap.model_dump() for gap in check.gap_differences
        ]
    about = board.model_dump(include={"benchmark", "release", "measure", "scale", "caveat"})
    return {name: _grid([{**r, **about} for r in rows]) for name, rows in found.items() if rows}


def _comparisons(runs: Sequence[Run]) -> list[_Row]:
    """The tests behind the leaderboard's "not told apart from"."""
    graded = [run for run in runs if run.by_question(run.headline.key)]
    pairs = [(a, b, with_unanswered_as_zero(a, b)) for a, b in itertools.combinations(graded, 2)]
    tested = [(a, b, gap) for a, b, gap in pairs if gap.n]
    corrected = holm([gap.p_value for _, _, gap in tested])
    return [
        {"a": a.system, "b": b.system, **dict(gap), "p_holm": p}
        for (a, b, gap), p in zip(tested, corrected, strict=True)
    ]


def _grid(rows: Sequence[_Row]) -> list[Sequence[object]]:
    flat = [dict(_cells(row)) for row in rows]
    columns = list(dict.fromkeys(itertools.chain(*flat)))
    return [columns, *([row.get(column) for column in columns] for row in flat)]


def _cells(row: _Row, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in row.items():
        if isinstance(value, Mapping):
            yield from _cells(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            yield f"{prefix}{name}", "; ".join(value)
        elif value is not None:
            yield (
                f"{prefix}{name}",
                None if isinstance(value, float) and math.isnan(value) else value,
            )
