"""A model's draft of a rubric for each question, as a sheet for clinicians to edit."""

import asyncio
import contextlib
import hashlib
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from inspect_ai.model import Model

from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.raters.drafting import NoDraft, draft
from clinical_analysis.render.files import free_path, output_path, writing
from clinical_analysis.render.forms import write_form
from clinical_evals.errors import InputError
from clinical_evals.files.tables import question_key
from clinical_evals.files.text import read_bytes, user_path
from clinical_evals.judging.failures import describe
from clinical_evals.judging.models import load
from clinical_evals.keys import remember_keys, without_keys
from clinical_evals.records import Record, fingerprint
from pancanbench_task.rubrics import read_rubrics
from pancanbench_task.rubrics.extra_columns import labels
from pancanbench_task.rubrics.headings import KNOWN_HEADINGS
from pancanbench_task.rubrics.items import MODEL_WRITTEN
from pancanbench_task.rubrics.questions import Question, group_by_question, read_rows

_KINDS = (".xlsx", ".csv")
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
"""By question key: each item's criterion, points and author."""


class DraftedRubric(Record):
    output: str
    questions: int
    """How many are in the sheet. With none, no sheet was written."""
    items: int
    numbered: tuple[str, ...]
    """The ids given to questions that had none."""
    missing: dict[str, str]
    """By question id, why it has no draft."""


def draft_rubric(questions: str | Path, model: str, output: str | Path) -> DraftedRubric:
    """Write the sheet, leaving out questions that get no draft.

    A second call asks only for those, as long as no one has changed the sheet.
    """
    path = output_path(output, _KINDS)
    rows, layout = read_rows(user_path(questions))
    asked, numbered = group_by_question(rows, layout)
    kept = set(layout.others) - {*KNOWN_HEADINGS, *_HEADER, "expected_sources", "answer"}
    columns = {question.id: _columns(question, kept) for question in asked}
    drafts = _earlier_drafts(path, asked)
    author = _load(model)
    before = _checksum(path, asked)
    marker = _marker(path)
    with writing(marker):  # before anything is paid for
        marker.touch()

    failures: dict[str, str] = {}
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_draft_all(author, asked, drafts, failures))
    missing = {
        q.id: failures.get(q.id, "interrupted") for q in asked if question_key(q.id) not in drafts
    }
    marker.unlink(missing_ok=True)
    if _checksum(path, asked) != before:  # someone has saved the sheet in the meantime
        path = path.with_stem(f"{path.stem}-{time.strftime('%Y%m%d-%H%M%S')}")
    if drafts:
        _write(path, asked, drafts, columns)
        if missing:
            _marker(path).write_text(_checksum(path, asked))
    return DraftedRubric(
        output=str(path),
        questions=len(drafts),
        items=sum(map(len, drafts.values())),
        numbered=tuple(numbered),
        missing=missing,
    )


def _marker(path: Path) -> Path:
    """Holds the checksum of an unfinished sheet, to show later that no one has edited it."""
    return path.with_name(f"{path.name}.unfinished")


def _checksum(path: Path, questions: Sequence[Question]) -> str:
    sheet = hashlib.sha256(read_bytes(path)).hexdigest() if path.exists() else None
    return fingerprint(sheet, [(question.id, question.text) for question in questions])


def _earlier_drafts(path: Path, questions: Sequence[Question]) -> _Drafts:
    """The drafts in an unfinished, unedited sheet. Any other existing file is refused."""
    marker = _marker(path)
    if not (marker.exists() and marker.read_text() == _checksum(path, questions)):
        free_path(path, _KINDS)
        return {}
    drafts: _Drafts = {}
    for sample in read_rubrics(path)[0]:
        metadata = sample.metadata or {}
        drafts[question_key(sample.id)] = [
            (item.text, int(item.points), metadata["item_columns"][item.id]["written_by"])
            for item in metadata["rubric"]
        ]
    return drafts


def _load(option: str) -> Model:
    configs = judge_configs([option])
    if len(configs) != 1:
        raise InputError(f"--model names {len(configs)} models. Give one.")
    (config,) = configs
    remember_keys(config.args)
    try:
        return load(config)
    except Exception as error:  # a missing key or package, or an unknown provider
        raise InputError(f"{config.model} cannot be used. {describe(error)}") from None


async def _draft_all(
    model: Model, questions: Sequence[Question], drafts: _Drafts, failures: dict[str, str]
) -> None:
    """Fills `drafts` and `failures` as it goes, so that Ctrl-C loses nothing that has come."""
    author = f"{MODEL_WRITTEN} ({model})"

    async def one(question: Question) -> None:
        try:
            items = await draft(model, question.text)
        except Exception as error:  # each provider's SDK raises its own
            cause = str(error) if isinstance(error, NoDraft) else repr(error.__cause__ or error)
            failures[question.id] = without_keys(cause)[:300]
            return
        rows = [(" ".join(item.criterion.split()), item.points, author) for item in items]
        drafts[question_key(question.id)] = rows

    await asyncio.gather(*(one(q) for q in questions if question_key(q.id) not in drafts))


def _columns(question: Question, kept: set[str]) -> dict[str, str]:
    expected = "\n".join(question.expected_sources)
    return labels(question.rows, kept) | ({"expected_sources": expected} if expected else {})


def _write(
    path: Path,
    questions: Sequence[Question],
    drafts: _Drafts,
    columns: Mapping[str, Mapping[str, str]],
) -> None:
    """Every row repeats its question, so that rows can be sorted and deleted."""
    extra = list(dict.fromkeys(name for own in columns.values() for name in own))
    rows: list[Sequence[str | int]] = [(*_HEADER, *extra)]
    for question in questions:
        own = [columns[question.id].get(name, "") for name in extra]
        for number, item in enumerate(drafts.get(question_key(question.id), []), 1):
            rows.append((question.id, question.text, number, *item, "", *own))
    write_form(path, "Rubric", rows, _WIDTHS, "checked_by", _INSTRUCTIONS)
