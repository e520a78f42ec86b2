"""The files for a paper."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from clinical_analysis.render.bundle.prompts import as_examples, as_json_lines, recorded_prompts
from clinical_analysis.render.bundle.repeat import repeat_script
from clinical_analysis.render.bundle.tables import tables
from clinical_analysis.render.files import write_csv
from clinical_analysis.render.publishing.card_block import card_block
from clinical_analysis.render.section import Section
from clinical_analysis.render.stamp import stamp
from clinical_analysis.render.terminal import progress


def write_bundle(folder: Path, sections: Sequence[Section]) -> None:
    """A leaderboard's files begin with its number."""
    for position, section in enumerate(sections, 1):
        for table in tables(section):
            write_csv(folder / f"{position}-{table.title}.csv", table.grid)
        standings = zip(section.runs, section.board.standings, strict=True)
        for rank, (run, standing) in enumerate(progress(list(standings), "Writing the bundle"), 1):
            name, prompts = f"{rank}-{_file_name(run.system)}", recorded_prompts(run)
            _write(folder / "prompts" / f"{position}-{name}.txt", as_examples(run, prompts))
            _write(folder / "prompts" / f"{position}-{name}.jsonl", as_json_lines(prompts))
            if block := card_block(run, standing):
                _write(folder / f"{position}-card-{name}.md", block + "\n")
    write_figures(folder, sections)
    runs = [run for section in sections for run in section.runs]
    _write(folder / "methods.txt", "\n\n\n".join(_methods(sections)) + "\n")
    _write(folder / "repeat.sh", repeat_script(runs, sections[0].board.by))


def write_figures(folder: Path, sections: Sequence[Section]) -> None:
    for position, section in enumerate(sections, 1):
        for name, figure in section.figures.items():
            _write(folder / f"{position}-{_file_name(name)}.svg", figure)


def _methods(sections: Sequence[Section]) -> Iterator[str]:
    for position, section in enumerate(sections, 1):
        title = f"Leaderboard {position}: {stamp(section.runs[0], section.board)}"
        yield "\n\n".join(filter(None, [title, section.methods, section.runs[0].benchmark.licence]))


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name)[:50].strip("-.")


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
