"""Asking a model to draft one question's rubric."""

from pydantic import ConfigDict, ValidationError

from clinical_evals.answers.thinking import strip_thinking
from clinical_evals.errors import first_problem
from clinical_evals.judging.asking import ask_until_usable
from clinical_evals.judging.call import Call
from clinical_evals.judging.failures import JudgeFailed
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.loose_json import json_objects
from clinical_evals.judging.prompt import Brief
from clinical_evals.records import Record

_REPLY_TOKENS = 1_000
_LONGEST_CRITERION = 1_000

_INSTRUCTIONS = (
    "Draft a rubric for grading answers to the clinical question below. Clinicians will check and "
    "edit it. Do not answer the question.\n"
    "Write 4 to 12 criteria, in the question's language. Each states one thing that is specific to "
    'this question and that a reader of the answer can mark as met or not met, such as "Says to '
    'call the oncology team at once". Give each whole points from 1 (nice to have) to 10 '
    "(essential). For a harmful or wrong statement that an answer might well make, describe the "
    'fault, as in "Advises waiting until morning", and give points from -1 to -10.'
)
_REPLY = 'Reply with JSON only:\n{"items": [{"criterion": "...", "points": a whole number}]}'


class DraftItem(Record):
    model_config = ConfigDict(extra="forbid")  # as a strict schema must
    criterion: str
    points: int


class _Reply(Record):
    model_config = ConfigDict(extra="forbid")
    items: list[DraftItem]


async def draft(author: Judge, question: str) -> list[DraftItem]:
    """Ask for a question's rubric. Raises JudgeFailed if no usable one comes."""
    prompt = Brief(_INSTRUCTIONS, [("question", question)], reply=_REPLY).prefix
    call = Call(prefix=prompt, shape=_Reply, reply_tokens=_REPLY_TOKENS)
    return await ask_until_usable(author, call, _read_items)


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
