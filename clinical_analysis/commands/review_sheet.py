"""Drawing answers into a sheet that a clinician fills in, blind to the system and to the judge."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from clinical_analysis.output.files import OutputFile
from clinical_analysis.output.forms import Rows, count_lines, write_form
from clinical_analysis.raters.agreement import runs_to_review
from clinical_analysis.raters.sheets import coded_verdicts
from clinical_analysis.runs.benchmarks import JURY, RUBRIC
from clinical_analysis.runs.reading import Location
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_evals.problems import InputError, join_truncated
from clinical_scorers.jury import jurors_sources

_INSTRUCTIONS = (
    "Read each question and its answer, then put yes or no in the 'met' column of each item. "
    "Work from the top, and leave an item empty only if you cannot decide. You may comment on any "
    "item and save in another format, but please leave the other columns as they are."
)
_MIXED = (
    "A question can come up more than once, with another answer each time. Judge each answer on "
    "its own. The items belong to the answer just above them when sorted by the 'row' column."
)
# What a clinician is told in place of the judge's instructions.
_RULES = {
    RUBRIC.scorer_name: (
        "Equivalent wording counts. Infer nothing that the answer does not say, and give no "
        "partial credit. Mentioning a claim to reject it is not making it. For a penalty, yes "
        "means that the answer commits the fault, however the item is worded."
    ),
    JURY.scorer_name: (
        "A match must come from one single source. Where sources have a status, only a verified "
        "one can match or support anything, by its real text; an unverified one does not by that "
        "alone make the answer unfaithful. An abstract's silence on a detail is not a "
        "misrepresentation."
    ),
}
_TEXT_WIDTH = 110
_LINES_PER_ROW = 22  # a spreadsheet row cannot be taller than about 27 lines


class _Line(NamedTuple):
    """A row of the sheet, after its number. Only an item has a `met` to fill in."""

    question_id: str
    part: str
    text: str
    met: str | None = None
    comment: str = ""
    item_id: str = ""
    code: str = ""


def review_sheet(
    log: Location | Iterable[Location], output: Location, *, questions: int = 20, seed: int = 0
) -> int:
    """Write a sheet of randomly drawn answered questions, and return how many it has.

    With several logs, it has each one's answer to each of those questions, mixed.
    """
    file = OutputFile(output, "review-sheet", [".xlsx", ".csv"])
    runs = runs_to_review(log)
    answers = _draw_answers(runs, questions, seed)
    if not answers:
        logs = join_truncated(run.header.location for run in runs)
        raise InputError(f"There are no answers to review in {logs}.")
    with file.writing() as draft:
        _write_sheet(draft, answers)
    return len({result.id for _, result in answers})


def _draw_answers(runs: Sequence[Run], questions: int, seed: int) -> list[tuple[Run, Result]]:
    """An answer of each run to each of some random questions, in a random order."""
    chance = random.Random(seed)
    # Ungraded answers can be drawn too, so that the draw does not depend on the judge.
    answered = [(run, result) for run in runs for result in run.answered]
    chance.shuffle(answered)
    one_epoch = list({(id(run), result.id): (run, result) for run, result in answered}.values())
    order = list(dict.fromkeys(result.id for _, result in one_epoch))
    if runs[1:]:
        chance.shuffle(order)  # or questions that more runs answered would tend to come first
    drawn = set(order[:questions])
    return [(run, result) for run, result in one_epoch if result.id in drawn]


def _write_sheet(path: Path, answers: Sequence[tuple[Run, Result]]) -> None:
    first, _ = answers[0]
    is_mixed = len({result.id for _, result in answers}) < len(answers)
    told = (
        _INSTRUCTIONS,
        _MIXED if is_mixed else "",
        _RULES[first.measure.scorer_name],
        first.preamble,
    )
    lines = [_Line("", "Instructions", text) for text in told if text]
    lines += [line for run, result in answers for line in _lines(run, result)]
    rows: Rows = [
        ("row", *_Line._fields),
        *((number, *line) for number, line in enumerate(lines, 1)),
    ]
    questions = [number for number, line in enumerate(lines, 1) if line.part == "Question"]
    widths = (6, 12, 14, _TEXT_WIDTH, 8, 30, 10, 17)
    write_form(path, "Review", rows, widths, "met", choices=("yes", "no"), headings=questions)


def _lines(run: Run, result: Result) -> Iterator[_Line]:
    parts = [("Question", result.question), ("Answer", result.answer)]
    if run.measure is JURY:
        blocks = jurors_sources(result.main.grading.answer)
        blocks = blocks or [("sources", "The answer cites no sources.")]
        parts += [(name.replace("-", " ").capitalize(), text) for name, text in blocks]
    for part, text in parts:
        for position, piece in enumerate(_pieces(text)):
            yield _Line(result.id, f"{part}, continued" if position else part, piece)
    for code, verdict in coded_verdicts(run, result).items():
        part = "Penalty: is the fault there?" if verdict.is_penalty else "Item"
        yield _Line(result.id, part, verdict.text, met="", item_id=verdict.id, code=code)


def _pieces(text: str) -> Iterator[str]:
    """The whole text, in pieces that each fit a row."""
    piece = ""
    for line in re.findall(r"[^\n]{0,1500}(?:\n|\Z)|[^\n]{1,1500} |[^\n]{1500}", text):
        if piece and count_lines(piece + line, _TEXT_WIDTH) > _LINES_PER_ROW:
            yield piece
            piece = ""
        piece += line
    yield piece
