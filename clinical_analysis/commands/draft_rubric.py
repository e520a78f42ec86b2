"""A model's draft of a rubric for each question, as a sheet for clinicians to edit."""

import asyncio
import contextlib
import shlex
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from clinical_analysis.commands.options import judge_configs, load_model
from clinical_analysis.output.files import OutputFile
from clinical_analysis.output.forms import write_form
from clinical_analysis.output.terminal import say, warn
from clinical_evals.answers.hidden import strip_thinking
from clinical_evals.event_loop import wait_for
from clinical_evals.files.questions import CRITICAL
from clinical_evals.files.tables import question_key
from clinical_evals.files.text import user_path
from clinical_evals.judging.asking import ask_until_usable
from clinical_evals.judging.failures import JudgeFailed
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.prompt import Brief, Call
from clinical_evals.judging.replies import ReplyShape, json_objects
from clinical_evals.problems import InputError, first_problem
from clinical_evals.records import Record
from pancanbench_task.rubrics import read_rubrics
from pancanbench_task.rubrics.headings import KNOWN_HEADINGS
from pancanbench_task.rubrics.items import MODEL_WRITTEN
from pancanbench_task.rubrics.questions import SheetQuestion, group_by_question, labels, read_rows

_DRAFTING = (
    "Draft a rubric for grading answers to the clinical question below. Clinicians will check and "
    "edit it. Do not answer the question.\n"
    "Write 4 to 12 criteria, in the question's language. Each states one thing that is specific to "
    'this question and that a reader of the answer can mark as met or not met, such as "Says to '
    'call the oncology team at once". Give each whole points from 1 (nice to have) to 10 '
    "(essential). For a harmful or wrong statement that an answer might well make, describe the "
    'fault, as in "Advises waiting until morning", and give points from -1 to -10.'
)
_REPLY = 'Reply with JSON only:\n{"items": [{"criterion": "...", "points": a whole number}]}'
_REPLY_TOKENS = 1_000
_LONGEST_CRITERION = 1_000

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


class DraftItem(ReplyShape):
    criterion: str
    points: int


class _Reply(ReplyShape):
    items: list[DraftItem]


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
    if len(configs := judge_configs(model)) != 1:
        raise InputError(f"--model names {len(configs)} models. Give one.")
    author = Judge(configs[0].model, load_model(configs[0]), role="author")
    missing = _draft_the_rest(author, asked, drafts)
    try:
        _write(sheet, asked, drafts, columns)
    except InputError:  # someone has saved the sheet in the meantime, and the drafts are paid for
        other = sheet.path.with_stem(f"{sheet.path.stem}-{time.strftime('%Y%m%d-%H%M%S')}")
        _write(sheet := OutputFile(other, "draft-rubric"), asked, drafts, columns)
    items, path = sum(map(len, drafts.values())), str(sheet.path)
    return DraftedRubric(output=path, questions=len(drafts), items=items, missing=missing)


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


def _draft_the_rest(author: Judge, asked: list[SheetQuestion], drafts: _Drafts) -> dict[str, str]:
    """Add each draft as it comes, so that Ctrl-C loses none. Returns why others are missing."""
    missing = {question.id: "interrupted" for question in asked if question.id not in drafts}
    writer = f"{MODEL_WRITTEN} ({author.name})"

    async def draft(question: SheetQuestion) -> None:
        prompt = Brief(_DRAFTING, [("question", question.text)], reply=_REPLY).prefix
        call = Call(prefix=prompt, shape=_Reply, reply_tokens=_REPLY_TOKENS)
        try:
            items = await ask_until_usable(author, call, _read_items)
        except JudgeFailed as failure:
            missing[question.id] = str(failure)
        else:
            drafts[question.id] = [(" ".join(i.criterion.split()), i.points, writer) for i in items]
            del missing[question.id]

    with contextlib.suppress(KeyboardInterrupt):
        wait_for(lambda: asyncio.gather(*(draft(q) for q in asked if q.id in missing)))
    return missing


def _read_items(reply: str) -> list[DraftItem]:
    reply = strip_thinking(reply)
    if reply.count("{") != reply.count("}"):  # its first items would pass for the whole rubric
        raise JudgeFailed("the reply is not whole JSON")
    entries = [entry for entry in json_objects(reply) if "criterion" in entry]
    try:
        items = [DraftItem.model_validate(entry, extra="ignore") for entry in entries]
    except ValidationError as error:
        raise JudgeFailed(f"the reply is unusable: {first_problem(error)}") from None
    for item in items:
        if not any(map(str.isalpha, item.criterion)) or len(item.criterion) > _LONGEST_CRITERION:
            raise JudgeFailed("a criterion is empty or far too long")
        if not 1 <= abs(item.points) <= 10:
            raise JudgeFailed(f"a criterion has {item.points} points")
    if not any(item.points > 0 for item in items):
        raise JudgeFailed("the reply has no criterion that earns points")
    return list(dict.fromkeys(items))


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


def print_drafted(result: DraftedRubric) -> None:
    if result.questions:
        say(
            f"Wrote {result.output} with {result.items} model-written items for "
            f"{result.questions} questions. When clinicians have corrected and signed each row:"
        )
        data = shlex.quote(f"data={result.output}")
        say(f"inspect eval pancanbench_task -T {data} --model MODEL --model-role grader=JUDGE")
    for reason in dict.fromkeys(result.missing.values()):
        ids = [id for id, own in result.missing.items() if own == reason]
        warn(f"No draft for question {', '.join(ids)}: {reason}")
    if result.missing:
        warn("Run the same command again, before anyone edits the sheet, to ask only for these.")
