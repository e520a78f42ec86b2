"""Ranking runs, and writing the report."""

import contextlib
from collections.abc import Iterable

from clinical_analysis.commands.export import write_rows
from clinical_analysis.output.files import OutputFile, OutputFolder
from clinical_analysis.raters.agreement import agreement_among
from clinical_analysis.raters.sheets import read_sheets
from clinical_analysis.render.bundle import write_bundle, write_figures
from clinical_analysis.render.notes import add_notes
from clinical_analysis.render.page import write_page
from clinical_analysis.render.section import Section
from clinical_analysis.results.leaderboard import Leaderboard, comparable_groups, leaderboard
from clinical_analysis.runs.columns import check_column
from clinical_analysis.runs.reading import Location, read_runs
from clinical_analysis.runs.usage import read_prices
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
    by: str | None = None,
    sheets: Iterable[Location] = (),
    bundle: Location | None = None,
    model_cost_config: Location | None = None,
) -> Report:
    """Rank the runs in `logs`, and write the page to `output`.

    Args:
        logs: Logs, or folders of logs.
        output: The HTML file.
        svg: A folder for the figures.
        by: A column to break the results down by.
        sheets: Filled-in review sheets, for the clinicians' check.
        bundle: A folder for the files that a paper needs.
        model_cost_config: A file of prices, as `estimate` takes it.
    """
    page = OutputFile(output, "report") if output else None
    svg_folder = OutputFolder(svg, "report --svg") if svg else None
    bundle_folder = OutputFolder(bundle, "report --bundle") if bundle else None
    runs = read_runs(logs, read_prices(model_cost_config))
    if by:
        check_column(runs, by)
    marks = read_sheets(sheets, runs)
    groups = comparable_groups(runs)
    boards = [add_notes(leaderboard(group, by, runs), group) for group in groups]
    sections = [
        Section(group, board, agreement_among(group, marks))
        for group, board in zip(groups, boards, strict=True)
        if output or svg or bundle
    ]
    with contextlib.ExitStack() as outputs:  # so that a refusal in a folder leaves the page alone
        if page:
            write_page(outputs.enter_context(page.writing()), sections)
        if svg_folder:
            write_figures(outputs.enter_context(svg_folder.writing()), sections)
        if bundle_folder:
            folder = outputs.enter_context(bundle_folder.writing())
            write_bundle(folder, sections)
            write_rows(runs, folder / "questions.csv", "question")
            write_rows(runs, folder / "verdicts.csv", "verdict")
            if any(result.statements for run in runs for result in run.results):
                write_rows(runs, folder / "statements.csv", "statement")
    is_complete = all(run.is_complete for group in groups for run in group)
    return Report(leaderboards=boards, complete=is_complete)
