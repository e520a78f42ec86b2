"""Try the tools with no key. Each SYSTEM's answers are graded into logs/practice.

\b
    python examples/practice.py v1 v2                   # builds of the practice product
    python examples/practice.py URL                     # an endpoint, on the same questions
    python examples/practice.py FILE                    # saved answers to PanCanBench's sample
    python examples/practice.py FILE --library PAPERS   # and to Precision Evidence Bench's

Its judges only compare words. That is enough to try the tools, and no measure of quality.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

import click
import product  # type: ignore[import-not-found]  # the script beside this one
from inspect_ai import Task, eval
from inspect_ai.model import ChatMessage, Model, ModelOutput, ModelUsage, get_model
from inspect_ai.solver import Solver

from clinical_evals import InputError, http_api, saved_answers
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task

QUESTIONS = os.path.relpath(Path(__file__).parent / "questions/first.csv")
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
            "kind": "finding" if "%" in statement else "claim" if lacking else "other",
        }


def any_judge(prompt: str) -> Verdicts:
    """One model plays every part, which it tells from the prompt."""
    if block("criteria-and-their-sources", prompt):
        return statement_judge(prompt)
    return (
        juror(prompt) if re.search(r'id="(faithful_to|single_source)_', prompt) else grader(prompt)
    )


def word_counter() -> Model:
    def reply(messages: list[ChatMessage], *_: object) -> ModelOutput:
        verdicts = list(any_judge("".join(message.text for message in messages)))
        output = ModelOutput.from_content("word-counter", json.dumps({"verdicts": verdicts}))
        output.usage = ModelUsage()  # or mockllm downloads a tokenizer to count with
        return output

    return get_model("mockllm/word-counter", custom_outputs=reply)


def grade(task: Task, solver: Solver, name: str) -> None:
    (log,) = eval(
        task,
        solver=solver,
        model="none/none",
        model_roles={"grader": word_counter()},
        metadata={"system": name},
        log_dir="logs/practice",
        display="none",
    )
    written = Path(log.location)
    if log.error:
        written.unlink()
        raise InputError(log.error.message)
    print("Wrote", written.replace(f"logs/practice/{name}{written.suffix}"))


@click.command(help=__doc__)
@click.argument("systems", nargs=-1, required=True)
@click.option("--questions", help="Precision questions, with a rubric.json beside them.")
@click.option("--library", help="The papers that the answers cite.")
@click.option("--name", help="The name of the system and of its log.")
def practice(
    systems: tuple[str, ...], questions: str | None, library: str | None, name: str | None
) -> None:
    if name and len(systems) > 1:
        raise click.UsageError("--name is for one system.")
    os.environ["CLINICAL_EVALS_PRIVATE"] = "1"  # so that nothing is looked up outside the library
    with product.serving(port=0) as address:
        for system in systems:
            url = f"{address}/{system}" if system in product.BUILDS else system
            if url.startswith(("http://", "https://")):
                solver, data, papers = http_api(url), QUESTIONS, library or product.PAPERS
            else:
                solver, data, papers = saved_answers(system), "sample", library
            if papers or questions:
                task = precision_evidence_task(
                    questions or data, library=papers, check_judges=False
                )
            else:
                task = pancanbench_task("sample")
            grade(task, solver, name or Path(system).stem)


if __name__ == "__main__":
    practice()
