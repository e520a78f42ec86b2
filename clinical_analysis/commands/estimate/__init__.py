"""What a run will cost: from a dry run of its scorers, or from the log of a trial."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from inspect_ai.log import read_eval_log_samples
from inspect_ai.model import ModelConfig, ModelUsage

from clinical_analysis.commands.estimate.dry_run import dry_run
from clinical_analysis.commands.estimate.usage import (
    Count,
    CountedCall,
    RoleUsage,
    Total,
    tokens,
    total,
    usage_by_seat,
)
from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.commands.task_options import task_plan
from clinical_analysis.runs.prices import read_prices
from clinical_analysis.runs.reading import read_run
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import model_calls
from clinical_evals.blocking import wait_for
from clinical_evals.errors import InputError, join_truncated
from clinical_evals.judging.panel import DEFAULT_JUDGES, Role, default_judges, seated
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.records import Record
from clinical_evals.tasks.benchmark import Plan

_REASONING_TOKENS = 500
_UNNAMED = "the system"


class CostEstimate(Record):
    """A run's calls, tokens and cost, for each mode of grading."""

    task: str
    questions: int
    grading: dict[GradingMode, list[RoleUsage]]
    """The mode that the run would use comes first."""
    total: dict[GradingMode, Total]
    statement_check: RoleUsage | None
    """The part of the first judge's usage that goes to the citation check, in either mode."""
    assumptions: list[str]


def estimate(
    task: str,
    task_args: Mapping[str, Any] | None = None,
    *,
    solver: str | None = None,
    solver_args: Mapping[str, Any] | None = None,
    model: str | None = None,
    model_roles: Mapping[str, str] | None = None,
    prices: str | None = None,
    limit: int | None = None,
    epochs: int = 1,
    reasoning_tokens: int | None = None,
) -> CostEstimate:
    """Count a run's calls and tokens and, with `prices`, its cost.

    `task` is a task's name, or the log of a trial to scale up. `reasoning_tokens` is how many each
    judge's call is assumed to spend.
    """
    costs = read_prices(prices)
    # A task's name can be a folder too.
    if not (str(task).endswith((".eval", ".json")) or any(Path(task).glob("*.eval"))):
        plan = task_plan(task, task_args)
        name, questions = task.rstrip("/"), len(plan.questions.asked[:limit])
        system = model or _UNNAMED, solver, solver_args or {}
        judges = _choose_judges(plan, model_roles or {})
        reasoning = _REASONING_TOKENS if reasoning_tokens is None else reasoning_tokens
        count = wait_for(lambda: dry_run(plan, limit, *system, judges, reasoning, epochs))
    elif task_args or solver or solver_args or model or model_roles or reasoning_tokens is not None:
        raise InputError(
            f"{task} is a log, which settles the task, the solver and the models. Give it only "
            "--limit, --epochs and --model-cost-config."
        )
    else:
        trial = read_run(task)
        whole = trial.header.eval.dataset.samples or len(trial.asked)
        name, questions = trial.header.eval.task, min(limit or whole, whole)
        count = _scale_up(trial, questions * epochs)

    usages = {mode: usage_by_seat(calls, costs) for mode, calls in count.calls.items()}
    on_statements = (c for c in next(iter(count.calls.values())) if c.scorer == "citation_check")
    assumptions = list(count.assumptions)
    models = {used.model for seats in usages.values() for used in seats}
    if prices and (unpriced := models - costs.keys()):
        advice = " Name the system with --model." if _UNNAMED in unpriced else ""
        listed = join_truncated(sorted(unpriced))
        assumptions.append(f"{prices} has no price for {listed}, so the total has none.{advice}")
    return CostEstimate(
        task=name,
        questions=questions,
        grading=usages,
        total={mode: total(seats) for mode, seats in usages.items()},
        statement_check=next(iter(usage_by_seat(on_statements, costs)), None),
        assumptions=assumptions,
    )


def _choose_judges(plan: Plan, options: Mapping[str, str]) -> dict[Role, list[ModelConfig]]:
    if unknown := options.keys() - DEFAULT_JUDGES.keys():
        roles = ", ".join(DEFAULT_JUDGES)
        raise InputError(f"There is no role {join_truncated(unknown)}. The roles are {roles}.")
    named = {role: judge_configs([option]) for role, option in options.items()}
    return {role: seated(named, role) or default_judges(role) for role in plan.roles}


def _scale_up(trial: Run, answers: int) -> Count:
    """Count a trial's calls. Only graded answers count, since one that failed used too little."""
    log = trial.header.location
    graded = {(r.id, r.epoch) for r in trial.results if r.answer and not r.is_ungraded}
    if not graded:
        raise InputError(
            f"{log} has no graded answer to scale up. Mend the trial and run it again."
        )
    calls, times = [], answers / len(graded)
    for sample in read_eval_log_samples(log, all_samples_required=False, resolve_attachments=True):
        for scorer, call in model_calls(sample.events):
            if (str(sample.id), sample.epoch) not in graded or call.error or call.pending:
                continue
            sent, usage = sum(len(message.text) for message in call.input), call.output.usage
            if not (usage and usage.total_tokens):  # that must not make a call look free
                received = len(call.output.completion)
                usage = ModelUsage(input_tokens=tokens(sent), output_tokens=tokens(received))
            role = (call.role or scorer) if scorer else "model"
            calls.append(CountedCall(scorer, role, call.model, sent, usage, times))
    assumptions = [
        f"The {answers:,} answers use on average what the trial's {len(graded)} graded ones did, "
        "by the providers' own counts of tokens, or else by the length of the text.",
        "Fees for web searches and batch discounts are not counted.",
    ]
    if all(call.scorer for call in calls):
        assumptions.append("The system made no call through Inspect, so its use is not counted.")
    return Count({trial.results[0].main.grading.grading: calls}, assumptions)
