"""Ranking runs, and writing the report."""

from collections.abc import Iterable
from pathlib import Path

from clinical_analysis.clinicians.agreement import agreement_among
from clinical_analysis.clinicians.filled_sheet import read_sheets
from clinical_analysis.logs.runs import Location, read_runs
from clinical_analysis.output.files import writing
from clinical_analysis.reporting.figures import figures
from clinical_analysis.reporting.leaderboard import Leaderboard, comparable_groups, leaderboard
from clinical_analysis.reporting.methods import methods
from clinical_analysis.reporting.page import write_page
from clinical_analysis.reporting.section import Section
from clinical_evals.records import Record


class Report(Record):
    leaderboards: list[Leaderboard]
    complete: bool
    """False if any answer is ungraded, or any run unfinished."""


def report(
    logs: Iterable[Location],
    output: Location | None = None,
    *,
    svg: Location | None = None,
    sheets: Iterable[Location] = (),
) -> Report:
    """Rank the runs in `logs`. Write the page to `output`, and its figures to the folder `svg`."""
    runs = read_runs([logs] if isinstance(logs, str | Path) else logs)
    marks = read_sheets(sheets, runs)
    groups = comparable_groups(runs)
    boards = [leaderboard(group) for group in groups]
    sections = [
        Section(group, board, figures(group, board), methods(group), agreement_among(group, marks))
        for group, board in zip(groups, boards, strict=True)
        if output or svg
    ]
    for position, section in enumerate(sections if svg else [], 1):
        for name, figure in section.figures.items():
            with writing(Path(str(svg)) / f"{position}-{name}.svg") as path:
                path.write_text(figure, encoding="utf-8")
    if output:
        write_page(output, sections)
    return Report(leaderboards=boards, complete=all(run.is_complete for run in runs))
