"""The public data in ../shared, which tests and benchmarks read in place."""

import functools
import json
from pathlib import Path

from stand_ins.providers import verdicts

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
HUB = DATA / "pancanbench" / "hub"
ANSWERS = {
    system: DATA / "pancanbench" / "answers" / file
    for system, file in {
        "gpt-5": "gpt5_response.jsonl",
        "grok-4-latest": "grok_response.jsonl",
        "allenai_olmo-3.1-32b-instruct": "allenai_olmo-3.1-32b-instruct_responses.jsonl",
        "claude-sonnet-4-5-20250929": "claude_family_response_lastest3models_updated.jsonl",
        "claude-haiku-4-5-20251001": "claude_family_response_lastest3models_updated.jsonl",
    }.items()
}


@functools.cache
def lines(name):
    with (DATA / name).open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


@functools.cache
def questions():
    return json.loads((HUB / "rubrics_all_questions_final_version.json").read_bytes())["questions"]


@functools.cache
def recorded(system):
    """The authors' judge's verdicts, by question number and item id."""
    return {
        line["question_number"]: {verdict["id"]: verdict for verdict in line["verdicts"]}
        for line in lines("pancanbench/recorded_verdicts.jsonl")
        if line["system"] == system
    }


def replay(system):
    """A judge that repeats the recorded verdicts."""
    numbers = {question["question_text"]: question["question_number"] for question in questions()}

    def reply(request):
        if request.is_check:
            return verdicts(True, request.ids)
        known = recorded(system)[numbers[request.block("question")]]
        return json.dumps({"verdicts": [known[id] for id in request.ids]})

    return reply
