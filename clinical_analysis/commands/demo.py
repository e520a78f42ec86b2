"""The real pipeline on the shipped samples, with recorded judges: no key and no network."""

import contextlib
import io
import json
import shutil
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.model import ChatMessage, Model, ModelOutput, ModelUsage, get_model

from clinical_analysis.output.files import OutputFolder
from clinical_analysis.output.terminal import progress
from clinical_analysis.results.faults import Check, faults_in
from clinical_analysis.runs.reading import read_runs
from clinical_evals import saved_answers
from clinical_evals.files.tables import read_table
from clinical_evals.tasks.build import plan_of
from pancanbench_task import dataset as pancanbench
from pancanbench_task import pancanbench_task
from precision_evidence_task import dataset as precision
from precision_evidence_task import precision_evidence_task

_SYSTEMS = ("thorough", "brief", "careless")


def write_demo_logs(folder: Path) -> list[Path]:
    """Write a log for each task and system, in place of those of an earlier demo."""
    tasks = {
        pancanbench.SAMPLE: pancanbench_task("sample", check_judges=False),
        precision.SAMPLE: precision_evidence_task(
            "sample", library=precision.SAMPLE / "library.jsonl", check_judges=False
        ),
    }
    with OutputFolder(folder, "demo").writing() as drafts:
        runs = progress(list(product(tasks, _SYSTEMS)), "Grading")
        names = [_grade(tasks[sample], sample, system, drafts) for sample, system in runs]
    return [folder / name for name in names]


def find_invention(logs: Sequence[Path]) -> tuple[str, Check]:
    """A system, and its fault in an answer to which the jury gave the top rating."""
    return next(
        (run.system, fault)
        for run in read_runs(logs)
        for result in run.results
        for fault in faults_in(result)
        if result.is_rated and result.value
    )


def _grade(task: Task, sample: Path, system: str, folder: Path) -> str:
    """Write one system's log into the folder, and return the log's name."""
    # Inspect would announce its version and our hook.
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
        (log,) = eval(
            task,
            solver=saved_answers(str(sample / "answers.jsonl"), system),
            model=f"none/{system}",
            model_roles={plan_of(task).roles[0]: _recorded_judges(task, sample, system)},
            log_dir=scratch,
            log_format="eval",
            display="log",
            log_level="error",
        )
        name = f"{log.eval.task}-{system}.eval"
        shutil.move(log.location, folder / name)
    return name


def _recorded_judges(task: Task, sample: Path, system: str) -> list[Model]:
    rows = read_table(sample / "replies.jsonl", ["question_id", "system", "judge", "verdicts"])
    replies = [row.cells for row in rows if row.cells["system"] == system]
    questions = {str(question.id): str(question.input) for question in task.dataset}

    def judge(name: str) -> Model:
        def replay(messages: list[ChatMessage], *_: object) -> ModelOutput:
            prompt = "".join(message.text for message in messages)
            (verdicts,) = (
                reply["verdicts"]
                for reply in replies
                if reply["judge"] == name and questions[str(reply["question_id"])] in prompt
            )
            output = ModelOutput.from_content(name, json.dumps({"verdicts": verdicts}))
            output.usage = ModelUsage()  # or mockllm downloads a tokenizer to count with
            return output

        return get_model(f"mockllm/recorded-{name}", custom_outputs=replay)

    return [judge(name) for name in dict.fromkeys(reply["judge"] for reply in replies)]
