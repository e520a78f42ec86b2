"""A system's seconds, tokens and dollars are its own, and unknown is never zero."""

import csv
import json
import time
from pathlib import Path

import pytest

from clinical_evals import saved_answers
from pancanbench_task import pancanbench_task
from stand_ins.providers import agreeable
from tests.analysis.small_runs import standings
from tests.running import ROLES, as_json, command, grade, run, write_lines, write_rubric

pytestmark = pytest.mark.usefixtures("providers")

UNKNOWN = dict.fromkeys(["seconds", "input_tokens", "output_tokens", "cost"])


def prices(*models):
    price = {"input": 2, "output": 10, "input_cache_write": 0, "input_cache_read": 1}
    Path("prices.json").write_text(json.dumps(dict.fromkeys(models, price)))
    return "--model-cost-config", "prices.json"


def test_a_model_that_answers_and_judges_has_the_two_apart(providers):
    def reply(request):
        time.sleep(0.2 if request.ids else 0.1)
        return agreeable(request)

    providers.reply = reply
    task = pancanbench_task(write_rubric([10]), check_judges=False)
    log = run(task, "openai/tested", model_roles={"grader": "openai/tested"})
    answering, judging = (len(request.text) // 4 for request in providers.requests)
    reply_tokens = len("See a doctor.") // 4
    cost = pytest.approx((2 * answering + 10 * reply_tokens) / 1e6)

    (standing,) = standings("logs", *prices("openai/tested")).values()
    usage = standing["usage"]
    assert (usage["input_tokens"], usage["output_tokens"]) == (answering, reply_tokens)
    assert usage["cost"] == cost
    assert 0.1 <= usage["seconds"] <= log.samples[0].total_time - 0.2
    assert standing["judging"]["input_tokens"] == judging
    assert standing["judging"]["cost"] > 2 * judging / 1e6

    gap = as_json("compare", "logs", "logs", *prices("openai/tested"))
    assert [each["cost"] for each in gap["usage"]] == [cost, cost]
    command("export", "logs", "-o", "out.csv", *prices("openai/tested"))
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        assert float(next(csv.DictReader(file))["cost"]) == cost

    (unpriced,) = standings("logs", *prices("openai/other")).values()
    assert unpriced["usage"]["cost"] is unpriced["judging"]["cost"] is None


def test_saved_answers_have_only_the_figures_that_they_bring():
    assert standings(grade([10]).location)["mine"]["usage"] == UNKNOWN
    rows = [
        {"question_id": 1, "answer": "A.", "seconds": 2, "input_tokens": 1000, "output_tokens": 50},
        {"question_id": 2, "answer": "B.", "seconds": 4},
        {"question_id": 3, "answer": "", "seconds": 0},
    ]
    task = pancanbench_task(write_rubric(*[[10]] * 3), check_judges=False)
    log = run(task, solver=saved_answers(write_lines("a.jsonl", rows), "rag"), model_roles=ROLES)
    standing = standings(log.location, *prices("rag"))["rag"]
    assert list(standing["usage"].values()) == [3, 1000, 50, 0.0025]
    assert "usage" in [note["kind"] for note in standing["caveats"]]
