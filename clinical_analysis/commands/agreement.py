"""How judges agree with the clinicians who filled in review sheets."""

from collections.abc import Iterable

from clinical_analysis.clinicians.agreement import Agreement, agreement_with
from clinical_analysis.clinicians.draw import runs_to_review
from clinical_analysis.clinicians.filled_sheet import read_sheets
from clinical_analysis.logs.runs import Location


def agreement(log: Location | Iterable[Location], sheets: Iterable[Location]) -> Agreement:
    """Compare each filled-in sheet with each judge, the majority and the other sheets.

    Also estimate the score that the clinicians would give to all answers of each run in `log`.
    """
    runs = runs_to_review(log)
    return agreement_with(runs, read_sheets(sheets, runs))
