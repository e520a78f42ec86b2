"""A model's draft of a rubric for each question, as a sheet for clinicians to edit."""

import asyncio
import contextlib
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.output.files import OutputFile
from clinical_analysis.output.forms import write_form
from clinical_analysis.raters.drafting import draft
from clinical_evals.errors import InputError
from clinical_evals.files.questions import CRITICAL
from clinical_evals.files.tables import question_key
from clinical_evals.files.text import user_path
from clinical_evals.judging.failures import JudgeFailed
from clinical_evals.judging.judge import Judge
from clinical_evals.keys import remember_keys
from clinical_evals.records import Record
from pancanbench_task.rubrics import read_rubrics
from pancanbench_task.rubrics.headings import KNOWN_HEADINGS
from pancanbench_task.rubrics.items import MODEL_WRITTEN
from pancanbench_task.rubrics.other_columns import labels
from pancanbench_task.rubrics.questions import SheetQuestion, group_by_question, read_rows

_HEADER = ("question_id", "question", "item_id", "criterion", "points", "written_by", "checked_by")
_WIDTHS = (12, 50, 8, 70, 8, 30, 20)
_INSTRUCTIONS = (
    "A language model wrote these criteria. They may be wrong, incomplete or too easy to meet.",
    "Correct each criterion and its points, and then put your name in the yellow cell of its row. "
    "Until then, results count it as a draft.",
    "Points above 0 reward what an answer should do. Points below 0 are a penalty: describe the "
    "fault, as in 'Advises waiting until morning'.",
    "Delete the rows that you do not want. To add a criterion, insert a row under its question, "
    "and fill in only criterion and points.",
)

_Drafts = dict[str, list[tuple[str, int, str]]]
"""By question id: each item's criterion, points and author."""


class DraftedRubric(Record):
    output: str
    questions: int
    """How many are in the sheet. With none, no sheet was written."""
    items: int
    missing: dict[str, str]
    """By question id, why it has no draft."""


def draft_rubric(questions: str | Path, model: str, output: str | Path) -> DraftedRubric:
    """Write the sheet, leaving out questions that get no draft.

    A second call asks only for those, as long as no one has changed the sheet.
    """
    sheet = OutputFile(output, "draft-rubric", [".xlsx", ".csv"])
    rows, layout = read_rows(user_path(questions))
    asked = group_by_question(rows, layout)
    kept = set(layout.others) - {*KNOWN_HEADINGS, *_HEADER, "expected_sources", "answer"}
    columns = {question.id: _other_cells(question, kept) for question in asked}
    drafts = _earlier_drafts(sheet.path, asked)
    author = _connect(model)

    failures: dict[str, str] = {}
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_draft_all(author, asked, drafts, failures))
    missing = {q.id: failures.get(q.id, "interrupted") for q in asked if q.id not in drafts}
    try:
        _write(sheet, asked, drafts, columns)
    except InputError:  # someone has saved the sheet in the meantime, and the drafts are paid for
        other = sheet.path.with_stem(f"{sheet.path.stem}-{time.strftime('%Y%m%d-%H%M%S')}")
        _write(sheet := OutputFile(other, "draft-rubric"), asked, drafts, columns)
    return DraftedRubric(
        output=str(sheet.path),
        questions=len(drafts),
        items=sum(map(len, drafts.values())),
        missing=missing,
    )


def _earlier_drafts(path: Path, questions: Sequence[SheetQuestion]) -> _Drafts:
    """The drafts in a sheet that has some of these questions, and no others."""
    samples = read_rubrics(path)[0] if path.is_file() and path.stat().st_size else []
    ids = {(question_key(q.id), q.text.strip()): q.id for q in questions}
    drafted = {(question_key(s.id), str(s.input).strip()): s.metadata or {} for s in samples}
    if drafted and not drafted.keys() < ids.keys():
        raise InputError(
            f"{path} is complete, or has drafts for other questions. Move it, or change --output."
        )
    return {
        ids[question]: [
            (item.text, int(item.points), metadata["item_columns"][item.id]["written_by"])
            for item in metadata["rubric"]
        ]
        for question, metadata in drafted.items()
    }


def _connect(option: str) -> Judge:
    configs = judge_configs([option])
    if len(configs) != 1:
        raise InputError(f"--model names {len(configs)} models. Give one.")
    (config,) = configs
    remember_keys(config.args)
    author = Judge(config.model, config, role="author")
    try:
        author.client()
    except JudgeFailed as failure:  # a missing key or package, or an unknown provider
        raise InputError(f"{config.model} cannot be used. {failure}") from None
    return author


async def _draft_all(
    author: Judge, questions: Sequence[SheetQuestion], drafts: _Drafts, failures: dict[str, str]
) -> None:
    """Fill `drafts` and `failures` as it goes, so that Ctrl-C loses nothing that has come."""
    writer = f"{MODEL_WRITTEN} ({author.name})"

    async def one(question: SheetQuestion) -> None:
        try:
            items = await draft(author, question.text)
        except JudgeFailed as failure:
            failures[question.id] = str(failure)
        else:
            drafts[question.id] = [(" ".join(i.criterion.split()), i.points, writer) for i in items]

    await asyncio.gather(*(one(q) for q in questions if q.id not in drafts))


def _other_cells(question: SheetQuestion, kept: set[str]) -> dict[str, str]:
    """What the sheet carries over from the question's other columns."""
    expected = "\n".join(question.expected_sources)
    # In a rubric, a column called critical would mark each of the question's items.
    own = {
        "critical_question" if CRITICAL.fullmatch(name) else name: value
        for name, value in labels(question.rows, kept).items()
    }
    return own | ({"expected_sources": expected} if expected else {})


def _write(
    sheet: OutputFile,
    questions: Sequence[SheetQuestion],
    drafts: _Drafts,
    columns: Mapping[str, Mapping[str, str]],
) -> None:
    """Write any drafts. Every row repeats its question, so that rows can be sorted and deleted."""
    extra = list(dict.fromkeys(name for own in columns.values() for name in own))
    rows: list[Sequence[str | int]] = [(*_HEADER, *extra)]
    for question in questions:
        own = [columns[question.id].get(name, "") for name in extra]
        for number, item in enumerate(drafts.get(question.id, []), 1):
            rows.append((question.id, question.text, number, *item, "", *own))
    if drafts:
        with sheet.writing() as path:
            write_form(path, "Rubric", rows, _WIDTHS, "checked_by", _INSTRUCTIONS)
