"""A leaderboard's tables, with the fields of `--json` as their columns."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from clinical_analysis.render.publishing.published_scores import among_published
from clinical_analysis.render.section import Section
from clinical_analysis.render.stamp import stamp
from clinical_analysis.render.table import Table
from clinical_analysis.results.standing import Standing
from clinical_analysis.results.summary import Score

_Row = Mapping[str, Any]


def tables(section: Section) -> list[Table]:
    """Those that have any rows. Each row says what it measures, and any caveat."""
    board, check = section.board, section.agreement
    found: dict[str, list[_Row]] = {
        "leaderboard": [_leaderboard_row(standing) for standing in board.standings],
        "groups": [
            {"system": s.system, "by": board.by, "group": value} | group.model_dump()
            for s in board.standings
            for value, group in s.groups.items()
        ],
        "missed-items": [
            {"system": s.system, "by": board.by, "group": value} | count.model_dump()
            for s in board.standings
            for value, count in s.missed_items.items()
        ],
        "comparisons": [{"a": pair.a, "b": pair.b} | pair.model_dump() for pair in board.pairs],
    }
    if (among := among_published(section.runs, board)) and among.has_new:
        found["published"] = [model.model_dump() | {"note": among.note} for model in among.models]
    if check:
        found["agreement"] = [pair.model_dump() for pair in check.pairs]
        found["corrected"] = [system.model_dump(exclude={"log"}) for system in check.systems]
        found["gap-differences"] = [
            {"a": gap.a, "b": gap.b} | gap.model_dump() for gap in check.gap_differences
        ]
    about = {
        "benchmark": board.title,
        **board.model_dump(include={"release", "measure", "scale", "caveat"}),
        "about": stamp(section.runs[0], board),
    }
    return [
        Table.from_rows(name, (dict(_cells({**row, **about})) for row in rows))
        for name, rows in found.items()
        if rows
    ]


def _leaderboard_row(standing: Standing) -> _Row:
    """The headline comes first, with the confirmed top rating beside it."""
    fields = standing.model_dump(exclude={"groups", "missed_items", "log", "caveats"})
    # The bundle is published, and remedies can hold local paths.
    fields["notes"] = [note.fact for note in standing.caveats]
    first = ["system", *Score.model_fields, "confirmed_top_rating"]
    return {name: fields[name] for name in first} | fields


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
