"""Having the suite installed, or having run it, changes nothing about anyone else's task."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from stand_ins.public_data import ROOT

SCRIPT = """
import json, logging
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import Model
from inspect_ai.scorer import includes
from inspect_ai.solver import solver

generate, factory = Model.generate, logging.getLogRecordFactory()

@solver
def theirs():
    async def solve(state, generate):
        logging.makeLogRecord({"msg": "x"})
        cyclic = {}
        cyclic["self"] = cyclic
        logging.getLogger("theirs").warning("%s and %s", cyclic, "secret-openai-key-123")
        raise RuntimeError("postgres is down, and so is secret-openai-key-123")
    return solve

def unrelated():
    task = Task([Sample("Q?")], solver=theirs(), scorer=includes(), fail_on_error=False)
    (log,) = eval(task, model="none/none", display="log", log_dir="theirs")
    log = read_eval_log(log.location)
    return {
        "error": log.samples[0].error.message,
        "warnings": [e.message.message for e in log.samples[0].events if e.event == "logger"][:1],
        "added": [log.tags, log.eval.metadata, log.log_updates, log.samples[0].store],
        "unpatched": Model.generate is generate and logging.getLogRecordFactory() is factory,
    }

import pancanbench_task, precision_evidence_task  # as Inspect does, by the entry points
before = unrelated()
from tests.running import grade, metric
ours = metric(grade([10]), "score")
json.dump([before, ours, unrelated()], open("seen.json", "w"))
"""


@pytest.mark.slow
def test_an_unrelated_task_is_unchanged_before_and_after_one_of_ours(providers, monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=":")
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
    before, ours, after = json.loads(Path("seen.json").read_text())
    assert ours == 100
    assert before == after
    assert before == {
        "error": "RuntimeError('postgres is down, and so is secret-openai-key-123')",
        "warnings": ["sample=1\n{'self': {...}} and secret-openai-key-123"],
        "added": [[], None, None, {}],
        "unpatched": True,
    }
