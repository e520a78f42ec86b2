"""Running a task's real scorers with judges that only count their calls."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from typing import get_args

from inspect_ai.model import ModelConfig, ModelOutput, ModelUsage
from inspect_ai.scorer import Target
from inspect_ai.solver import TaskState

from clinical_analysis.commands.estimate.usage import Count, CountedCall, tokens
from clinical_analysis.runs.benchmarks import scorer_named
from clinical_evals.judging.call import CHARACTERS_PER_TOKEN, Call
from clinical_evals.judging.failures import JudgeFailed
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.panel import Role, panel_of
from clinical_evals.judging.preflight import trial_call
from clinical_evals.judging.prompt import Brief
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.tasks.plan import Plan

_CLAIM_CHARACTERS = 100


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


async def count_judging(
    plan: Plan,
    samples: Sequence[TaskState],
    judges: Mapping[Role, Sequence[ModelConfig]],
    reasoning_tokens: int,
    epochs: int,
) -> Count:
    """Count the judges' calls on these answered samples, in both modes of grading."""

    def seat(calls: list[CountedCall]) -> dict[Role, list[_CountingJudge]]:
        return {
            role: [_CountingJudge(j, reasoning_tokens, calls) for j in panel_of(role, models)]
            for role, models in judges.items()
        }

    async def count(scorer: JudgeScorer) -> list[CountedCall]:
        calls: list[CountedCall] = []
        panels = seat(calls)
        scorer.panels = lambda role: list(panels[role])
        await asyncio.gather(*(scorer(sample, Target("")) for sample in samples))
        return [call._replace(scorer=scorer.name, times=epochs) for call in calls]

    checked = seat([]) if plan.check_judges else {}
    trials = [judge.count(trial_call(role)) for role in checked for judge in checked[role]]
    others = [call for scorer in plan.scorers[1:] for call in await count(scorer)]
    by_mode = {}
    for mode in dict.fromkeys([plan.main.grading, *get_args(GradingMode)]):
        evidence = {"evidence": plan.main.evidence} if plan.main.evidence else {}
        if main := scorer_named(plan.main.name, grading=mode, **evidence):
            by_mode[mode] = [*trials, *await count(main), *others]
    assumptions = [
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
