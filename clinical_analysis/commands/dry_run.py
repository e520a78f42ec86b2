"""Running a task's real scorers on saved or assumed answers, with judges that only count."""

import asyncio
import contextlib
import dataclasses
import json
import math
from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

from inspect_ai.model import ModelConfig, ModelName, ModelOutput, ModelUsage
from inspect_ai.scorer import Target
from inspect_ai.solver import TaskState
from inspect_ai.util import registry_create
from pydantic import TypeAdapter

from clinical_analysis.commands.options import judge_configs
from clinical_evals import cited_answer, saved_answers
from clinical_evals.answers.answer import Answer
from clinical_evals.files.text import user_path
from clinical_evals.judging import seating
from clinical_evals.judging.asking import TRIAL_CALL
from clinical_evals.judging.failures import JudgeFailed
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.prompt import CHARACTERS_PER_TOKEN, Brief, Call
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.limits import SOURCE_CHARACTERS
from clinical_evals.problems import InputError, join_truncated
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.sample_store import ANSWER, LOOKED_UP, final_answer, look_up
from clinical_evals.solvers.cited import system_prompt
from clinical_evals.solvers.saved import read_saved_answers
from clinical_evals.sources.source import Citation
from clinical_evals.tasks.benchmark import Plan

_REASONING_TOKENS = 500
_ANSWER_CHARACTERS = 4500
_SOURCES = 5
_STATEMENTS = 20
_CHARACTERS_READ = SOURCE_CHARACTERS // 2  # between an abstract and the passages of an open paper
_AS_IF_READ = {"status": "verified", "note": None, "real_text": "x" * _CHARACTERS_READ}
_CLAIM_CHARACTERS = 100
_NOBODY = ModelName("none/none")


class CountedCall(NamedTuple):
    """One call to a model, and what it used."""

    role: str
    seat: str
    """The model's name, with "#2" for its second seat on a panel."""
    characters: int
    usage: ModelUsage
    times: float = 1
    """How many calls of the whole run it stands for."""
    scorer: str | None = None


def tokens(characters: int) -> int:
    """Guess how many tokens a text of this length has."""
    return math.ceil(characters / CHARACTERS_PER_TOKEN)


class _CountingJudge(Judge):
    """Lists its calls, and gives no verdict."""

    def __init__(self, seat: Judge, reasoning_tokens: int) -> None:
        super().__init__(seat.name, seat.config, seat.role)
        self.calls: list[CountedCall] = []
        self._reasoning = 0 if seat.config.config.reasoning_effort == "none" else reasoning_tokens
        self._prefixes = set[int]()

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
        return CountedCall(self.role, self.name, characters, usage)

    async def reply(self, call: Call) -> ModelOutput:
        self.calls.append(self.count(call))
        if call.ids:
            raise JudgeFailed("it only counts")
        # The fact check asks for a list of claims, which its further calls are made from.
        starts = range(0, max(call.reply_tokens * CHARACTERS_PER_TOKEN, 1), _CLAIM_CHARACTERS)
        claims = [str(start).rjust(_CLAIM_CHARACTERS, "x") for start in starts]
        return ModelOutput.from_content(self.name, json.dumps({"claims": claims}))


class DryRun:
    """A run that needs no key. Whatever it has to guess goes into `assumptions`."""

    def __init__(
        self, plan: Plan, limit: int | None, roles: Mapping[str, str], reasoning_tokens: int | None
    ) -> None:
        if unknown := join_truncated(roles.keys() - seating.DEFAULT_JUDGES.keys()):
            known = ", ".join(seating.DEFAULT_JUDGES)
            raise InputError(f"There is no role {unknown}. The roles are {known}.")
        self._plan = plan
        self._named = {role: judge_configs(option) for role, option in roles.items()}
        self._reasoning = _REASONING_TOKENS if reasoning_tokens is None else reasoning_tokens
        self.samples = [
            TaskState(_NOBODY, each.id or "", 1, each.input, [], metadata=dict(each.metadata or {}))
            for each in plan.questions.asked[:limit]
        ]
        self.assumptions = [
            f"A token is {CHARACTERS_PER_TOKEN} characters, and a yes or no "
            f"{Brief.verdict_tokens} tokens.",
            f"Each call spends {self._reasoning:,} reasoning tokens, or none with "
            "reasoning_effort: none. That is a guess, which --reasoning-tokens changes.",
            "Cacheable is the prefix that an answer's calls share. Some providers cache only long "
            "ones, and a trial's log shows what yours does.",
            "Web searches, retries and batch discounts are not counted.",
        ]
        if "fact_checkers" in plan.roles:
            self.assumptions.append(f"An answer has one claim in {_CLAIM_CHARACTERS} characters.")

    async def count(
        self, model: str, solver: str | None, options: Mapping[str, Any], epochs: int
    ) -> dict[GradingMode, list[CountedCall]]:
        """Count the calls in each mode of grading, with the mode that the run would use first."""
        plan, own = self._plan, []
        if solver == "saved_answers" or (not solver and "path" in options):
            await self._fill_saved(options)
        else:
            own = self._fill_assumed(model, self._sends_our_prompt(solver, options))
        others = [call for scorer in plan.scorers[1:] for call in await self._score(scorer)]
        by_mode = {}
        for mode in dict.fromkeys([plan.main.grading, *get_args(GradingMode)]):
            main = await self._score(dataclasses.replace(plan.main, grading=mode))
            by_mode[mode] = [call._replace(times=epochs) for call in (*own, *main, *others)]
            for role in plan.roles if plan.check_judges else ():
                by_mode[mode] += [judge.count(TRIAL_CALL) for judge in self._seat(role)]
        return by_mode

    def _seat(self, role: seating.Role) -> list[_CountingJudge]:
        models: list[ModelConfig] = seating.seated(self._named, role) or seating.default_judges(
            role
        )
        return [_CountingJudge(seat, self._reasoning) for seat in seating.seat_judges(role, models)]

    async def _score(self, scorer: JudgeScorer) -> list[CountedCall]:
        """Run one scorer on the answers in the samples' stores, where it looks for them first."""
        panels = {role: self._seat(role) for role in self._plan.roles}
        scorer.judges_of = lambda role: list(panels[role])
        await asyncio.gather(*(scorer(sample, Target("")) for sample in self.samples))
        judges = [judge for seats in panels.values() for judge in seats]
        return [call._replace(scorer=scorer.name) for judge in judges for call in judge.calls]

    def _sends_our_prompt(self, solver: str | None, options: Mapping[str, Any]) -> bool:
        """Whether the solver is our default one, with its system message. No other is run."""
        if not solver or solver == "cited_answer":
            cited_answer(**options)  # which refuses a wrong option
            given = options.get("citations", True) if solver or options else self._plan.citations
            return TypeAdapter(bool).validate_python(given)
        _refuse_unknown(solver)
        self.assumptions.append(
            f"{solver} is not run, so its own prompts, further calls and attached passages are not "
            "counted, and an agent can use many times more. To count them, run it with --limit 5, "
            "and then `clinical-evals estimate LOG`."
        )
        return False

    def _fill_assumed(self, model: str, our_prompt: bool) -> list[CountedCall]:
        """Give every sample a made-up answer of the usual size, and count the system's calls."""
        self.assumptions.append(f"An answer is one call of {_ANSWER_CHARACTERS:,} characters.")
        if self._plan.looks_up:
            cited = f"{_SOURCES} sources of {_CHARACTERS_READ:,} characters each"
            self.assumptions.append(f"It cites {cited}, in {_STATEMENTS} statements.")
        ends = [f" [{n % _SOURCES + 1}].\n\n" for n in range(_STATEMENTS)]
        text = "".join(end.rjust(_ANSWER_CHARACTERS // _STATEMENTS, "X") for end in ends)
        sources = tuple(
            Citation(number=n, markers=(str(n),), in_text=True).model_copy(update=_AS_IF_READ)
            for n in range(1, _SOURCES + 1)
        )
        calls = []
        for sample in self.samples:
            sample.store.set(ANSWER, Answer(text=text).model_dump())
            sample.store.set(LOOKED_UP, Answer(text=text, sources=sources).model_dump())
            sent = len(sample.input_text + (system_prompt(sample.metadata) if our_prompt else ""))
            usage = ModelUsage(input_tokens=tokens(sent), output_tokens=tokens(len(text)))
            calls.append(CountedCall("model", model, sent, usage))
        return calls

    async def _fill_saved(self, options: Mapping[str, Any]) -> None:
        """Read the answers and look their sources up, which is free and fills the run's cache."""
        if "path" not in options:
            raise InputError("Name the file of saved answers, with -S path=FILE.")
        saved_answers(**options)  # which refuses a wrong option, and warns as the run would
        saved = read_saved_answers(**options)
        saved.check_against(self._plan.questions.texts)
        for sample in self.samples:
            saved.fill(sample)
            sample.store.set(ANSWER, (await final_answer(sample)).model_dump())
        cited = self.samples if self._plan.looks_up else []
        if down := sum(await asyncio.gather(*map(self._look_up, cited))):
            self.assumptions.append(
                f"{down} sources were unreachable; each counts as {_CHARACTERS_READ:,} characters."
            )

    async def _look_up(self, sample: TaskState) -> int:
        """Store what the look-ups find, and return how many sources were unreachable."""
        # No judge is told about the entries that an answer lists and never cites.
        answer = Answer.model_validate(sample.store.get(ANSWER) | {"uncited": ()})
        if answer.sources:
            seating.require_consent([sample.metadata], roles=(), looks_up=True)
        library = next((scorer.library for scorer in self._plan.scorers if scorer.library), None)
        found = (await look_up(sample.input_text, answer, library)).model_dump()
        unreachable = [source for source in found["sources"] if source["status"] == "unreachable"]
        for source in unreachable:
            source.update(_AS_IF_READ)
        sample.store.set(LOOKED_UP, found)
        return len(unreachable)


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
        raise InputError(f"There is no solver {solver}. Give its name, or FILE.py@NAME.") from None
