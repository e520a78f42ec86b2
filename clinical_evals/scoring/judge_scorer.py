"""The one routine that asks judges about an answer and records what they said."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from inspect_ai.scorer import Score, Target
from inspect_ai.solver import TaskState

from clinical_evals.judging.asking import ask, unasked
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.ledger import Ledger
from clinical_evals.judging.panel import Panels, names, panel
from clinical_evals.judging.verdicts import Grading, Verdict, Vote
from clinical_evals.scoring.description import Asking, Case, Description, Outcome
from clinical_evals.scoring.explanation import escaped, explanation
from clinical_evals.scoring.sample_store import final_answer, has_new_material, looked_up_answer
from clinical_evals.scoring.stored import stored_grading
from clinical_evals.undocumented.scrubbing import scrub_keys


@dataclass
class Routine:
    """The Inspect scorer for a description."""

    description: Description
    panels: Panels = panel
    on_vote: Callable[[TaskState, str, str, Vote], None] | None = None
    """Is told the sample, the scorer, the criterion and each vote as it arrives."""

    async def __call__(self, state: TaskState, target: Target) -> Score:
        scorer = self.description
        answer = await (looked_up_answer(state, scorer) if scorer.looks_up else final_answer(state))
        case = Case(state.input_text, answer, state.metadata)
        case = await scorer.prepared(case, state, self.panels)
        asking = scorer.asking(case)
        judges = asking.seats.of(self.panels(asking.seats.role))
        if case.answer.problem:
            verdicts = unasked(asking.brief.criteria)
        else:
            verdicts = await self._ask(state, judges, asking)
        grading = Grading(
            scorer=scorer.name,
            judges=names(judges),
            instructions=scorer.wording(state.metadata),
            grading=scorer.grading,
            evidence=scorer.evidence,
            library=scorer.library.sha256 if scorer.library else None,
            judge_settings={judge.name: judge.settings for judge in judges},
            searched=names([judge for judge in judges if scorer.searches and judge.searches]),
            answer=case.answer,
            verdicts=(*verdicts, *scorer.settled(case)),
        )
        scrub_keys()
        return _score(state, grading, scorer.outcome(grading))

    async def _ask(
        self, state: TaskState, judges: Sequence[Judge], asking: Asking
    ) -> tuple[Verdict, ...]:
        scorer = self.description
        on_vote = functools.partial(self.on_vote, state, scorer.name) if self.on_vote else None
        ledger = Ledger(state, scorer.name, on_vote)
        if scorer.looks_up and has_new_material(state):
            ledger.clear()
        verdicts = await ask(
            judges,
            asking.brief,
            asking.groups,
            ledger,
            batch=scorer.batch,
            search=scorer.searches,
            rule=scorer.decide,
        )
        ledger.close()
        return verdicts


def _score(state: TaskState, grading: Grading, outcome: Outcome) -> Score:
    answered, label = bool(grading.answer.text), outcome.label
    if not answered:
        label = "unanswered"
        outcome = Outcome(dict.fromkeys(outcome.values), graded=False, label=label, sections={})
    elif not outcome.graded:
        label = f"ungraded: {label}" if label else "ungraded"
    if grading.answer.cut_off:
        label += ", cut off"
    if grading.answer.removed:
        notes = {"Taken out before grading": map(escaped, grading.answer.removed)}
        outcome = outcome._replace(sections={**outcome.sections, **notes})
    coverage = {"answered": answered, "graded": outcome.graded if answered else None}
    why = "" if outcome.graded else f": {escaped(grading.why_ungraded())}"
    metadata = stored_grading(grading)
    shown = next((m for m in reversed(state.messages) if m.role == "assistant"), None)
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
