"""The real pipeline on the shipped samples, with recorded judges: no key and no network."""

import io
import json
import os
import shlex
import shutil
import sys
from contextlib import redirect_stdout
from itertools import product
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.model import ChatMessage, Model, ModelOutput, ModelUsage, get_model

from clinical_analysis.commands.report import report
from clinical_analysis.output.files import OutputFolder
from clinical_analysis.output.terminal import print_table, progress, say
from clinical_analysis.render.tables import ranking_table
from clinical_analysis.results.faults import faults_in
from clinical_analysis.runs.reading import read_runs
from clinical_evals import saved_answers
from clinical_evals.files.tables import read_table
from clinical_evals.tasks.build import plan_of
from pancanbench_task import dataset as pancanbench
from pancanbench_task import pancanbench_task
from precision_evidence_task import dataset as precision
from precision_evidence_task import precision_evidence_task

_SYSTEMS = ("thorough", "brief", "careless")


def run_demo(log_dir: str) -> None:
    """Grade the samples, and print the rankings, an invention that was caught and where to look."""
    page, logs = Path(log_dir) / "report.html", _write_logs(Path(log_dir))
    say("Three model-written systems, graded by recorded judges.")
    for board in report(logs, page).leaderboards:
        print_table(ranking_table(board))
    say(
        "The top rating needs an answer that is faithful to a study with the question's "
        "population, intervention, comparator and outcome (PICO)."
    )
    answers = [(run.system, r) for run in read_runs(logs) for r in run.results if r.is_rated]
    system, fault = next((name, f) for name, r in answers if r.value for f in faults_in(r))
    say(f"\nCaught: the jury gave {system} the top rating on {fault.question_id}, where it adds")
    say(f'  "{fault.text}"\nIt is not confirmed. {fault.reason}')
    beside = Path(sys.argv[0]).with_name("inspect")
    is_on_path = shutil.which("inspect") or not beside.exists()
    viewer = ["inspect" if is_on_path else os.path.relpath(beside), "view", "--log-dir", log_dir]
    say(f"\nRead the logs:    {shlex.join(viewer)}\nOpen the report:  {page}")


def _write_logs(folder: Path) -> list[Path]:
    """Write a log for each task and system, in place of those of an earlier demo."""
    library, names = precision.SAMPLE / "library.jsonl", []
    tasks = {
        pancanbench.SAMPLE: pancanbench_task("sample", check_judges=False),
        precision.SAMPLE: precision_evidence_task("sample", library=library, check_judges=False),
    }
    # Inspect would announce its version and our hook.
    with OutputFolder(folder, "demo").writing() as drafts, redirect_stdout(io.StringIO()):
        for (sample, task), system in progress(list(product(tasks.items(), _SYSTEMS)), "Grading"):
            (log,) = eval(
                task,
                solver=saved_answers(str(sample / "answers.jsonl"), system),
                model=f"none/{system}",
                model_roles={plan_of(task).roles[0]: _recorded_judges(task, sample, system)},
                log_dir=str(drafts),
                log_format="eval",
                display="log",
                log_level="error",
            )
            names.append(f"{log.eval.task}-{system}.eval")
            shutil.move(log.location, drafts / names[-1])
    return [folder / name for name in names]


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
