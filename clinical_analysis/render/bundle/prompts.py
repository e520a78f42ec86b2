"""What the system and the judges were sent, taken from the log and never from today's wording."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inspect_ai.event import ModelEvent
from inspect_ai.log import read_eval_log_samples
from inspect_ai.model import ChatMessage

from clinical_analysis.runs import setup
from clinical_analysis.runs.results import Run
from clinical_analysis.runs.usage import model_calls
from clinical_evals.keys import without_keys

_SYSTEM = "system"
# The line that opens a judge's material, as in <question-0123456789abcdef>.
_MATERIAL = re.compile(r"^<[\w-]+-[0-9a-f]{16}>$", re.M)


class Prompt(NamedTuple):
    question_id: str
    epoch: int
    caller: str
    """The system, or a scorer's name."""
    model: str
    served_as: str
    """The model's name in the provider's reply, which often has its exact version."""
    time: str
    messages: list[dict[str, str]]
    tools: dict[str, str]

    @property
    def wording(self) -> tuple[str, ...]:
        """What stays the same from one question to the next."""
        if self.caller == _SYSTEM:
            told = (message["text"] for message in self.messages if message["role"] == "system")
            return (self.model, *told, *self.tools)
        return (_MATERIAL.split(self.messages[0]["text"])[0],)


def recorded_prompts(run: Run) -> list[Prompt]:
    samples = read_eval_log_samples(
        run.header.location, all_samples_required=False, resolve_attachments=True
    )
    return [
        _prompt(str(sample.id), sample.epoch, scorer or _SYSTEM, call)
        for sample in samples
        for scorer, call in model_calls(sample.events)
    ]


def as_json_lines(prompts: Sequence[Prompt]) -> str:
    return without_keys("".join(json.dumps(prompt._asdict()) + "\n" for prompt in prompts))


def as_examples(run: Run, prompts: Sequence[Prompt]) -> str:
    """For people: one whole prompt for each wording."""
    parts = [f"Prompts of {run.system}, as its log records them."]
    for caller in dict.fromkeys([_SYSTEM, *setup.gradings(run), *(p.caller for p in prompts)]):
        own = [prompt for prompt in prompts if prompt.caller == caller]
        parts.append(f"======== {caller} ========")
        parts += _examples(own) if own else [_why_none(run, caller)]
    return without_keys("\n\n".join(parts)) + "\n"


def _examples(prompts: Sequence[Prompt]) -> Iterator[str]:
    answers = len({(prompt.question_id, prompt.epoch) for prompt in prompts})
    models = ", ".join(sorted({f"{p.model} (served as {p.served_as})" for p in prompts}))
    yield f"Calls: {len(prompts)}. Answers: {answers}. Models: {models}."
    firsts: dict[tuple[str, ...], Prompt] = {}
    for prompt in prompts:
        firsts.setdefault(prompt.wording, prompt)
    for number, prompt in enumerate(firsts.values(), 1):
        yield f"-------- wording {number}, as sent for question {prompt.question_id} --------"
        yield from (f"[tool {name}]\n{told}" for name, told in prompt.tools.items())
        yield from (f"[{message['role']}]\n{message['text']}" for message in prompt.messages)


def _why_none(run: Run, caller: str) -> str:
    if caller != _SYSTEM:
        return (
            "This log has no call of this scorer. Either it had nothing to ask, or its verdicts "
            "were kept from an earlier log by regrading, and that log has the prompts."
        )
    if setup.is_saved(run):
        return "The answers were made elsewhere, so the log has none of the system's prompts."
    return "The solver called no model through Inspect, so the log has none of its prompts."


def _prompt(question: str, epoch: int, caller: str, call: ModelEvent) -> Prompt:
    return Prompt(
        question_id=question,
        epoch=epoch,
        caller=caller,
        model=call.model,
        served_as=call.output.model,
        time=call.timestamp.isoformat(timespec="seconds"),
        messages=[{"role": message.role, "text": _text(message)} for message in call.input],
        tools={tool.name: tool.description for tool in call.tools},
    )


def _text(message: ChatMessage) -> str:
    """`message.text` would put a line break, which was not sent, between a message's parts."""
    content = message.content
    if isinstance(content, str):
        return content
    return "".join(part.text for part in content if part.type == "text")
