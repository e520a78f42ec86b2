"""How judges agree with the clinicians who filled in review sheets."""

from collections.abc import Iterable

from clinical_analysis.raters.agreement import Agreement, agreement_with
from clinical_analysis.raters.disagreements import write_corrections_sheet
from clinical_analysis.raters.draw import runs_to_review
from clinical_analysis.raters.filled_sheet import read_sheets
from clinical_analysis.render.files import free_path
from clinical_analysis.runs.runs import Location


def agreement(
    log: Location | Iterable[Location], sheets: Iterable[Location], output: Location | None = None
) -> Agreement:
    """Compare each filled-in sheet with each judge, the majority and the other sheets.

    Also estimate the score that the clinicians would give to all answers of each run in `log`.
    If there are disagreements, `output` gets them as a sheet for `regrade` to take as corrections.
    """
    path = free_path(output, [".xlsx", ".csv"]) if output else None
    runs = runs_to_review(log)
    result = agreement_with(runs, read_sheets(sheets, runs))
    if path and result.disagreements:
        write_corrections_sheet(path, result.disagreements)
    return result
