"""Ways to run the suite: in this process, and through its commands."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

import pytest
from click.testing import CliRunner
from inspect_ai import eval
from inspect_ai.log import read_eval_log
from inspect_ai.model import get_model

from clinical_analysis.cli import main
from clinical_evals import saved_answers
from clinical_evals.scoring.run_notes import RunTally
from clinical_evals.scoring.stored import scores_in
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task
from stand_ins.providers import agreeable

BIN = Path(sys.executable).parent
GRADER = "openai/grader"
JURY = ["openai/a", "openai/b", "openai/c"]
ROLES = {"grader": GRADER, "jurors": JURY}
# The display "none" lays out every table of results before discarding it, and "log" does not.
QUICK = {"display": "log", "log_realtime": False}


def write_lines(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return name


def write_rubric(*rubrics):
    """Each rubric is a list of points, or of (description, points)."""

    def item(number, entry):
        text, points = entry if isinstance(entry, tuple) else (f"Says thing {number}.", entry)
        ends = {"min_points": min(points, 0), "max_points": max(points, 0)}
        return {"item_number": number, "description": text, **ends}

    questions = [
        {
            "question_number": number,
            "question_text": f"Question {number}?",
            "rubric_items": [item(*numbered) for numbered in enumerate(rubric, 1)],
        }
        for number, rubric in enumerate(rubrics, 1)
    ]
    Path("rubric_file.json").write_text(json.dumps({"questions": questions}))
    return "rubric_file.json"


def run(task, model="none/none", **options):
    if model != "none/none":
        model = get_model(model, memoize=False)  # or it would call an earlier test's server
    (log,) = eval(task, model=model, log_dir="logs", **QUICK | options)
    return read_eval_log(log.location, resolve_attachments=True)


def saved_rows(answers, prefix=""):
    pairs = [answer if isinstance(answer, tuple) else (answer, []) for answer in answers]
    return [
        {"question_id": f"{prefix}{number}", "answer": text, "sources": sources}
        for number, (text, sources) in enumerate(pairs, 1)
    ]


def grade(*rubrics, answers=None, grader=GRADER, system="mine", task=None, **options):
    """Grade saved answers against small rubrics. An answer may be (text, sources)."""
    rows = saved_rows(answers or ["An answer."] * len(rubrics))
    return run(
        pancanbench_task(write_rubric(*rubrics), **{"check_judges": False} | (task or {})),
        solver=saved_answers(write_lines("answers.jsonl", rows), system),
        **{"model_roles": {"grader": grader} if grader else None} | options,
    )


def try_by_jury(*answers, jury=JURY, system="mine", task=None, **options):
    """Have the jury grade answers to the sample's questions. An answer may be (text, sources)."""
    rows = saved_rows(answers, "sample-")
    settings = {"data": "sample", "evidence": "as_cited", "check_judges": False} | (task or {})
    return run(
        precision_evidence_task(**settings),
        solver=saved_answers(write_lines("answers.jsonl", rows), system),
        model_roles={"jurors": jury} if jury else None,
        limit=len(answers),
        **options,
    )


def answering(providers, *turns):
    """Have the model under test give these replies in turn, and every judge say yes."""
    replies = iter(turns)
    providers.reply = lambda r: next(replies) if r.model == "tested" else agreeable(r)


def pancan(solver=None, model="openai/tested", questions=1, **options):
    task = pancanbench_task(write_rubric(*[[10]] * questions), check_judges=False, **options)
    return run(task, solver=solver, model=model, model_roles=ROLES)


def values(log, scorer=None):
    """Each sample's score values, with None for NaN."""
    scores = [s.scores[scorer or next(iter(s.scores))].value for s in log.samples]
    return [{key: None if v != v else v for key, v in score.items()} for score in scores]


def metric(log, name, scorer=None):
    """A figure of the run, from the first scorer that has it."""
    scores = [s for s in log.results.scores if scorer in (None, s.scorer)]
    return next(s.metrics[name].value for s in scores if name in s.metrics)


def notes(log):
    """What the run says at its end, by kind."""
    tally = RunTally()
    for sample in log.samples:
        tally.add(str(sample.id), scores_in(sample))
    return {note.kind: note for note in tally.notes(log.location)}


def inspect(*arguments, bin=BIN, **options):
    """The `inspect` command in a new process. That takes seconds, so prefer `inspect_here`."""
    command = [bin / "inspect", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    return _with_output(done)


def inspect_here(*arguments):
    """The `inspect` command in this process.

    An error outside the run is raised, not printed. Read warnings from `caplog`, since the level
    that Inspect prints is fixed by a process's first run.
    """
    (script,) = entry_points(group="console_scripts", name="inspect")
    words, out, err = ["inspect", *map(str, arguments)], io.StringIO(), io.StringIO()
    # A memoized model would call an earlier test's server.
    environment = patch.dict(os.environ, INSPECT_EVAL_MODEL_ARGS="memoize=false")
    with (
        environment,
        patch.object(sys, "argv", words),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        script.load()()
    status = ended.value.code or 0
    return _with_output(subprocess.CompletedProcess(words, status, out.getvalue(), err.getvalue()))


def _with_output(done):
    """Adds `output`: all that was printed, with plain spaces."""
    done.output = " ".join((done.stdout + done.stderr).replace("│", " ").split())
    return done


def wait_until(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.1)


def newest_log(folder="logs", **options):
    newest = max(Path(folder).glob("*.eval"), key=lambda file: file.stat().st_mtime)
    return read_eval_log(str(newest), **options)


def command(*arguments):
    """The `clinical-evals` command. An exception that would be a traceback fails the test."""
    return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)


def as_json(*arguments):
    return json.loads(command(*arguments, "--json").stdout)
