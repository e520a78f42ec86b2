"""Measuring judges before their scores are trusted."""

from collections.abc import Callable, Sequence

from clinical_analysis.raters.experts import JudgeCheck, check_against_experts
from clinical_analysis.raters.known_cases import JuryCheck, check_on_known_cases
from clinical_analysis.runs.runs import Location
from clinical_evals.errors import InputError
from clinical_evals.judging.verdicts import GradingMode

_CHECKS: dict[str, Callable[..., JudgeCheck | JuryCheck]] = {
    "pancanbench_task": check_against_experts,
    "precision_evidence_task": check_on_known_cases,
}


def check_judge(
    judges: Sequence[str] = (),
    *,
    task: str = "pancanbench_task",
    grading: GradingMode | None = None,
    ratings: Location | None = None,
    log_dir: Location = "logs/check-judge",
) -> JudgeCheck | JuryCheck:
    """Try judges on a task's known answers. `ratings` is a folder with what would be downloaded."""
    if not (check := _CHECKS.get(task.rstrip("/"))):
        raise InputError(f"There is no check for {task}. Choose {' or '.join(_CHECKS)}.")
    return check(judges, grading, ratings, log_dir)
