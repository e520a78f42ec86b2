"""PanCanBench's score: each rubric item judged yes or no, then weighted."""

from collections.abc import Iterable, Sequence

from inspect_ai.scorer import Scorer, scorer

from clinical_evals.judging.panel import Seats
from clinical_evals.judging.prompt import Brief, hash_of_prompt
from clinical_evals.judging.verdicts import GradingMode, Verdict
from clinical_evals.registration import component
from clinical_evals.scoring.evaluator import (
    Case,
    Evaluator,
    Metadata,
    Outcome,
    Request,
    known_count,
    rubric_in,
)
from clinical_evals.scoring.explanation import escaped, with_reasons
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.metrics import means, with_interval
from clinical_evals.scoring.stored import Grading
from clinical_scorers.arithmetic import majority, score_bounds

_INSTRUCTIONS = """\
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
    return JudgeScorer(RubricGrader(grading=grading, batch=batch))


class RubricGrader(Evaluator):
    name = "pancan_rubric"
    role = "grader"

    def prompt_hash(self, metadata: Metadata) -> str:
        return hash_of_prompt(_INSTRUCTIONS)

    def request(self, case: Case) -> Request:
        material = [("question", case.question), ("answer", case.answer.written_out())]
        per_call = 1 if self.grading == "item" else None
        brief = Brief(_INSTRUCTIONS, material, rubric_in(case.metadata), per_call=per_call)
        return Request(case.answer, Seats("grader"), [brief])

    def decide(self, votes: Sequence[bool | None]) -> bool | None:
        return majority(votes)

    def outcome(self, grading: Grading) -> Outcome:
        low, high = rubric_bounds(grading.verdicts)
        penalties = [v.met for v in grading.verdicts if v.is_penalty]
        rewards = [v.met for v in grading.verdicts if not v.is_penalty]
        label = f"{rewards.count(True)} of {len(rewards)} met"
        if any(penalties):
            label += ", penalised"
        return Outcome(
            values={
                "score": low if low == high else None,
                "score_low": low,
                "score_high": high,
                "penalties": known_count(penalties.count(True), None not in penalties),
            },
            graded=low == high,
            label=label if low == high else f"{low:.0f} to {high:.0f}",
            sections={name: map(_entry, vs) for name, vs in _by_outcome(grading.verdicts).items()},
        )


def rubric_bounds(verdicts: Sequence[Verdict]) -> tuple[float, float]:
    """The worst and the best score that the verdicts leave possible."""
    return score_bounds([(verdict.points or 0, verdict.met) for verdict in verdicts])


def _by_outcome(verdicts: Iterable[Verdict]) -> dict[str, list[Verdict]]:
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
