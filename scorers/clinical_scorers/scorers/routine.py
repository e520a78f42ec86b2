"""The one routine that asks judges about an answer and records what they said."""

import math
from dataclasses import dataclass

from inspect_ai.scorer import Score, Target
from inspect_ai.solver import TaskState

from clinical_evals.undocumented.scrubbing import scrub_keys
from clinical_scorers.judging.asking import ask, unasked
from clinical_scorers.judging.ledger import Ledger
from clinical_scorers.judging.panel import Panels, names, panel
from clinical_scorers.judging.verdicts import Grading
from clinical_scorers.scorers.description import Case, Description, Outcome
from clinical_scorers.scorers.explanation import escaped, explanation
from clinical_scorers.scorers.kept import final_answer, looked_up_answer
from clinical_scorers.stored import stored_grading


@dataclass
class Routine:
    """The Inspect scorer for a description."""

    description: Description
    panels: Panels = panel

    async def __call__(self, state: TaskState, target: Target) -> Score:
        scorer = self.description
        answer = await (looked_up_answer(state) if scorer.looks_up else final_answer(state))
        case = Case(state.input_text, answer, state.metadata)
        case = await scorer.prepared(case, state, self.panels)
        seats, brief, groups, _ = scorer.asking(case)
        judges = seats.of(self.panels(seats.role))
        if case.answer.problem:
            verdicts = unasked(brief.criteria)
        else:
            with Ledger(state, scorer.name) as ledger:
                verdicts = await ask(
                    judges,
                    brief,
                    groups,
                    ledger,
                    batch=scorer.batch,
                    search=scorer.searches,
                    rule=scorer.decide,
                )
        grading = Grading(
            scorer=scorer.name,
            judges=names(judges),
            instructions=scorer.wording(state.metadata),
            grading=scorer.grading,
            evidence=scorer.evidence,
            answer=case.answer,
            verdicts=verdicts,
        )
        scrub_keys()
        return _score(state, grading, scorer.outcome(grading))


def _score(state: TaskState, grading: Grading, outcome: Outcome) -> Score:
    answered, label = bool(grading.answer.text), outcome.label
    if not answered:
        label = "unanswered"
        outcome = Outcome(dict.fromkeys(outcome.values), graded=False, label=label, sections={})
    elif not outcome.graded:
        label = f"ungraded: {label}" if label else "ungraded"
    if grading.answer.cut_off:
        label += ", cut off"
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
