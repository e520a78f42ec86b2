"""PanCanBench's score: each rubric item judged yes or no, then weighted."""

from collections.abc import Iterable, Sequence

from inspect_ai.scorer import Scorer, scorer

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.panel import Seats
from clinical_evals.judging.prompt import Brief, wording_hash
from clinical_evals.judging.verdicts import Grading, GradingMode, Verdict
from clinical_evals.registration import component
from clinical_evals.scoring.description import (
    Asking,
    Case,
    Column,
    Headline,
    MainScorer,
    Metadata,
    Outcome,
    rubric_in,
)
from clinical_evals.scoring.explanation import escaped, with_reasons
from clinical_evals.scoring.judge_scorer import Routine
from clinical_evals.scoring.metrics import means, with_interval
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
    return Routine(Rubric(grading=grading, batch=batch))


class Rubric(MainScorer):
    name = "pancan_rubric"
    role = "grader"
    headline = Headline("score", "Score", proportion=False)
    columns = (
        Column("score", "Score of 100", highest=100),
        Column("penalties", "Penalties", "good-low"),
        Column("score_low", "Worst case", highest=100, matters=False),
        Column("score_high", "Best case", highest=100, matters=False),
    )
    in_plain_words = (
        "Each answer was checked, item by item, against a weighted list of what a good answer "
        "should say or avoid. The score is the share of the available points that it earned, from "
        "0 to 100."
    )
    review_rules = (
        "Equivalent wording counts. Infer nothing that the answer does not say, and give no "
        "partial credit. Mentioning a claim to reject it is not making it. For a penalty, yes "
        "means that the answer commits the fault, however the item is worded."
    )

    def wording(self, metadata: Metadata) -> str:
        return wording_hash(_INSTRUCTIONS)

    def answer_text(self, answer: Answer) -> str:
        return answer.written_out()

    def asking(self, case: Case) -> Asking:
        material = [("question", case.question), ("answer", self.answer_text(case.answer))]
        brief = Brief(_INSTRUCTIONS, material, rubric_in(case.metadata))
        return Asking(Seats(self.role), brief, brief.groups(self.grading))

    def bounds(self, verdicts: Sequence[Verdict]) -> tuple[float, float]:
        return score_bounds([(verdict.points or 0, verdict.met) for verdict in verdicts])

    decide = staticmethod(majority)

    def outcome(self, grading: Grading) -> Outcome:
        low, high = self.bounds(grading.verdicts)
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
                "penalties": None if None in penalties else penalties.count(True),
            },
            graded=low == high,
            label=label if low == high else f"{low:.0f} to {high:.0f}",
            sections={name: map(_entry, vs) for name, vs in by_outcome(grading.verdicts).items()},
        )

    def methods(self) -> str:
        return (
            "A question's score is its points earned less penalties, floored at zero, as a "
            "percentage of the points available. We report the mean over questions with a 95% "
            "Student's t interval."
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
