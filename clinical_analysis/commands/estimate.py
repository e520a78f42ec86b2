"""What a run will cost, from its real prompts, before anything is spent."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast, get_args

import anyio
import yaml
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelCost
from inspect_ai.util import registry_info

from clinical_analysis.commands.judge_options import judge_configs
from clinical_evals.answers.answer import Answer, read_answer
from clinical_evals.citation import Citation
from clinical_evals.errors import InputError, some
from clinical_evals.files.tables import question_key
from clinical_evals.files.text import read_text, user_path
from clinical_evals.limits import SOURCE_CHARACTERS
from clinical_evals.lookup.resolve import resolve
from clinical_evals.records import Record
from clinical_evals.solvers.cited import system_prompt
from clinical_evals.solvers.saved import read_saved_answers
from clinical_scorers.judging.panel import DEFAULT_JUDGES
from clinical_scorers.judging.prompt import Brief, criteria_text
from clinical_scorers.judging.verdicts import Criterion, GradingMode
from clinical_scorers.running.provenance import Provenance
from clinical_scorers.running.supervision import CHECK, Supervisor
from clinical_scorers.scorers.citation_check import support_brief
from clinical_scorers.scorers.fact_check import CLAIMS_PER_CALL, checking_brief, splitting_brief
from clinical_scorers.scorers.jury import jury_brief
from clinical_scorers.scorers.rubric import rubric_brief
from pancanbench_task import pancanbench_task
from precision_evidence_task import precision_evidence_task

_CHARACTERS_PER_TOKEN = 4
_VERDICT_TOKENS = 50
_ANSWER_CHARACTERS = 4500
_SOURCES = 5
_CLAIM_CHARACTERS = 100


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
    tasks: dict[str, Callable[..., Task]] = {
        "pancanbench_task": pancanbench_task,
        "precision_evidence_task": precision_evidence_task,
    }
    if (name := task.rstrip("/")) not in tasks:
        raise InputError(f"There is no task {task}. Choose {' or '.join(tasks)}.")
    built = tasks[name](**task_args or {})
    provenance = Provenance.model_validate(built.metadata)
    supervisor = cast(Supervisor, built.early_stopping)
    scorers = [registry_info(scorer).name for scorer in built.scorer or []]
    roles = {"model": [model or "the system"]} | _roles(model_roles or {})
    samples = list(built.dataset)[:limit]
    looks_up = provenance.evidence == "resolved" or "citation_check" in scorers
    assumptions = [
        f"A token is {_CHARACTERS_PER_TOKEN} characters, and a verdict {_VERDICT_TOKENS} tokens.",
        "Reasoning tokens, web searches, retries and batch discounts are not counted.",
    ]
    if answers:
        saved = read_saved_answers(answers, system)
        saved.check_against(supervisor.questions)
        found = [saved.by_question.get(question_key(sample.id)) for sample in samples]
        given = [read_answer(s.answer or "", s.sources) if s else read_answer("") for s in found]
        given = anyio.run(_looked_up, given, assumptions) if looks_up else given
    else:
        given = [_assumed_answer(looks_up)] * len(samples)
        assumptions.append(f"Each answer is one call and has {_ANSWER_CHARACTERS:,} characters.")
        assumptions += [
            f"It cites {_SOURCES} readable sources that fill half their budget."
        ] * looks_up
    if "fact_check" in scorers:
        assumptions.append(
            f"An answer has one claim in {_CLAIM_CHARACTERS} characters, so the fact checkers' "
            "calls are not exact."
        )

    def calls(grading: GradingMode) -> Iterator[_Calls]:
        if supervisor.checks:
            yield _asking("jurors" if "pico_jury" in scorers else "grader", CHECK, [CHECK.criteria])
            yield from [_asking("fact_checkers", CHECK, [CHECK.criteria])] * (
                "fact_check" in scorers
            )
        for sample, answer in list(zip(samples, given, strict=True)) * epochs:
            if not answers:
                prompt = system_prompt(sample.metadata or {}) * provenance.citations
                yield _Calls("model", len(prompt), [len(sample.input)], _tokens(len(answer.text)))
            if not answer.problem:
                yield from _grading_calls(sample, answer, scorers, provenance, grading)

    costs = _read_prices(prices) if prices else {}
    by_mode = {mode: _usage(list(calls(mode)), roles, costs) for mode in get_args(GradingMode)}
    if prices and (unpriced := {u.model for u in by_mode["item"]} - costs.keys()):
        assumptions.append(f"{prices} has no price for {some(sorted(unpriced))}.")
    return Estimate(task=name, questions=len(samples), grading=by_mode, assumptions=assumptions)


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


def _grading_calls(
    sample: Sample, answer: Answer, scorers: list[str], run: Provenance, grading: GradingMode
) -> Iterator[_Calls]:
    question, metadata = str(sample.input), sample.metadata or {}
    if run.evidence:
        role, brief = "jurors", jury_brief(question, answer, metadata, run.evidence)
    else:
        role, brief = "grader", rubric_brief(question, answer, metadata)
    yield _asking(role, brief, brief.groups(grading))
    if "citation_check" in scorers and (brief := support_brief(answer)).criteria:
        yield _asking(role, brief, brief.groups("question"))._replace(
            first_seat_only=role == "jurors"
        )
    if "fact_check" in scorers:
        prefix = len(splitting_brief(question, answer).prefix)
        yield _Calls("grader", prefix, [0], _tokens(len(answer.text)), first_seat_only=True)
        claims = ["x" * _CLAIM_CHARACTERS] * math.ceil(len(answer.text) / _CLAIM_CHARACTERS)
        brief = checking_brief(question, claims)
        yield _asking("fact_checkers", brief, brief.groups("question", CLAIMS_PER_CALL))


def _asking(role: str, brief: Brief, groups: Sequence[Sequence[Criterion]]) -> _Calls:
    tails = [len(criteria_text(group)) for group in groups]
    return _Calls(role, len(brief.prefix), tails, _VERDICT_TOKENS * len(brief.criteria))


def _usage(
    planned: list[_Calls], roles: Mapping[str, list[str]], costs: Mapping[str, ModelCost]
) -> list[Usage]:
    usage = []
    for role, models in roles.items():
        for seat, model in enumerate(models):
            if not (
                own := [c for c in planned if c.role == role and not (seat and c.first_seat_only)]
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
