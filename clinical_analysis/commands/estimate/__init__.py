"""What a run will cost: from its real prompts, or from the log of a trial."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from inspect_ai.model import ModelConfig

from clinical_analysis.commands.estimate.expected_answers import Expected, expect_answers
from clinical_analysis.commands.estimate.trial import scaled_up
from clinical_analysis.commands.estimate.usage import (
    Calls,
    RoleUsage,
    Total,
    UsageByMode,
    caching_assumption,
    role_usage,
    tokens,
    total,
)
from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.commands.task_options import task_plan
from clinical_analysis.runs.prices import Prices, read_prices
from clinical_analysis.runs.runs import read_run
from clinical_evals.errors import InputError, some
from clinical_evals.judging.call import CHARACTERS_PER_TOKEN
from clinical_evals.judging.panel import DEFAULT_JUDGES, Seats, default_judges
from clinical_evals.judging.preflight import CHECK
from clinical_evals.judging.prompt import Brief, criteria_text
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.records import Record
from clinical_evals.scoring.evaluator import Evaluator
from clinical_evals.tasks.plan import Plan
from clinical_scorers.citations import CitationCheck
from clinical_scorers.facts import FactCheck, splitting_brief

_REASONING_TOKENS = 500
_CLAIM_CHARACTERS = 100
_UNNAMED = "the system"


class Estimate(Record):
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
    answers: str | None = None,
    system: str | None = None,
    solver: str | None = None,
    solver_args: Mapping[str, Any] | None = None,
    model: str | None = None,
    model_roles: Mapping[str, str] | None = None,
    prices: str | None = None,
    limit: int | None = None,
    epochs: int = 1,
    reasoning_tokens: int | None = None,
) -> Estimate:
    """Calls, tokens and, with `prices`, money.

    `task` is a task's name, or the log of a trial to scale up. `answers` is a file of saved
    answers, in place of a `solver`. `reasoning_tokens` is how many each call is assumed to spend.
    """
    costs = read_prices(prices)
    if answers:
        solver, solver_args = "saved_answers", {"path": answers, "system": system}
    if not _is_log(task):
        plan = task_plan(task, task_args)
        samples = plan.questions.asked[:limit]
        roles = {"model": [ModelConfig(model=model or _UNNAMED)]} | _judges(plan, model_roles or {})
        expected = expect_answers(plan, samples, solver, solver_args or {})
        reasoning = _REASONING_TOKENS if reasoning_tokens is None else reasoning_tokens
        name, questions = task.rstrip("/"), len(samples)
        counted = _from_prompts(plan, expected, roles, epochs, reasoning, costs)
    elif task_args or solver or solver_args or model or model_roles or reasoning_tokens is not None:
        raise InputError(
            f"{task} is a log, which settles the task, the solver and the models. Give it only "
            "--limit, --epochs and --model-cost-config."
        )
    else:
        trial = read_run(task)
        whole = trial.header.eval.dataset.samples or len(trial.asked)
        name, questions = trial.header.eval.task, min(limit or whole, whole)
        counted = scaled_up(trial, questions * epochs, costs)
    assumptions = list(counted.assumptions)
    models = {used.model for usages in counted.grading.values() for used in usages}
    if prices and (unpriced := models - costs.keys()):
        advice = " Name the system with --model." if _UNNAMED in unpriced else ""
        assumptions.append(
            f"{prices} has no price for {some(sorted(unpriced))}, so the total has none.{advice}"
        )
    return Estimate(
        task=name,
        questions=questions,
        grading=counted.grading,
        total={mode: total(usages) for mode, usages in counted.grading.items()},
        statement_check=counted.statement_check,
        assumptions=assumptions,
    )


def _is_log(task: str) -> bool:
    """Or a folder of logs. A task's name can be a folder too."""
    return str(task).endswith((".eval", ".json")) or any(Path(task).glob("*.eval"))


def _from_prompts(
    plan: Plan,
    expected: Expected,
    roles: Mapping[str, Sequence[ModelConfig]],
    epochs: int,
    reasoning: int,
    costs: Prices,
) -> UsageByMode:
    def usages(calls: Sequence[Calls]) -> Iterator[RoleUsage]:
        for role, models in roles.items():
            for seat, model in enumerate(models):
                if own := [c for c in calls if c.role == role and not (seat and c.first_seat_only)]:
                    yield role_usage(role, model, own, reasoning, costs.get(model.model))

    others = {each.name: list(_judging(each, expected)) for each in plan.evaluators[1:]}
    in_either_mode = [*expected.calls, *itertools.chain(*others.values())]
    by_mode = {}
    for mode in dict.fromkeys([plan.main.grading, *get_args(GradingMode)]):
        main = _judging(dataclasses.replace(plan.main, grading=mode), expected)
        by_mode[mode] = list(usages([*_checks(plan), *[*in_either_mode, *main] * epochs]))
    statement_check = next(usages(others.get(CitationCheck.name, []) * epochs), None)
    judges = dict.fromkeys(used.model for used in by_mode["item"] if used.role != "model")
    assumptions = [
        f"A token is {CHARACTERS_PER_TOKEN} characters, and a yes or no {Brief.verdict_tokens} "
        "tokens.",
        f"Each call spends {reasoning:,} reasoning tokens, or none with reasoning_effort: none. "
        "That is a guess, which --reasoning-tokens changes.",
        "Web searches, retries and batch discounts are not counted.",
        *expected.assumptions,
        *map(caching_assumption, judges),
    ]
    if "fact_checkers" in plan.roles:
        assumptions.append(
            f"An answer has one claim in {_CLAIM_CHARACTERS} characters, so the fact checkers' "
            "calls are not exact."
        )
    return UsageByMode(by_mode, statement_check, assumptions)


def _judges(plan: Plan, chosen: Mapping[str, str]) -> dict[str, list[ModelConfig]]:
    if unknown := chosen.keys() - DEFAULT_JUDGES.keys():
        raise InputError(f"There is no role {some(unknown)}. The roles are {some(DEFAULT_JUDGES)}.")
    return {
        role: judge_configs([chosen[role]]) if role in chosen else default_judges(role)
        for role in plan.roles
    }


def _checks(plan: Plan) -> Sequence[Calls]:
    roles = plan.roles if plan.check_judges else ()
    return [_calls(Seats(role), CHECK) for role in roles]


def _judging(evaluator: Evaluator, expected: Expected) -> Iterator[Calls]:
    for case in expected.looked_up if evaluator.looks_up else expected.given:
        if case.answer.problem:
            continue
        if isinstance(evaluator, FactCheck):  # the grader first lists the claims
            length = len(case.answer.text)
            prefix = len(splitting_brief(case).prefix)
            yield Calls("grader", prefix, [0], tokens(length), first_seat_only=True)
            claims = ["x" * _CLAIM_CHARACTERS] * math.ceil(length / _CLAIM_CHARACTERS)
            case = case._replace(claims=claims)
        request = evaluator.request(case)
        yield from (_calls(request.seats, brief) for brief in request.briefs if brief.criteria)


def _calls(seats: Seats, brief: Brief) -> Calls:
    tails = [len(criteria_text(group)) for group in brief.groups]
    output = brief.verdict_tokens * len(brief.criteria)
    return Calls(seats.role, len(brief.prefix), tails, output, seats.first_only)
