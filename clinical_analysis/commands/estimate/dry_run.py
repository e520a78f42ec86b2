"""Running a task's real scorers on saved or assumed answers, with judges that only count."""

import asyncio
import contextlib
import dataclasses
import json
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from inspect_ai.model import ModelConfig, ModelName, ModelOutput, ModelUsage
from inspect_ai.scorer import Target
from inspect_ai.solver import TaskState
from inspect_ai.util import registry_create
from pydantic import TypeAdapter

from clinical_analysis.commands.estimate.usage import Count, CountedCall, tokens
from clinical_evals import cited_answer, saved_answers
from clinical_evals.answers.answer import Answer
from clinical_evals.errors import InputError
from clinical_evals.files.text import user_path
from clinical_evals.judging.call import CHARACTERS_PER_TOKEN, Call
from clinical_evals.judging.failures import JudgeFailed
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.panel import Role, require_consent, seat_judges
from clinical_evals.judging.prompt import Brief
from clinical_evals.judging.trial import trial_call
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.limits import SOURCE_CHARACTERS
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.look_ups import look_up
from clinical_evals.scoring.sample_store import ANSWER, LOOKED_UP, final_answer
from clinical_evals.solvers.cited import system_prompt
from clinical_evals.solvers.saved import read_saved_answers
from clinical_evals.sources.citation import Citation
from clinical_evals.tasks.benchmark import Plan

_ANSWER_CHARACTERS = 4500
_SOURCES = 5
_STATEMENTS = 20
_CHARACTERS_READ = SOURCE_CHARACTERS // 2  # between an abstract and the passages of an open paper
_AS_IF_READ = {"status": "verified", "note": None, "real_text": "x" * _CHARACTERS_READ}
_CLAIM_CHARACTERS = 100
_NOBODY = ModelName("none/none")

_Answering = tuple[list[CountedCall], list[str]]
"""The system's own calls, and what was assumed about its answers."""


class _CountingJudge(Judge):
    """Adds each call to a list, and gives no verdict."""

    def __init__(self, seat: Judge, reasoning_tokens: int, calls: list[CountedCall]) -> None:
        super().__init__(seat.name, seat.config, seat.role)
        self._reasoning = 0 if seat.config.config.reasoning_effort == "none" else reasoning_tokens
        self._calls, self._prefixes = calls, set[int]()

    def count(self, call: Call) -> CountedCall:
        """Work out what a call would use. Of those that share a prefix, the first caches it."""
        characters = len(call.prefix + call.tail + (self.config.config.system_message or ""))
        shared = tokens(len(call.prefix)) if call.shares_prefix else 0
        read = shared if hash(call.prefix) in self._prefixes else 0
        self._prefixes.add(hash(call.prefix))
        usage = ModelUsage(
            input_tokens=tokens(characters) - shared,
            input_tokens_cache_write=shared - read,
            input_tokens_cache_read=read,
            output_tokens=call.reply_tokens + self._reasoning,
            reasoning_tokens=self._reasoning,
        )
        return CountedCall(None, self.role, self.name, characters, usage)

    async def reply(self, call: Call) -> ModelOutput:
        self._calls.append(self.count(call))
        if call.ids:
            raise JudgeFailed("it only counts")
        # The fact check asks for a list of claims, which its further calls are made from.
        starts = range(0, max(call.reply_tokens * CHARACTERS_PER_TOKEN, 1), _CLAIM_CHARACTERS)
        claims = [str(start).rjust(_CLAIM_CHARACTERS, "x") for start in starts]
        return ModelOutput.from_content(self.name, json.dumps({"claims": claims}))


async def dry_run(
    plan: Plan,
    limit: int | None,
    model: str,
    solver: str | None,
    options: Mapping[str, Any],
    judges: Mapping[Role, Sequence[ModelConfig]],
    reasoning_tokens: int,
    epochs: int,
) -> Count:
    """Count the system's calls and the judges', in both modes of grading."""
    samples = [
        TaskState(_NOBODY, asked.id or "", 1, asked.input, [], metadata=dict(asked.metadata or {}))
        for asked in plan.questions.asked[:limit]
    ]
    own, assumptions = await _fill_answers(plan, samples, model, solver, options)
    own = [call._replace(times=epochs) for call in own]

    def seat(calls: list[CountedCall]) -> dict[Role, list[_CountingJudge]]:
        return {
            role: [_CountingJudge(j, reasoning_tokens, calls) for j in seat_judges(role, models)]
            for role, models in judges.items()
        }

    async def count(scorer: JudgeScorer) -> list[CountedCall]:
        calls: list[CountedCall] = []
        panels = seat(calls)
        scorer.judges_of = lambda role: list(panels[role])
        await asyncio.gather(*(scorer(sample, Target("")) for sample in samples))
        return [call._replace(scorer=scorer.name, times=epochs) for call in calls]

    checked = seat([]) if plan.check_judges else {}
    trials = [judge.count(trial_call(role)) for role in checked for judge in checked[role]]
    others = [call for scorer in plan.scorers[1:] for call in await count(scorer)]
    by_mode = {}
    for mode in dict.fromkeys([plan.main.grading, *get_args(GradingMode)]):
        main = await count(dataclasses.replace(plan.main, grading=mode))
        by_mode[mode] = [*own, *trials, *main, *others]
    assumptions += [
        f"A token is {CHARACTERS_PER_TOKEN} characters, and a yes or no {Brief.verdict_tokens} "
        "tokens.",
        f"Each call spends {reasoning_tokens:,} reasoning tokens, or none with reasoning_effort: "
        "none. That is a guess, which --reasoning-tokens changes.",
        "Cacheable is the prefix that an answer's calls share. Some providers cache only long "
        "ones, and a trial's log shows what yours does.",
        "Web searches, retries and batch discounts are not counted.",
    ]
    if "fact_checkers" in judges:
        assumptions.append(f"An answer has one claim in {_CLAIM_CHARACTERS} characters.")
    return Count(by_mode, assumptions)


async def _fill_answers(
    plan: Plan,
    samples: Sequence[TaskState],
    model: str,
    solver: str | None,
    options: Mapping[str, Any],
) -> _Answering:
    """Put an answer into each sample's store, where the scorers look for it first."""
    if solver == "saved_answers" or (not solver and "path" in options):
        return await _fill_saved(plan, samples, options)
    if not solver or solver == "cited_answer":
        cited_answer(**options)  # which refuses a wrong option
        citations = options.get("citations", True) if solver or options else plan.citations
        return _fill_assumed(plan, samples, model, TypeAdapter(bool).validate_python(citations))
    _refuse_unknown(solver)
    calls, assumptions = _fill_assumed(plan, samples, model, our_prompt=False)
    not_run = (
        f"{solver} is not run, so its own prompts, further calls and attached passages are not "
        "counted, and an agent can use many times more. To count them, run it with --limit 5, "
        "and then `clinical-evals estimate LOG`."
    )
    return (calls, [not_run, *assumptions])


def _refuse_unknown(solver: str) -> None:
    """Check that a solver exists. Its file is not imported, since it may need keys or services."""
    file = solver.partition("@")[0]
    if file.endswith(".py"):
        user_path(file)
        return
    try:
        with contextlib.suppress(InputError, TypeError):  # it exists, but needs options
            registry_create("solver", solver)
    except LookupError:
        raise InputError(
            f"There is no solver {solver}. Give a solver's name, FILE.py or FILE.py@NAME."
        ) from None


def _fill_assumed(
    plan: Plan, samples: Sequence[TaskState], model: str, our_prompt: bool
) -> _Answering:
    ends = [f" [{n % _SOURCES + 1}].\n\n" for n in range(_STATEMENTS)]
    text = "".join(end.rjust(_ANSWER_CHARACTERS // _STATEMENTS, "X") for end in ends)
    sources = [
        Citation(number=n, markers=(str(n),), in_text=True).model_copy(update=_AS_IF_READ)
        for n in range(1, _SOURCES + 1)
    ]
    calls = []
    for sample in samples:
        sample.store.set(ANSWER, Answer(text=text).model_dump())
        sample.store.set(LOOKED_UP, Answer(text=text, sources=tuple(sources)).model_dump())
        sent = len(sample.input_text) + (len(system_prompt(sample.metadata)) if our_prompt else 0)
        usage = ModelUsage(input_tokens=tokens(sent), output_tokens=tokens(len(text)))
        calls.append(CountedCall(None, "model", model, sent, usage))
    assumed = f"Each answer is one call and has {_ANSWER_CHARACTERS:,} characters."
    if plan.looks_up:
        assumed += (
            f" It cites {_SOURCES} sources of {_CHARACTERS_READ:,} characters each, in "
            f"{_STATEMENTS} statements."
        )
    return (calls, [assumed])


async def _fill_saved(
    plan: Plan, samples: Sequence[TaskState], options: Mapping[str, Any]
) -> _Answering:
    """Read the answers and look their sources up, which is free and fills the run's cache."""
    if "path" not in options:
        raise InputError("Name the file of saved answers, with -S path=FILE.")
    saved_answers(**options)  # which refuses a wrong option, and warns as the run would
    saved = read_saved_answers(**options)
    saved.check_against(plan.questions.texts)
    library = next((scorer.library for scorer in plan.scorers if scorer.library), None)

    async def fill(sample: TaskState) -> int:
        """Return how many of its sources were unreachable."""
        saved.fill(sample)
        answer = await final_answer(sample)
        sample.store.set(ANSWER, answer.model_dump())
        if not plan.looks_up:
            return 0
        # No judge is told about the entries that an answer lists and never cites.
        answer = answer.model_copy(update={"uncited": ()})
        if answer.sources:
            require_consent([sample.metadata], roles=(), looks_up=True)
        found = (await look_up(sample.input_text, answer, library)).model_dump()
        unreachable = [source for source in found["sources"] if source["status"] == "unreachable"]
        for source in unreachable:
            source.update(_AS_IF_READ)
        sample.store.set(LOOKED_UP, found)
        return len(unreachable)

    down = sum(await asyncio.gather(*map(fill, samples)))
    outage = f"{down} sources were unreachable; each counts as {_CHARACTERS_READ:,} characters."
    return ([], [outage] if down else [])
