"""What a run will cost, from its real prompts, before anything is spent."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, get_args

import yaml
from inspect_ai.model import ModelCost

from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.commands.tasks import planned
from clinical_evals.answers.answer import Answer, read_answer
from clinical_evals.blocking import wait_for
from clinical_evals.citation import Citation
from clinical_evals.errors import InputError, some
from clinical_evals.files.tables import question_key
from clinical_evals.files.text import read_text, user_path
from clinical_evals.limits import SOURCE_CHARACTERS
from clinical_evals.lookup.resolve import resolve
from clinical_evals.records import Record
from clinical_evals.solvers.cited import system_prompt
from clinical_evals.solvers.saved import read_saved_answers
from clinical_scorers.judging.check import CHECK
from clinical_scorers.judging.panel import DEFAULT_JUDGES, Seats
from clinical_scorers.judging.prompt import criteria_text
from clinical_scorers.judging.verdicts import GradingMode
from clinical_scorers.scorers.description import Asking, Case

_CHARACTERS_PER_TOKEN = 4
_VERDICT_TOKENS = 50
_ANSWER_CHARACTERS = 4500
_SOURCES = 5


class Usage(Record):
    role: str
    model: str
    calls: int
    input_characters: int
    input_tokens: int
    cacheable_tokens: int
    """The part of the input that repeats the prefix of an earlier call."""
    output_tokens: int
    cost: float | None
    """With no caching."""
    cached_cost: float | None
    """If every repeated prefix is read from the provider's cache."""


class Estimate(Record):
    task: str
    questions: int
    grading: dict[GradingMode, list[Usage]]
    assumptions: list[str]


class _Calls(NamedTuple):
    """Calls to one role that share a prefix."""

    role: str
    prefix: int
    tails: Sequence[int]
    output_tokens: int
    first_seat_only: bool = False


def estimate(
    task: str,
    task_args: Mapping[str, Any] | None = None,
    *,
    answers: str | None = None,
    system: str | None = None,
    model: str | None = None,
    model_roles: Mapping[str, str] | None = None,
    prices: str | None = None,
    limit: int | None = None,
    epochs: int = 1,
) -> Estimate:
    """Calls, tokens and, with `prices`, money. `answers` is a file of saved answers."""
    plan = planned(task, task_args)
    roles = {"model": [model or "the system"]} | _roles(model_roles or {})
    samples = plan.questions.asked[:limit]
    assumptions = [
        f"A token is {_CHARACTERS_PER_TOKEN} characters, and a verdict {_VERDICT_TOKENS} tokens.",
        "Reasoning tokens, web searches, retries and batch discounts are not counted.",
    ]
    if answers:
        saved = read_saved_answers(answers, system)
        saved.check_against(plan.questions.texts)
        found = [saved.by_question.get(question_key(sample.id)) for sample in samples]
        given = [read_answer(s.answer or "", s.sources) if s else read_answer("") for s in found]
        if plan.looks_up:
            given = wait_for(functools.partial(_looked_up, given, assumptions))
    else:
        given = [_assumed_answer(plan.looks_up)] * len(samples)
        assumptions.append(f"Each answer is one call and has {_ANSWER_CHARACTERS:,} characters.")
        if plan.looks_up:
            assumptions.append(f"It cites {_SOURCES} readable sources that fill half their budget.")
    assumptions += [scorer.assumption for scorer in plan.scorers if scorer.assumption]

    def calls(grading: GradingMode) -> Iterator[_Calls]:
        for role in plan.roles if plan.check_judges else ():
            yield _calls(Asking(Seats(role), CHECK, [CHECK.criteria]))
        scorers = [dataclasses.replace(plan.main, grading=grading), *plan.extras]
        for sample, answer in list(zip(samples, given, strict=True)) * epochs:
            case = Case(str(sample.input), answer, sample.metadata or {})
            if not answers:
                prompt = system_prompt(case.metadata) if plan.citations else ""
                yield _Calls("model", len(prompt), [len(case.question)], _tokens(len(answer.text)))
            if not answer.problem:
                askings = (asking for scorer in scorers for asking in scorer.foreseen(case))
                yield from (_calls(asking) for asking in askings if asking.groups)

    costs = _read_prices(prices) if prices else {}
    by_mode = {mode: _usage(list(calls(mode)), roles, costs) for mode in get_args(GradingMode)}
    if prices and (unpriced := {u.model for u in by_mode["item"]} - costs.keys()):
        assumptions.append(f"{prices} has no price for {some(sorted(unpriced))}.")
    return Estimate(
        task=task.rstrip("/"), questions=len(samples), grading=by_mode, assumptions=assumptions
    )


def _roles(chosen: Mapping[str, str]) -> dict[str, list[str]]:
    if unknown := chosen.keys() - DEFAULT_JUDGES.keys():
        raise InputError(f"There is no role {some(unknown)}. The roles are {some(DEFAULT_JUDGES)}.")
    return {
        role: [
            config.model for config in judge_configs([chosen[role]] if role in chosen else default)
        ]
        for role, default in DEFAULT_JUDGES.items()
    }


def _assumed_source(number: int) -> Citation:
    text = "x" * (SOURCE_CHARACTERS // 2)
    return Citation(number=number, in_text=True, status="verified", real_text=text)


def _assumed_answer(looks_up: bool) -> Answer:
    sources = tuple(map(_assumed_source, range(1, _SOURCES + 1))) if looks_up else ()
    return Answer(text="x" * _ANSWER_CHARACTERS, sources=sources)


async def _looked_up(answers: list[Answer], assumptions: list[str]) -> list[Answer]:
    """Look-ups are free, and the run will find them in the cache."""
    found = await resolve([source for answer in answers for source in answer.sources])
    if down := sum(source.status == "unreachable" for source in found):
        assumptions.append(
            f"{down} sources were unreachable; each is taken to fill half its budget."
        )
    sources = (_assumed_source(s.number) if s.status == "unreachable" else s for s in found)
    return [
        a.model_copy(update={"sources": tuple(next(sources) for _ in a.sources)}) for a in answers
    ]


def _calls(asking: Asking) -> _Calls:
    seats, brief, groups, other_characters = asking
    tails = [len(criteria_text(group)) for group in groups]
    output = _VERDICT_TOKENS * len(brief.criteria) + _tokens(other_characters)
    return _Calls(seats.role, len(brief.prefix), tails, output, seats.first_only)


def _usage(
    calls: list[_Calls], roles: Mapping[str, list[str]], costs: Mapping[str, ModelCost]
) -> list[Usage]:
    usage = []
    for role, models in roles.items():
        for seat, model in enumerate(models):
            if not (
                own := [c for c in calls if c.role == role and not (seat and c.first_seat_only)]
            ):
                continue
            characters = sum(c.prefix * len(c.tails) + sum(c.tails) for c in own)
            read = _tokens(sum(c.prefix * (len(c.tails) - 1) for c in own))
            written = _tokens(sum(c.prefix for c in own if c.tails[1:]))
            tokens, output = _tokens(characters), sum(c.output_tokens for c in own)
            cost = cached_cost = None
            if price := costs.get(model):
                cost = (tokens * price.input + output * price.output) / 1e6
                # Providers that do not charge extra for a cache write list it as 0.
                surcharge = written * max(price.input_cache_write - price.input, 0)
                saving = read * (price.input - price.input_cache_read)
                cached_cost = cost + (surcharge - saving) / 1e6
            usage.append(
                Usage(
                    role=role,
                    model=model,
                    calls=sum(len(c.tails) for c in own),
                    input_characters=characters,
                    input_tokens=tokens,
                    cacheable_tokens=read,
                    output_tokens=output,
                    cost=cost,
                    cached_cost=cached_cost,
                )
            )
    return usage


def _tokens(characters: int) -> int:
    return math.ceil(characters / _CHARACTERS_PER_TOKEN)


def _read_prices(file: str) -> dict[str, ModelCost]:
    text = read_text(user_path(file))
    try:
        return {
            model: ModelCost(**price) for model, price in yaml.safe_load(text.expandtabs()).items()
        }
    except (AttributeError, RecursionError, TypeError, ValueError, yaml.YAMLError):
        raise InputError(
            f"{file} is not a cost file. In YAML or JSON, give each model its dollars per million "
            f"tokens for {', '.join(ModelCost.model_fields)}."
        ) from None
