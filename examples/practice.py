"""Grade answers to the sample's questions with no key: `python examples/practice.py FILE`.

Its judge only counts shared words. That is enough to try the tools, and no measure of quality.
"""

import json
import re
import sys
from pathlib import Path

from inspect_ai import eval
from inspect_ai.model import ChatMessage, ModelOutput, ModelUsage, get_model

from clinical_evals import InputError, saved_answers
from pancanbench_task import pancanbench_task

FILLER = {"response", "says", "states", "explains", "names", "mentions", "that", "should"}


def count_words(messages: list[ChatMessage], *_: object) -> ModelOutput:
    """An item is met if the answer has at least half of its words."""
    prompt = "".join(message.text for message in messages)
    ((_, answer),) = re.findall(r"<(answer-\w+)>(.*)</\1>", prompt, re.DOTALL)
    verdicts = []
    for id, item in re.findall(r'^<criterion id="(\w+)">\n(?:.+\n)?(.+)\n</', prompt, re.MULTILINE):
        words = [word for word in re.findall(r"\w{4,}", item.lower()) if word not in FILLER]
        found = [word for word in words if word[:5] in answer.lower()]
        rationale = f"The answer has {len(found)} of the item's {len(words)} words."
        verdicts.append({"id": id, "rationale": rationale, "met": 2 * len(found) >= len(words)})
    output = ModelOutput.from_content("word-counter", json.dumps({"verdicts": verdicts}))
    output.usage = ModelUsage()  # or mockllm downloads a tokenizer to count with
    return output


def grade(answers: str) -> Path:
    (log,) = eval(
        pancanbench_task(data="sample"),
        solver=saved_answers(answers),
        model="none/none",
        model_roles={"grader": get_model("mockllm/word-counter", custom_outputs=count_words)},
        log_dir="logs/practice",
        display="none",
    )
    written = Path(log.location)
    if log.error:
        written.unlink()
        raise InputError(log.error.message)
    return written.replace(f"logs/practice/{Path(answers).stem}{written.suffix}")


if __name__ == "__main__":
    try:
        for file in sys.argv[1:] or sys.exit(__doc__):
            print("Wrote", grade(file))
    except InputError as error:
        sys.exit(error.message)
