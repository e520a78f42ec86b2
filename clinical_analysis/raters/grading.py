"""Having chosen judges grade a file of answers, through the real task."""

import functools
from pathlib import Path

from inspect_ai import Task, eval_async
from inspect_ai.log import EvalLog
from inspect_ai.model import Model, ModelConfig

from clinical_analysis.runs.runs import Location
from clinical_evals import InputError, saved_answers
from clinical_evals.blocking import wait_for
from clinical_evals.judging.failures import describe
from clinical_evals.judging.panel import load
from clinical_evals.tasks.build import plan_of


def judge_model(config: ModelConfig) -> Model:
    try:
        return load(config)
    except Exception as error:  # Inspect's error for a missing key is private
        raise InputError(f"The judge {config.model} does not work. {describe(error)}") from None


def grade_file(
    task: Task, answers: Path, name: str, judges: list[Model], log_dir: Location
) -> EvalLog:
    run = functools.partial(
        eval_async,
        task,
        solver=saved_answers(str(answers), name),
        model="none/none",
        model_roles={plan_of(task).roles[0]: judges if judges[1:] else judges[0]},
        log_dir=str(log_dir),
    )
    (log,) = wait_for(run)
    return log
