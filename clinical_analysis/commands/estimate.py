"""What a run will cost, from its real prompts, before anything is spent."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

from inspect_ai.model import ModelConfig

from clinical_analysis.commands.expected_answers import Expected, expected_answers
from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.commands.pricing import (
    Calls,
    Usage,
    caching_assumption,
    read_prices,
    tokens,
    usage,
)
from clinical_analysis.commands.tasks import planned
from clinical_evals.errors import InputError, some
from clinical_evals.judging.call import CHARACTERS_PER_TOKEN
from clinical_evals.judging.panel import DEFAULT_JUDGES, Seats
from clinical_evals.judging.preflight import CHECK
from clinical_evals.judging.prompt import Brief, criteria_text
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.records import Record
from clinical_evals.tasks.plan import Plan
from clinical_scorers.facts import FactCheck, splitting_brief

_REASONING_TOKENS = 500
_CLAIM_CHARACTERS = 100


class Estimate(Record):
    task: str
    questions: int
    grading: dict[GradingMode, list[Usage]]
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

    `answers` is a file of saved answers, in place of a `solver`. `reasoning_tokens` is how many
    each call is assumed to spend.
    """
    plan = planned(task, task_args)
    roles = {"model": [ModelConfig(model=model or "the system")]} | _roles(model_roles or {})
    costs = read_prices(prices) if prices else {}
    reasoning = _REASONING_TOKENS if reasoning_tokens is None else reasoning_tokens
    samples = plan.questions.asked[:limit]
    if answers:
        solver, solver_args = "saved_answers", {"path": answers, "system": system}
    expected = expected_answers(plan, samples, solver, solver_args or {})

    def usages(grading: GradingMode) -> Iterator[Usage]:
        calls = [*_checks(plan), *[*expected.calls, *_judging(plan, grading, expected)] * epochs]
        for role, models in roles.items():
            for seat, seated in enumerate(models):
                if own := [c for c in calls if c.role == role and not (seat and c.first_seat_only)]:
                    yield usage(role, seated, own, reasoning, costs.get(seated.model))

    by_mode = {mode: list(usages(mode)) for mode in get_args(GradingMode)}
    judges = dict.fromkeys(used.model for used in by_mode["item"] if used.role != "model")
    assumptions = [
        f"A token is {CHARACTERS_PER_TOKEN} characters, and a yes or no {Brief.verdict_tokens} "
        "tokens.",
        f"Each call spends {reasoning:,} reasoning tokens, or none with reasoning_effort: none. "
        "That is a guess: set --reasoning-tokens from a short run.",
        "Web searches, retries and batch discounts are not counted.",
        *expected.assumptions,
        *map(caching_assumption, judges),
    ]
    if "fact_checkers" in plan.roles:
        assumptions.append(
            f"An answer has one claim in {_CLAIM_CHARACTERS} characters, so the fact checkers' "
            "calls are not exact."
        )
    if prices and (unpriced := {used.model for used in by_mode["item"]} - costs.keys()):
        assumptions.append(f"{prices} has no price for {some(sorted(unpriced))}.")
    return Estimate(
        task=task.rstrip("/"), questions=len(samples), grading=by_mode, assumptions=assumptions
    )


def _roles(chosen: Mapping[str, str]) -> dict[str, list[ModelConfig]]:
    if unknown := chosen.keys() - DEFAULT_JUDGES.keys():
        raise InputError(f"There is no role {some(unknown)}. The roles are {some(DEFAULT_JUDGES)}.")
    return {
        role: judge_configs([chosen[role]] if role in chosen else default)
        for role, default in DEFAULT_JUDGES.items()
    }


def _checks(plan: Plan) -> Sequence[Calls]:
    roles = plan.roles if plan.check_judges else ()
    return [_calls(Seats(role), CHECK) for role in roles]


def _judging(plan: Plan, grading: GradingMode, expected: Expected) -> Iterator[Calls]:
    for evaluator in [dataclasses.replace(plan.main, grading=grading), *plan.evaluators[1:]]:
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
