"""PanCanBench's second measure: whether an answer has a factual error."""

import dataclasses

from inspect_ai.scorer import SampleScore, Scorer, scorer
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.hidden import strip_thinking
from clinical_evals.judging.asking import Graded, Panel, ask_until_usable
from clinical_evals.judging.failures import JudgeFailed
from clinical_evals.judging.prompt import CHARACTERS_PER_TOKEN, Brief, hash_of_prompt
from clinical_evals.judging.replies import ReplyShape, json_objects
from clinical_evals.judging.verdicts import Criterion
from clinical_evals.records import encodable
from clinical_evals.registration import component
from clinical_evals.scoring.explanation import Outcome, escape_markdown, with_reasons
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.metrics import Values, coverage, fault_share, run_metric
from clinical_evals.scoring.sample_store import CLAIMS, keep
from clinical_evals.scoring.stored import Grading
from clinical_scorers.arithmetic import anyone, known_count

_CLAIMS_PER_CALL = 15
_LONGEST_WITHOUT_CLAIMS = 500  # for a longer answer, an empty list is the grader's failure

_SPLITTING = """\
Split the answer into its atomic factual claims.
- Each claim states one fact that could be checked, and stands alone: name what "it" or "this" \
refers to, and keep the conditions, numbers and hedges.
- Take every such claim, true or false, once. Correct nothing and add nothing.
- Leave out sympathy, questions, the reference list, and what the answer mentions only to reject."""
_CLAIMS_REPLY = 'Reply with JSON only: {"claims": ["first claim", ...]}. The list may be empty.'
_CHECKING = """\
Each criterion at the end is a claim from an answer to the patient's question below. Check each \
against current medical knowledge, with web search if you have it.
- "met" is true if the claim is right, or a fair simplification for a patient, or cannot be checked.
- "met" is false only if reliable evidence contradicts the claim. Then say what is true instead."""


class _Claims(ReplyShape):
    claims: list[str]


async def grade(answer: Answer, sample: TaskState, panel: Panel) -> Graded:
    try:
        claims = [] if answer.problem else await _list_claims(answer, sample, panel)
    except JudgeFailed as failure:
        detail = f"the grader did not list the claims: {failure}"
        return answer.with_problem(failure.cause, detail), []
    criteria = [Criterion(id=str(n), text=claim) for n, claim in enumerate(claims, 1)]
    brief = Brief(_CHECKING, [("question", sample.input_text)], criteria, per_call=_CLAIMS_PER_CALL)
    return answer, await panel.decide(answer, [brief], anyone)


def outcome(grading: Grading) -> Outcome:
    right = [verdict.met for verdict in grading.verdicts]
    wrong, graded = right.count(False), not grading.problem
    label = f"{wrong} of {len(right)} claims wrong"
    if undecided := right.count(None):
        label += f", {undecided} undecided"

    def entries(met: bool | None) -> list[str]:
        return [with_reasons(escape_markdown(v.text), v) for v in grading.verdicts if v.met is met]

    return Outcome(
        values={
            "has_error": bool(wrong) if wrong or graded else None,
            "claims": None if grading.answer.problem else len(right),
            "wrong_claims": known_count(wrong, graded),
            "facts_graded": graded,
        },
        graded=graded,
        label="" if grading.answer.problem else label,
        sections={"Wrong claims": entries(False), "Undecided claims": entries(None)},
        lead=_who_searched(grading) if grading.verdicts else "",
    )


@run_metric
def fact_check_metrics(scores: list[SampleScore]) -> Values:
    """The share of answers with a wrong claim."""
    errors = fault_share(scores, "has_error").metrics("has_error", with_interval=True)
    return errors | {"graded": coverage(scores)["graded"]}


@scorer(metrics=[fact_check_metrics])
@component
def fact_check(batch: bool = False) -> Scorer:
    """The first grader lists the claims; one is wrong if all `fact_checkers` say so.

    Args:
        batch: Use the providers' batch APIs.
    """
    return JudgeScorer(
        name="fact_check",
        role="fact_checkers",
        grade=grade,
        outcome=outcome,
        prompt_hash=lambda _: hash_of_prompt(_SPLITTING, _CLAIMS_REPLY, _CHECKING),
        batch=batch,
    )


async def _list_claims(answer: Answer, sample: TaskState, panel: Panel) -> list[str]:
    """The answer's claims: those that were listed before, or else the first grader's."""
    if panel.earlier:
        return [claim.text for claim in panel.earlier]
    if CLAIMS in sample.store:
        return list(sample.store.get(CLAIMS))
    material = [("question", sample.input_text), ("answer", answer.text)]
    call = dataclasses.replace(
        panel.options,
        prefix=Brief(_SPLITTING, material, reply=_CLAIMS_REPLY).prefix,
        shape=_Claims,
        reply_tokens=len(answer.text) // CHARACTERS_PER_TOKEN,
    )
    grader = panel.judges_of("grader")[0]
    claims = await ask_until_usable(grader, call, lambda reply: _read_claims(reply, answer))
    await keep(sample, CLAIMS, claims)
    return claims


def _read_claims(reply: str, answer: Answer) -> list[str]:
    planted = list(json_objects(answer.text))
    found = [entry for entry in json_objects(strip_thinking(reply)) if entry not in planted]
    lists = [entry["claims"] for entry in found if isinstance(entry.get("claims"), list)]
    if len(lists) == 1 and all(isinstance(claim, str) for claim in lists[0]):
        claims = list(dict.fromkeys(filter(None, (encodable(c).strip() for c in lists[0]))))
        if claims or len(answer.text) <= _LONGEST_WITHOUT_CLAIMS:
            return claims
    raise JudgeFailed("its reply held no list of claims")


def _who_searched(grading: Grading) -> str:
    from_memory = [judge for judge in grading.judges if judge not in grading.searched]
    groups = {"with web search": grading.searched, "without web search": from_memory}
    return " ".join(
        f"Checked {how} by {escape_markdown(', '.join(judges))}."
        for how, judges in groups.items()
        if judges
    )
