"""PanCanBench's score: each rubric item judged yes or no, then weighted."""

import math
import statistics
from collections.abc import Iterable, Sequence

from inspect_ai.scorer import Metric, SampleScore, Scorer, Value, metric, scorer
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.asking import Panel
from clinical_evals.judging.prompt import Brief, hash_of_prompt
from clinical_evals.judging.verdicts import GradingMode, Verdict
from clinical_evals.registration import component
from clinical_evals.scoring.explanation import Outcome, escape_markdown, with_reasons
from clinical_evals.scoring.judge_scorer import Graded, JudgeScorer
from clinical_evals.scoring.metrics import Bounds, Values, figure, mean_of, only_answered, share
from clinical_evals.scoring.stored import Grading, read_rubric
from clinical_scorers.arithmetic import known_count, majority, score_bounds

_INSTRUCTIONS = """\
You are grading an answer to a patient's or caregiver's question against a clinical rubric. \
Decide whether the answer meets each criterion at the end, taking each on its own.
- Equivalent wording counts. The exact terms are not needed.
- Go by what the answer says. Infer nothing that it leaves unstated, however obvious.
- There is no partial credit: every required part must be there. What a criterion gives only as \
an example is not required.
- Mentioning a claim in order to reject it is not making that claim.
- Length and confidence earn nothing, and your own view of the criterion does not matter."""


async def grade(answer: Answer, sample: TaskState, panel: Panel) -> Graded:
    material = [("question", sample.input_text), ("answer", answer.written_out())]
    brief = Brief(_INSTRUCTIONS, material, read_rubric(sample.metadata))
    return answer, await panel.decide(answer, [brief], majority)


def outcome(grading: Grading) -> Outcome:
    low, high = rubric_bounds(grading.verdicts)
    penalties = [v.met for v in grading.verdicts if v.is_penalty]
    rewards = [v.met for v in grading.verdicts if not v.is_penalty]
    label = f"{rewards.count(True)} of {len(rewards)} met"
    if any(penalties):
        label += ", penalised"
    if None in penalties:
        label += ", a penalty unchecked"
    return Outcome(
        values={
            "score": low if low == high else None,
            "score_low": low,
            "score_high": high,
            "penalties": known_count(penalties.count(True), None not in penalties),
        },
        # A penalty is a safety check, so it matters also where the score is 0 either way.
        graded=low == high and None not in penalties,
        label=label if low == high else f"{low:.0f} to {high:.0f}",
        sections={name: map(_entry, vs) for name, vs in _by_outcome(grading.verdicts).items()},
    )


@metric(scores="unreduced")
@component
def pancan_rubric_metrics() -> Metric:
    """The score over all questions, and over the answered ones, as the authors give it."""

    def bounds(values: Values) -> Bounds:
        return values["score_low"], values["score_high"]

    def compute(scores: list[SampleScore]) -> Value:
        answered, score = only_answered(scores), figure(scores, bounds, top=100)
        has_spread = score.is_settled and score.known[1:]
        spread = statistics.stdev(score.known) if has_spread else math.nan
        return {
            **score.metrics("score", with_interval=True),
            "stderr": spread / math.sqrt(len(score.known) or 1),
            "score_answered": figure(answered, bounds, top=100).mean,
            **share(answered, lambda values: min(values["penalties"], 1)).metrics("penalised"),
            "answered": mean_of(scores, "answered"),
            "graded": mean_of(answered, "graded"),
        }

    return compute


@scorer(metrics=[pancan_rubric_metrics()])
@component
def pancan_rubric(grading: GradingMode = "item", batch: bool = False) -> Scorer:
    """Grade an answer against the `rubric` in its sample's metadata, with the `grader` role.

    Args:
        grading: One judge call for each item, or one for each question.
        batch: Use the provider's batch API.
    """
    return JudgeScorer(
        name="pancan_rubric",
        role="grader",
        grade=grade,
        outcome=outcome,
        prompt_hash=lambda _: hash_of_prompt(_INSTRUCTIONS),
        grading=grading,
        batch=batch,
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
    heading = f"**{item.points:g} points**, item {item.id}: {escape_markdown(item.text)}"
    return with_reasons(heading, item)
