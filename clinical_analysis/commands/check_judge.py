"""Measuring judges before their scores are trusted, through the real task and prompt."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from inspect_ai import Task, eval_async
from inspect_ai.model import ModelConfig

from clinical_analysis.commands.options import judge_configs, load_model
from clinical_analysis.output.files import OutputFolder
from clinical_analysis.raters import experts, known_cases, reference
from clinical_analysis.raters.known_cases import CASES, LIBRARY, CheckedJudges
from clinical_analysis.raters.reference import Items, Mark, Marks
from clinical_analysis.raters.sheets import items_by_code
from clinical_analysis.results.statistics.agreement import RaterPair
from clinical_analysis.runs.reading import Location, read_run
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import price_usage
from clinical_evals import InputError, saved_answers
from clinical_evals.event_loop import wait_for
from clinical_evals.files.text import user_path
from clinical_evals.judging.seating import default_judges
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.privacy import PRIVACY, privacy_of
from clinical_evals.scoring.metrics import is_settled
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
    texts = {"rubrics.json": json.dumps(rows), "answers.json": json.dumps(answers)}
    saved = _save(Path(log_dir, "rated-answers"), {name: t.encode() for name, t in texts.items()})
    task = pancanbench_task(str(saved / "rubrics.json"), grading=grading or "item")
    run = _grade(task, saved / "answers.json", "expert-rated answers", judges, log_dir)
    items = items_by_code([run])
    keys = {code: (item.result.id, item.verdict.id) for code, item in items.items()}
    marks = {
        rater: {code: Mark(sheet=rater, met=met[key]) for code, key in keys.items()}
        for rater, met in ratings.items()
    }
    return _compare(run, reference.by_judge(run.judges, items), marks)


def _check_jurors(
    judges: list[ModelConfig], grading: GradingMode | None, folder: Location | None, log_dir: str
) -> CheckedJudges:
    data = CASES
    if folder:  # the task takes the rubric that lies beside its questions
        files = [user_path(Path(folder, "rubric.json")), *user_path(folder).glob("MANIFEST.json")]
        contents = {file.name: file.read_bytes() for file in (*files, CASES)}
        data = _save(Path(log_dir, "known-cases"), contents) / CASES.name
    task = precision_evidence_task(str(data), grading=grading or "question", library=str(LIBRARY))
    run = _grade(task, CASES, "model-written cases", judges, log_dir)
    judged = reference.by_judge(run.judges, items_by_code([run])) | known_cases.outcome_items(run)
    every = {code: item for items in judged.values() for code, item in items.items()}
    check = _compare(run, judged, {"known": known_cases.known_marks(every)})
    kinds = {judge: known_cases.count_by_kind(items) for judge, items in judged.items()}
    return check.model_copy(update={"kinds": kinds})


def _compare(run: Run, judges: Mapping[str, Items], raters: Mapping[str, Marks]) -> CheckedJudges:
    """Set the judges against the raters. The study's own judge is a rater, but no reference."""
    references = {name: marks for name, marks in raters.items() if name != experts.STUDY_JUDGE}
    pairs = reference.rater_pairs(judges, raters)
    return CheckedJudges(
        pairs=[_if_settled(pair) for pair in pairs if pair.b in references],
        disagreements=[
            found
            for judge, items in judges.items()
            for found in reference.find_disagreements(judge, items, references)
            if all(mark.met != found.judge_met for mark in found.clinicians)
            and found.judge_met is not None
        ],
        grading=run.settings()["grading"],
        log=run.header.location,
        usage={name: price_usage(u, None) for name, u in run.header.stats.model_usage.items()},
        kinds={},
    )


def _if_settled(pair: RaterPair) -> RaterPair:
    """No figures for a judge that left much undecided, or failing on hard items would lift them."""
    if is_settled(0, pair.undecided, top=pair.n + pair.undecided or 1):
        return pair
    figures = (name for name, value in pair if isinstance(value, float))
    return pair.model_copy(update=dict.fromkeys(figures, math.nan))


def _save(folder: Path, files: Mapping[str, bytes]) -> Path:
    """Keep a run's input files beside its log, where a retry finds them again."""
    output = OutputFolder(folder, "check-judge")
    with output.writing() as drafts:
        for name, content in files.items():
            (drafts / name).write_bytes(content)
    return output.path


def _grade(task: Task, answers: Path, name: str, judges: list[ModelConfig], log_dir: str) -> Run:
    """Have the judges grade a file of answers as one panel, in which each votes on every item."""
    solver = saved_answers(str(answers), name)
    roles = {str(plan_of(task).roles[0]): [load_model(judge) for judge in judges]}
    (log,) = wait_for(
        lambda: eval_async(task, "none/none", model_roles=roles, solver=solver, log_dir=log_dir)
    )
    if log.status != "success":
        raise InputError(log.error.message if log.error else "The check was interrupted.")
    return read_run(log.location)
