"""Measuring judges before their scores are trusted, through the real task and prompt."""

import functools
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from inspect_ai import Task, eval_async
from inspect_ai.model import Model, ModelConfig

from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.output.files import OutputFolder
from clinical_analysis.raters import experts, known_cases
from clinical_analysis.raters.codes import items_by_code
from clinical_analysis.raters.known_cases import CheckedJudges
from clinical_analysis.raters.reference import (
    Items,
    Mark,
    Marks,
    by_judge,
    find_disagreements,
    rater_pairs,
)
from clinical_analysis.runs.reading import Location, read_run
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import price_usage
from clinical_evals import InputError, saved_answers
from clinical_evals.blocking import wait_for
from clinical_evals.files.text import user_path
from clinical_evals.judging.failures import describe
from clinical_evals.judging.models import load
from clinical_evals.judging.panel import default_judges
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.privacy import PRIVACY, privacy_of
from clinical_evals.tasks.build import plan_of
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task


def check_judge(
    judges: Sequence[str] = (),
    *,
    task: str = "pancanbench_task",
    grading: GradingMode | None = None,
    ratings: Location | None = None,
    log_dir: Location = "logs/check-judge",
) -> CheckedJudges:
    """Try judges on a task's known answers. `ratings` is a folder with what would be downloaded."""
    checks = {"pancanbench_task": _check_graders, "precision_evidence_task": _check_jurors}
    if not (check := checks.get(task.rstrip("/"))):
        raise InputError(f"There is no check for {task}. Choose {' or '.join(checks)}.")
    configs = judge_configs(judges)
    if not configs and check is _check_graders:
        raise InputError("Name the judge to check, with --judge PROVIDER/MODEL.")
    configs = configs or default_judges("jurors")
    # The texts are public and the studies fictional, so there is nothing to ask or to look up.
    with privacy_of({PRIVACY: "private"}):
        return check(configs, grading, ratings, str(log_dir))


def _check_graders(
    judges: list[ModelConfig], grading: GradingMode | None, folder: Location | None, log_dir: str
) -> CheckedJudges:
    rows, ratings = experts.read_expert_ratings(folder)
    answers = [{"question_id": row["question_number"], "answer": row.pop("answer")} for row in rows]
    contents = {"rubrics.json": json.dumps(rows), "answers.json": json.dumps(answers)}
    saved = _save(
        Path(log_dir, "rated-answers"), {n: text.encode() for n, text in contents.items()}
    )
    task = pancanbench_task(data=str(saved / "rubrics.json"), grading=grading or "item")
    run = _grade(task, saved / "answers.json", "expert-rated answers", judges, log_dir)
    items = items_by_code([run])
    marks = {
        rater: {code: Mark(met[item.result.id, item.verdict.id]) for code, item in items.items()}
        for rater, met in ratings.items()
    }
    study_judge = marks.pop(experts.STUDY_JUDGE)
    return _compare(run, by_judge(run.judges, items), marks, {experts.STUDY_JUDGE: study_judge})


def _check_jurors(
    judges: list[ModelConfig], grading: GradingMode | None, folder: Location | None, log_dir: str
) -> CheckedJudges:
    data = known_cases.CASES
    if folder:  # the task takes the rubric that lies beside its questions
        files = [user_path(Path(folder, "rubric.json")), *user_path(folder).glob("MANIFEST.json")]
        contents = {file.name: file.read_bytes() for file in (*files, data)}
        data = _save(Path(log_dir, "known-cases"), contents) / data.name
    task = precision_evidence_task(
        data=str(data), grading=grading or "question", library=str(known_cases.LIBRARY)
    )
    run = _grade(task, known_cases.CASES, "model-written cases", judges, log_dir)
    cases = known_cases.read_cases()
    judged = by_judge(run.judges, items_by_code([run])) | known_cases.outcome_items(run)
    check = _compare(run, judged, {"known": known_cases.known_marks([*judged.values()], cases)}, {})
    kinds = {judge: known_cases.count_by_kind(items, cases) for judge, items in judged.items()}
    return check.model_copy(update={"kinds": kinds})


def _compare(
    run: Run,
    judges: Mapping[str, Items],
    references: Mapping[str, Marks],
    for_comparison: Mapping[str, Marks],
) -> CheckedJudges:
    """`for_comparison` has other raters, who are set against the references but are none."""
    pairs = rater_pairs(judges, {**for_comparison, **references})
    return CheckedJudges(
        pairs=[pair for pair in pairs if pair.b in references],
        disagreements=[
            found
            for judge, items in judges.items()
            for found in find_disagreements(judge, items, references)
            if found.judge_met is not None
            and all(m.met != found.judge_met for m in found.clinicians)
        ],
        grading=run.settings()["grading"],
        log=run.header.location,
        usage={name: price_usage(u, None) for name, u in run.header.stats.model_usage.items()},
    )


def _save(folder: Path, files: Mapping[str, bytes]) -> Path:
    """Keep a run's input files beside its log, where a retry finds them again."""
    output = OutputFolder(folder, "check-judge")
    with output.writing() as drafts:
        for name, content in files.items():
            (drafts / name).write_bytes(content)
    return output.path


def _grade(task: Task, answers: Path, name: str, judges: list[ModelConfig], log_dir: str) -> Run:
    """Have the judges grade a file of answers as one panel, in which each votes on every item."""
    models = [_load(judge) for judge in judges]
    evaluate = functools.partial(
        eval_async,
        task,
        solver=saved_answers(str(answers), name),
        model="none/none",
        model_roles={plan_of(task).roles[0]: models if models[1:] else models[0]},
        log_dir=log_dir,
    )
    (log,) = wait_for(evaluate)
    if log.status != "success":
        raise InputError(log.error.message if log.error else "The check was interrupted.")
    return read_run(log.location)


def _load(judge: ModelConfig) -> Model:
    try:
        return load(judge)
    except Exception as error:  # Inspect's error for a missing key is private
        raise InputError(f"The judge {judge.model} does not work. {describe(error)}") from None
