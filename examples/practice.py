"""Grade answers to the samples' questions with no key.

    python examples/practice.py FILE                    # PanCanBench
    python examples/practice.py FILE --library PAPERS   # Precision Evidence Bench

Its judges only compare words. That is enough to try the tools, and no measure of quality.
"""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import click
from inspect_ai import eval
from inspect_ai.model import ChatMessage, Model, ModelOutput, ModelUsage, get_model

from clinical_evals import InputError, saved_answers
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task

FILLER = {"response", "says", "states", "explains", "names", "mentions", "that", "should"}
Verdicts = Iterator[dict[str, object]]


def block(name: str, prompt: str) -> str:
    found = re.search(rf"<({name}-\w{{16}})>(.*)</\1>", prompt, re.DOTALL)
    return found[2] if found else ""


def real_text(source: str, prompt: str) -> str:
    return block(f"source-{source}", prompt).partition("Real text:")[2].strip()


def criteria(prompt: str) -> list[tuple[str, str]]:
    return re.findall(r'^<criterion id="(\w+)">\n(?:.+\n)?(.+)\n</', prompt, re.MULTILINE)


def grader(prompt: str) -> Verdicts:
    """An item is met if the answer has at least half of its words."""
    answer = block("answer", prompt).lower()
    for id, item in criteria(prompt):
        words = [word for word in re.findall(r"\w{4,}", item.lower()) if word not in FILLER]
        found = [word for word in words if word[:5] in answer]
        rationale = f"The answer has {len(found)} of the item's {len(words)} words."
        yield {"id": id, "rationale": rationale, "met": 2 * len(found) >= len(words)}


def juror(prompt: str) -> Verdicts:
    """A source matches if it has the question's words. Its percentages must be the answer's."""
    texts = {n: real_text(n, prompt) for n in re.findall(r"^<source-(\d+)-", prompt, re.MULTILINE)}
    asked = re.findall(r"How does (.+) compare with (.+?) for (.+) over", prompt)[0]
    terms = dict(zip("ico", asked, strict=True))
    for id, _ in criteria(prompt):
        matching = []
        if id == "faithful_to_sources":
            met = all(
                x in "".join(texts.values()) for x in re.findall(r"\d+%", block("answer", prompt))
            )
        else:
            needed = [terms[letter] for letter in id.split("_")[-2][1:]]  # "pico", "pic" and so on
            matching = [int(n) for n, text in texts.items() if all(x in text for x in needed)]
            met = bool(matching)
        yield {"id": id, "rationale": "By the sources' words.", "met": met, "sources": matching}


def statement_judge(prompt: str) -> Verdicts:
    """A statement is borne out if its first source has all of its numbers."""
    cites = dict(re.findall(r"(\d+) cites source (\d+)", prompt))
    for id, statement in criteria(prompt):
        text = real_text(cites[id], prompt)
        lacking = [x for x in re.findall(r"(?<![\[\d])\d+(?:\.\d+)?", statement) if x not in text]
        yield {
            "id": id,
            "quotes": [text.rpartition(". ")[2]],
            "rationale": f"Numbers that the source lacks: {', '.join(lacking) or 'none'}.",
            "support": "none" if lacking else "full",
            "kind": "finding" if "%" in statement else "other",
        }


def juror_or_statement_judge(prompt: str) -> Verdicts:
    """The first juror also checks the statements."""
    return statement_judge(prompt) if block("criteria-and-their-sources", prompt) else juror(prompt)


def as_model(judge: Callable[[str], Verdicts]) -> Model:
    def reply(messages: list[ChatMessage], *_: object) -> ModelOutput:
        verdicts = list(judge("".join(message.text for message in messages)))
        output = ModelOutput.from_content("word-counter", json.dumps({"verdicts": verdicts}))
        output.usage = ModelUsage()  # or mockllm downloads a tokenizer to count with
        return output

    return get_model("mockllm/word-counter", custom_outputs=reply)


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True)
@click.option("--library", help="The papers that the answers cite.")
def practice(files: tuple[str, ...], library: str | None) -> None:
    for file in files:
        if library:
            task = precision_evidence_task("sample", library=library, check_judges=False)
            roles = {"jurors": as_model(juror_or_statement_judge)}
        else:
            task, roles = pancanbench_task("sample"), {"grader": as_model(grader)}
        (log,) = eval(
            task,
            solver=saved_answers(file),
            model="none/none",
            model_roles=dict(roles),
            log_dir="logs/practice",
            display="none",
        )
        written = Path(log.location)
        if log.error:
            written.unlink()
            raise InputError(log.error.message)
        print("Wrote", written.replace(f"logs/practice/{Path(file).stem}{written.suffix}"))


if __name__ == "__main__":
    practice()
