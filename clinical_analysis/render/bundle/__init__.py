"""The files for a paper. A leaderboard's files begin with its number."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from clinical_analysis.output.files import write_csv
from clinical_analysis.output.table import Table
from clinical_analysis.render.bundle.prompts import as_examples, as_json_lines, recorded_prompts
from clinical_analysis.render.bundle.repeat import repeat_script
from clinical_analysis.render.section import Section

_Row = Mapping[str, Any]


def write_bundle(folder: Path, sections: Sequence[Section]) -> None:
    methods = []
    for position, section in enumerate(sections, 1):
        about = section.board.model_dump(include={"release", "measure", "scale", "caveat"})
        about |= {"benchmark": section.board.title, "about": section.stamp}
        for name, rows in _rows(section).items():
            table = Table.from_rows(name, (dict(_flatten({**row, **about})) for row in rows))
            if table.rows:
                write_csv(folder / f"{position}-{name}.csv", table.grid)
        for rank, run in enumerate(section.runs, 1):
            name, prompts = f"{rank}-{_file_name(run.system)}", recorded_prompts(run)
            _write(folder / "prompts" / f"{position}-{name}.txt", as_examples(run, prompts))
            _write(folder / "prompts" / f"{position}-{name}.jsonl", as_json_lines(prompts))
            if run.system in section.cards:
                _write(folder / f"{position}-card-{name}.md", section.cards[run.system] + "\n")
        licence = section.runs[0].benchmark.licence
        methods += [f"Leaderboard {position}: {section.stamp}", section.methods, licence]
    write_figures(folder, sections)
    _write(folder / "methods.txt", "\n\n".join(filter(None, methods)) + "\n")
    runs = [run for section in sections for run in section.runs]
    _write(folder / "repeat.sh", repeat_script(runs, sections[0].board.by))


def write_figures(folder: Path, sections: Sequence[Section]) -> None:
    for position, section in enumerate(sections, 1):
        for name, figure in section.figures.items():
            _write(folder / f"{position}-{name}.svg", figure)


def _rows(section: Section) -> dict[str, list[_Row]]:
    """The rows of each table, with the fields of `--json` as their columns."""
    board, check = section.board, section.agreement

    def by_group(field: str) -> list[_Row]:
        return [
            {"system": s.system, "by": board.by, "group": value} | record.model_dump()
            for s in board.standings
            for value, record in getattr(s, field).items()
        ]

    # The bundle is published, and a log's place and a note's remedy can hold local paths.
    left_out = {"groups", "missed_items", "log", "caveats"}
    return {
        "leaderboard": [
            {"system": s.system, "headline": s.headline}
            | s.model_dump(exclude=left_out)
            | {"notes": [note.fact for note in s.caveats]}
            for s in board.standings
        ],
        "groups": by_group("groups"),
        "missed-items": by_group("missed_items"),
        "comparisons": [{"a": p.a, "b": p.b} | p.model_dump() for p in board.pairs],
        "published": [{"system": name} | s.model_dump() for name, s in section.published.items()],
        "agreement": [pair.model_dump() for pair in check.pairs] if check else [],
        "corrected": [s.model_dump(exclude=left_out) for s in check.systems] if check else [],
        "gap-differences": [gap.model_dump() for gap in check.gap_differences] if check else [],
    }


def _flatten(row: _Row, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in row.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            yield f"{prefix}{name}", "; ".join(value)
        elif value is not None:
            is_unknown = isinstance(value, float) and math.isnan(value)
            yield f"{prefix}{name}", None if is_unknown else value


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name)[:50].strip("-.")


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
