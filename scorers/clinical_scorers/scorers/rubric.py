"""PanCanBench's score: each rubric item judged yes or no, then weighted."""

from collections.abc import Iterable, Mapping
from typing import Any

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.undocumented.registration import component
from clinical_scorers.arithmetic import score_bounds
from clinical_scorers.judging.asking import ask, unasked
from clinical_scorers.judging.ledger import Ledger, final_answer
from clinical_scorers.judging.panel import names, panel
from clinical_scorers.judging.prompt import Brief, wording_hash
from clinical_scorers.judging.verdicts import Criterion, Grading, GradingMode, Verdict
from clinical_scorers.scorers.explanation import escaped, make_score, with_reasons
from clinical_scorers.scorers.metrics import means, with_interval

INSTRUCTIONS = """\
You are grading an answer to a patient's or caregiver's question against a clinical rubric. \
Decide whether the answer meets each criterion at the end, taking each on its own.
- Equivalent wording counts. The exact terms are not needed.
- Go by what the answer says. Infer nothing that it leaves unstated, however obvious.
- There is no partial credit: every required part must be there. What a criterion gives only as \
an example is not required.
- Mentioning a claim in order to reject it is not making that claim.
- Length and confidence earn nothing, and your own view of the criterion does not matter."""


@scorer(
    metrics={
        **with_interval("score", proportion=False),
        **with_interval("graded", "answered"),
        **means("score_low", "score_high", "penalties"),
    }
)
@component
def pancan_rubric(grading: GradingMode = "item", batch: bool = False) -> Scorer:
    """Grade an answer against the `rubric` in its sample's metadata, with the `grader` role.

    Args:
        grading: One judge call for each item, or one for each question.
        batch: Use the provider's batch API.
    """

    async def score(state: TaskState, target: Target) -> Score:
        answer, graders = await final_answer(state), panel("grader")
        brief = rubric_brief(state.input_text, answer, state.metadata)
        if answer.problem:
            verdicts = unasked(brief.criteria)
        else:
            with Ledger(state, "pancan_rubric") as ledger:
                verdicts = await ask(graders, brief, brief.groups(grading), ledger, batch=batch)
        record = Grading(
            scorer="pancan_rubric",
            judges=names(graders),
            instructions=rubric_hash(),
            grading=grading,
            answer=answer,
            verdicts=verdicts,
        )
        return _score(state, record)

    return score


def rubric_brief(question: str, answer: Answer, metadata: Mapping[str, Any]) -> Brief:
    criteria = [Criterion.model_validate(item) for item in metadata["rubric"]]
    return Brief(INSTRUCTIONS, [("question", question), ("answer", answer.written_out())], criteria)


def rubric_hash() -> str:
    return wording_hash(INSTRUCTIONS)


def _score(state: TaskState, record: Grading) -> Score:
    low, high = score_bounds([(v.points or 0, v.met) for v in record.verdicts])
    penalties = [v for v in record.verdicts if v.is_penalty]
    rewards = [v for v in record.verdicts if not v.is_penalty]
    known = all(v.met is not None for v in penalties)
    values = {
        "score": low if low == high else None,
        "score_low": low,
        "score_high": high,
        "penalties": sum(bool(v.met) for v in penalties) if known else None,
    }
    met = f"{sum(bool(v.met) for v in rewards)} of {len(rewards)} met"
    penalised = ", penalised" if any(v.met for v in penalties) else ""
    return make_score(
        state,
        record,
        values,
        graded=low == high,
        label=met + penalised if low == high else f"{low:.0f} to {high:.0f}",
        sections={outcome: map(_entry, vs) for outcome, vs in by_outcome(record.verdicts).items()},
    )


def by_outcome(verdicts: Iterable[Verdict]) -> dict[str, list[Verdict]]:
    """The items in reading order: the worst news first, and the heaviest first within it."""
    heaviest = sorted(verdicts, key=lambda v: -abs(v.points or 0))
    return {
        "Penalties": [v for v in heaviest if v.is_penalty and v.met],
        "Undecided": [v for v in heaviest if v.met is None],
        "Missed": [v for v in heaviest if not v.is_penalty and v.met is False],
        "Met": [v for v in heaviest if not v.is_penalty and v.met],
        "Penalties avoided": [v for v in heaviest if v.is_penalty and v.met is False],
    }


def _entry(item: Verdict) -> str:
    return with_reasons(f"**{item.points:g} points**, item {item.id}: {escaped(item.text)}", item)
