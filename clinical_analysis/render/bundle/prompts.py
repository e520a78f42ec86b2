"""What the system and the judges were sent, taken from the log and never from today's wording."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from inspect_ai.log import read_eval_log_samples
from inspect_ai.model import ChatMessage

from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import model_calls
from clinical_evals.keys import without_keys

# The line that opens a judge's material, as in <question-0123456789abcdef>.
_MATERIAL = re.compile(r"^<[\w-]+-[0-9a-f]{16}>$", re.M)


class Prompt(NamedTuple):
    question_id: str
    epoch: int
    caller: str
    """A scorer's name, or "system" for the system under test."""
    model: str
    served_as: str
    """The model's name in the provider's reply, which often has its exact version."""
    time: str
    messages: list[dict[str, str]]
    tools: dict[str, str]

    @property
    def wording(self) -> tuple[str, ...]:
        """The part of the prompt that stays the same from one question to the next."""
        if self.caller == "system":
            told = (message["text"] for message in self.messages if message["role"] == "system")
            return (self.model, *told, *self.tools)
        return (_MATERIAL.split(self.messages[0]["text"])[0],)


def recorded_prompts(run: Run) -> list[Prompt]:
    samples = read_eval_log_samples(
        run.header.location, all_samples_required=False, resolve_attachments=True
    )
    return [
        Prompt(
            question_id=str(sample.id),
            epoch=sample.epoch,
            caller=scorer or "system",
            model=call.model,
            served_as=call.output.model,
            time=call.timestamp.isoformat(timespec="seconds"),
            messages=[{"role": message.role, "text": _text(message)} for message in call.input],
            tools={tool.name: tool.description for tool in call.tools},
        )
        for sample in samples
        for scorer, call in model_calls(sample.events)
    ]


def as_json_lines(prompts: Sequence[Prompt]) -> str:
    return without_keys("".join(json.dumps(prompt._asdict()) + "\n" for prompt in prompts))


def as_examples(run: Run, prompts: Sequence[Prompt]) -> str:
    """Write out one whole prompt for each wording."""
    parts = [f"Prompts of {run.system}. Calls that were made outside Inspect are not in its log."]
    for prompt in {prompt.wording: prompt for prompt in prompts}.values():
        parts.append(f"======== {prompt.caller}, on question {prompt.question_id} ========")
        parts += [f"[tool {name}]\n{told}" for name, told in prompt.tools.items()]
        parts += [f"[{message['role']}]\n{message['text']}" for message in prompt.messages]
    return without_keys("\n\n".join(parts)) + "\n"


def _text(message: ChatMessage) -> str:
    """`message.text` would put a line break, which was not sent, between a message's parts."""
    return "".join(part.text for part in message.content_list if part.type == "text")
