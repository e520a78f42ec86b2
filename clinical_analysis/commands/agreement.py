"""How judges agree with the clinicians who filled in review sheets."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from clinical_analysis.output.files import OutputFile
from clinical_analysis.output.forms import Rows, write_form
from clinical_analysis.raters.agreement import Agreement, agreement_with, runs_to_review
from clinical_analysis.raters.reference import YES_NO, Disagreement
from clinical_analysis.raters.sheets import read_sheets
from clinical_analysis.runs.reading import Location, read_log
from clinical_evals.problems import InputError

_WIDTHS = (12, 30, 8, 30, 7, 11, 30, 16, 6, 30, 20, 16, 7, 17)
_INSTRUCTIONS = (
    "Each row is an item on which a clinician differs from the judge. The report has the answers.",
    "To overrule the judge, check 'met' and 'reason', and put your name in the yellow cell. For a "
    "penalty (negative points), yes means that the answer commits the fault.",
    "Where the judge was right, delete the row.",
)


def agreement(
    log: Location | Iterable[Location], sheets: Iterable[Location], output: Location | None = None
) -> Agreement:
    """Compare each filled-in sheet with each judge, the majority and the other sheets.

    Also estimate the score that the clinicians would give to all answers of each run in `log`.
    If there are disagreements, `output` gets them as a sheet for `regrade` to take as corrections.
    """
    file = OutputFile(output, "agreement", [".xlsx", ".csv"]) if output else None
    runs = runs_to_review(log)
    result = agreement_with(runs, read_sheets(sheets, runs))
    if file and result.disagreements:
        rows = [_correction_row(item) for item in result.disagreements]
        grid: Rows = [list(rows[0]), *(list(row.values()) for row in rows)]
        with file.writing() as draft:
            write_form(draft, "Corrections", grid, _WIDTHS, "by", _INSTRUCTIONS)
    return result


def _correction_row(item: Disagreement) -> dict[str, str | int]:
    differing = [mark for mark in item.clinicians if mark.met != item.judge_met]
    proposed = {YES_NO[mark.met] for mark in differing}
    return {
        "question_id": item.question_id,
        "question": item.question,
        "item_id": item.item_id,
        "criterion": item.criterion,
        "points": "" if item.points is None else f"{item.points:g}",
        "judge_said": YES_NO[item.judge_met],
        "judge_reason": item.judge_reason,
        "clinicians_said": "\n".join(f"{m.sheet}: {YES_NO[m.met]}" for m in item.clinicians),
        "met": proposed.pop() if len(proposed) == 1 else "",
        "reason": "\n".join(mark.comment for mark in differing if mark.comment),
        "by": "",
        "system": item.system,
        "epoch": item.epoch,
        "code": item.code,
    }


def split_logs_from_sheets(files: Sequence[str]) -> tuple[list[str], list[str]]:
    """Tell a command line's logs from its sheets. The first file is always a log."""
    logs = [files[0], *filter(_is_log, files[1:])]
    if not (sheets := [file for file in files if file not in logs]):
        raise InputError("Give a filled-in sheet after the logs.")
    return logs, sheets


def _is_log(file: str) -> bool:
    if not file.endswith(".json"):
        return file.endswith(".eval") or "://" in file or Path(file).is_dir()
    try:  # a log and a sheet can both be JSON
        read_log(file)
    except InputError:
        return False
    return True
