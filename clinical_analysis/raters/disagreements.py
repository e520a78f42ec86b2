"""The items on which a clinician differs from the judge, and the sheet for correcting them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from clinical_analysis.raters.codes import as_judged, coded_verdicts
from clinical_analysis.raters.filled_sheet import Marks
from clinical_analysis.render.forms import write_form
from clinical_analysis.runs.results import Run
from clinical_evals.judging.verdicts import Correction
from clinical_evals.records import Record

YES_NO = {True: "yes", False: "no", None: "undecided"}

_WIDTHS = {
    "question_id": 12,
    "question": 30,
    "item_id": 8,
    "criterion": 30,
    "points": 7,
    "judge_said": 11,
    "judge_reason": 30,
    "clinicians_said": 16,
    "met": 6,
    "reason": 30,
    "by": 20,
    "system": 16,
    "epoch": 7,
    "code": 17,
}
_INSTRUCTIONS = (
    "Each row is an item on which a clinician differs from the judge. The report has the answers.",
    "To overrule the judge, check 'met' and 'reason', and put your name in the yellow cell. For a "
    "penalty (negative points), yes means that the answer commits the fault.",
    "Where the judge was right, delete the row.",
)


class ClinicianMark(Record):
    sheet: str
    met: bool
    comment: str


class Disagreement(Record):
    """An item that some clinician marked otherwise than the judge, or that it left undecided."""

    system: str
    question_id: str
    epoch: int
    question: str
    item_id: str
    criterion: str
    points: float | None
    code: str
    """The item's code on the review sheets."""
    judge_met: bool | None
    """The judge's own verdict, or the panel's, whatever has been corrected since."""
    judge_reason: str
    clinicians: list[ClinicianMark]
    """All who marked the item, including any who side with the judge."""
    correction: Correction | None
    """Set if the log has overruled the judge already."""


def disagreements(run: Run, sheets: Mapping[str, Marks]) -> Iterator[Disagreement]:
    for result in run.results:
        for code, verdict in coded_verdicts(run, result).items():
            judged = as_judged(verdict)
            clinicians = [
                ClinicianMark(sheet=name, met=mark.met, comment=mark.comment)
                for name, marks in sheets.items()
                if (mark := marks.get(code)) and mark.met is not None
            ]
            if any(mark.met != judged.met for mark in clinicians):
                yield Disagreement(
                    system=run.system,
                    question_id=result.id,
                    epoch=result.epoch,
                    question=result.question,
                    item_id=verdict.id,
                    criterion=verdict.text,
                    points=verdict.points,
                    code=code,
                    judge_met=judged.met,
                    judge_reason=judged.main_reason() or result.main.grading.answer.problem or "",
                    clinicians=clinicians,
                    correction=verdict.correction,
                )


def write_corrections_sheet(path: Path, found: Sequence[Disagreement]) -> None:
    """Once its rows are signed, `regrade --corrections` takes it."""
    rows = [tuple(_WIDTHS), *map(_row, found)]
    write_form(path, "Corrections", rows, list(_WIDTHS.values()), "by", _INSTRUCTIONS)


def _row(item: Disagreement) -> Sequence[str | int]:
    differing = [mark for mark in item.clinicians if mark.met != item.judge_met]
    proposed = {YES_NO[mark.met] for mark in differing}
    cells: dict[str, str | int] = {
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
    return [cells[column] for column in _WIDTHS]
