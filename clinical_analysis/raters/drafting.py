"""Asking a model to draft one question's rubric."""

from typing import Self

from inspect_ai.model import GenerateConfig, Model, ResponseSchema
from inspect_ai.util import json_schema
from pydantic import ConfigDict, ValidationError, model_validator

from clinical_evals.answers.thinking import strip_thinking
from clinical_evals.errors import first_problem
from clinical_evals.judging.loose_json import json_objects
from clinical_evals.judging.prompt import Brief
from clinical_evals.records import Record

_ATTEMPTS = 2
_DEFAULTS = GenerateConfig(max_retries=3, attempt_timeout=600)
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
    criterion: str
    points: int

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not any(map(str.isalpha, self.criterion)) or len(self.criterion) > _LONGEST_CRITERION:
            raise ValueError("a criterion is empty or far too long")
        if not 1 <= abs(self.points) <= 10:
            raise ValueError(f"a criterion has {self.points} points")
        return self


class _StrictItem(DraftItem):
    model_config = ConfigDict(extra="forbid")


class _Reply(Record):
    model_config = ConfigDict(extra="forbid")
    items: list[_StrictItem]


class NoDraft(Exception):
    """The model replied, but not with a usable rubric."""


async def draft(model: Model, question: str) -> list[DraftItem]:
    """An unusable reply is asked for once more. The provider's errors are passed on."""
    prompt = Brief(_INSTRUCTIONS, [("question", question)], reply=_REPLY).prefix
    schema = ResponseSchema(name="rubric", json_schema=json_schema(_Reply), strict=True)
    config = _DEFAULTS.merge(GenerateConfig(response_schema=schema)).merge(model.config)
    for _ in range(_ATTEMPTS):
        output = await model.generate(prompt, config=config)
        if output.choices and output.stop_reason not in ("stop", "unknown"):
            raise NoDraft(f"the reply was cut off or refused ({output.stop_reason})")
        try:
            return _items(strip_thinking(output.completion))
        except NoDraft as error:
            problem = error
    raise problem


def _items(reply: str) -> list[DraftItem]:
    if reply.count("{") != reply.count("}"):  # its first items would pass for the whole rubric
        raise NoDraft("the reply is not whole JSON")
    entries = [entry for entry in json_objects(reply) if "criterion" in entry]
    try:
        items = list(dict.fromkeys(map(DraftItem.model_validate, entries)))
    except ValidationError as error:
        raise NoDraft(f"the reply is unusable: {first_problem(error)}") from None
    if not any(item.points > 0 for item in items):
        raise NoDraft("the reply has no criterion that earns points")
    return items
