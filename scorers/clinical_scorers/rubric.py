"""PanCanBench's score: each rubric item judged yes or no, then weighted."""

import math
import operator
import statistics
from collections.abc import Sequence

from inspect_ai.scorer import SampleScore, Scorer, scorer
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.asking import Graded, Panel
from clinical_evals.judging.prompt import Brief, hash_of_prompt
from clinical_evals.judging.verdicts import GradingMode, Verdict
from clinical_evals.registration import component
from clinical_evals.scoring.explanation import Outcome, escape_markdown, with_reasons
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.metrics import Values, coverage, fault_share, figure, run_metric
from clinical_evals.scoring.stored import Grading, rubric_in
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
    brief = Brief(_INSTRUCTIONS, material, rubric_in(sample.metadata))
    return answer, await panel.decide(answer, [brief], majority)


def outcome(grading: Grading) -> Outcome:
    low, high = rubric_bounds(grading.verdicts)
    penalties = [item for item in grading.verdicts if item.is_penalty]
    rewards = [item for item in grading.verdicts if not item.is_penalty]
    incurred = [item.met for item in penalties]
    label = f"{sum(bool(item.met) for item in rewards)} of {len(rewards)} met"
    if any(incurred):
        label += ", penalised"
    if None in incurred:
        label += ", a penalty unchecked"
    return Outcome(
        values={
            "score": low if low == high else None,
            "score_low": low,
            "score_high": high,
            "penalties": known_count(incurred.count(True), None not in incurred),
        },
        # A penalty is a safety check, so it matters also where the score is 0 either way.
        graded=low == high and None not in incurred,
        label=label if low == high else f"{low:.0f} to {high:.0f}",
        sections={
            "Penalties": _entries(penalties, True),
            "Undecided": _entries(grading.verdicts, None),
            "Missed": _entries(rewards, False),
            "Met": _entries(rewards, True),
            "Penalties avoided": _entries(penalties, False),
        },
    )


@run_metric
def pancan_rubric_metrics(scores: list[SampleScore]) -> Values:
    """The score over all questions, and over the answered ones, as the authors give it."""
    answered = [each for each in scores if each.score.as_dict()["answered"]]
    bounds = operator.itemgetter("score_low", "score_high")
    score = figure(scores, bounds, top=100)
    count = len(score.known)
    has_stderr = score.is_settled and count > 1
    return {
        **score.metrics("score", with_interval=True),
        "stderr": statistics.stdev(score.known) / math.sqrt(count) if has_stderr else math.nan,
        "score_answered": figure(answered, bounds, top=100).mean,
        **fault_share(scores, lambda values: min(values["penalties"], 1)).metrics("penalised"),
        **coverage(scores),
    }


@scorer(metrics=[pancan_rubric_metrics])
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


def _entries(items: Sequence[Verdict], met: bool | None) -> list[str]:
    """The explanation's entries for the items with this verdict, heaviest first."""
    return [
        with_reasons(f"**{v.points:g} points**, item {v.id}: {escape_markdown(v.text)}", v)
        for v in sorted(items, key=lambda item: -abs(item.points or 0))
        if v.met is met
    ]
