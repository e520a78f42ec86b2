"""The one path from an answer to a Score: read, look up, ask, record."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from inspect_ai.model import CachePolicy, ChatMessage
from inspect_ai.scorer import Score, Target
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.asking import ask
from clinical_evals.judging.call import Call
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.panel import Panels, names, panel
from clinical_evals.judging.pending_votes import PendingVotes
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.privacy import is_private
from clinical_evals.scoring.evaluator import Case, Context, Evaluator, Outcome, Request
from clinical_evals.scoring.explanation import escaped, explanation
from clinical_evals.scoring.look_ups import looked_up_answer, statuses
from clinical_evals.scoring.sample_store import final_answer
from clinical_evals.scoring.stored import Grading


@dataclass
class JudgeScorer:
    """The Inspect scorer for an evaluator. Only `regrade` sets the other fields."""

    evaluator: Evaluator
    panels: Panels = panel
    earlier: Mapping[tuple[int | str, int], Grading] = field(default_factory=dict)
    """By sample id and epoch, a grading whose votes need not be asked for again."""
    cache_scope: str | None = None
    """If set, replies go into Inspect's cache, where the same command finds them after a kill."""

    async def __call__(self, state: TaskState, target: Target) -> Score:
        evaluator = self.evaluator
        earlier = self.earlier.get((state.sample_id, state.epoch))
        call = Call(batch=evaluator.batch or None, cache=self._cache(state))
        context = Context(state, self.panels, call, earlier)
        if evaluator.role:
            self.panels(evaluator.role)  # `inspect score` has no preflight to refuse an unnamed one

        case = Case(state.input_text, await self._answer(context), state.metadata)
        request = evaluator.request(await evaluator.prepare(case, context))
        judges = request.seats.of(self.panels(request.seats.role))
        verdicts = await self._verdicts(request, judges, context)

        grading = Grading(
            scorer=evaluator.name,
            judges=names(judges),
            instructions=evaluator.prompt_hash(state.metadata),
            grading=evaluator.grading,
            evidence=evaluator.evidence,
            library=evaluator.library.sha256 if evaluator.library else None,
            private=evaluator.looks_up and is_private(),
            judge_settings={judge.name: judge.settings for judge in judges},
            searched=names([judge for judge in judges if request.search and judge.searches]),
            answer=request.answer,
            verdicts=(*verdicts, *request.settled),
        )
        return score_for(grading, evaluator.outcome(grading), state.messages)

    async def _answer(self, context: Context) -> Answer:
        evaluator, state = self.evaluator, context.state
        if not evaluator.looks_up:
            return await final_answer(state)
        earlier = context.earlier.answer if context.earlier else None
        return await looked_up_answer(state, evaluator.name, evaluator.library, earlier)

    async def _verdicts(
        self, request: Request, judges: Sequence[Judge], context: Context
    ) -> list[Verdict]:
        criteria = [criterion for brief in request.briefs for criterion in brief.criteria]
        if request.answer.problem:
            return [Verdict(**dict(criterion), met=None) for criterion in criteria]
        standing = self._still_standing(context.earlier, request)
        votes = PendingVotes(context.state.store, self.evaluator.name, standing)
        await ask(judges, request.briefs, votes, replace(context.call, search=request.search))
        votes.close()
        verdicts = []
        for criterion in criteria:
            cast = tuple(votes.get(judge.name, criterion.id) for judge in judges)
            met = self.evaluator.decide([vote.met for vote in cast])
            verdicts.append(Verdict(**dict(criterion), met=met, votes=cast))
        return verdicts

    def _still_standing(self, earlier: Grading | None, request: Request) -> list[Verdict]:
        """The earlier verdicts on the same criteria, unless a look-up now has another result."""
        if not earlier:
            return []
        if self.evaluator.looks_up and statuses(earlier.answer) != statuses(request.answer):
            return []
        asked = {(c.id, c.text) for brief in request.briefs for c in brief.criteria}
        return [verdict for verdict in earlier.verdicts if (verdict.id, verdict.text) in asked]

    def _cache(self, state: TaskState) -> CachePolicy | None:
        if not self.cache_scope:
            return None
        scopes = {"regrade": self.cache_scope, "sample": f"{state.sample_id}/{state.epoch}"}
        return CachePolicy(expiry="1W", scopes=scopes)


def score_for(grading: Grading, outcome: Outcome, messages: Sequence[ChatMessage]) -> Score:
    """Add what all our scores have: `answered`, `graded`, a label and an explanation."""
    answered, label = bool(grading.answer.text), outcome.label
    if not answered:
        label = "unanswered"
        outcome = Outcome(dict.fromkeys(outcome.values), graded=False, label=label, sections={})
    elif not outcome.graded:
        label = f"ungraded: {label}" if label else "ungraded"
    if grading.answer.cut_off:
        label += ", cut off"
    if any(verdict.correction for verdict in grading.verdicts):
        label += ", corrected"
    if grading.answer.removed:
        notes = {"Taken out before grading": map(escaped, grading.answer.removed)}
        outcome = outcome._replace(sections={**outcome.sections, **notes})
    coverage = {"answered": answered, "graded": outcome.graded if answered else None}
    why = "" if outcome.graded else f": {escaped(grading.why_ungraded())}"
    metadata = grading.as_metadata()
    shown = next((m for m in reversed(messages) if m.role == "assistant"), None)
    if shown and answered:
        # This makes the viewer put the explanation in a sidebar beside the answer.
        metadata["scanner_references"] = [{"type": "message", "id": shown.id, "cite": "[M1]"}]
        why += " [M1]"
    return Score(
        value={key: _number(value) for key, value in {**outcome.values, **coverage}.items()},
        answer=label,
        explanation=explanation(label, why, outcome),
        metadata=metadata,
    )


def _number(value: float | None) -> float:
    # The viewer does not round.
    return math.nan if value is None else int(value) if value == int(value) else round(value, 2)
