"""Drawing answers into a sheet for clinicians."""

from collections.abc import Iterable

from clinical_analysis.output.files import OutputFile
from clinical_analysis.raters.agreement import runs_to_review
from clinical_analysis.raters.blank_sheet import draw_answers, write_sheet
from clinical_analysis.runs.reading import Location
from clinical_evals.errors import InputError, some


def review_sheet(
    log: Location | Iterable[Location], output: Location, *, questions: int = 20, seed: int = 0
) -> int:
    """Write a sheet of randomly drawn answered questions, and return how many it has.

    With several logs, it has each one's answer to each of those questions, mixed.
    """
    file = OutputFile(output, "review-sheet", [".xlsx", ".csv"])
    runs = runs_to_review(log)
    answers = draw_answers(runs, questions, seed)
    if not answers:
        logs = some(run.header.location for run in runs)
        raise InputError(f"There are no answers to review in {logs}.")
    with file.writing() as draft:
        write_sheet(draft, answers)
    return len({result.id for _, result in answers})
