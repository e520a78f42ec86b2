"""PanCanBench's second measure: whether an answer has a factual error."""

import dataclasses
from collections.abc import Sequence

from inspect_ai.scorer import Scorer, scorer
from pydantic import ConfigDict

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.thinking import without_thinking
from clinical_evals.answers.visible import encodable
from clinical_evals.judging.call import CHARACTERS_PER_TOKEN
from clinical_evals.judging.failures import JudgeFailed
from clinical_evals.judging.loose_json import json_objects
from clinical_evals.judging.panel import Seats
from clinical_evals.judging.prompt import Brief, hash_of_prompt
from clinical_evals.judging.replies import why_unusable
from clinical_evals.judging.verdicts import Criterion
from clinical_evals.keys import without_keys
from clinical_evals.records import Record
from clinical_evals.registration import component
from clinical_evals.scoring.evaluator import (
    Case,
    Context,
    Evaluator,
    Metadata,
    Outcome,
    Request,
    known_count,
)
from clinical_evals.scoring.explanation import escaped, with_reasons
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.metrics import means, with_interval
from clinical_evals.scoring.sample_store import CLAIMS, keep
from clinical_evals.scoring.stored import Grading
from clinical_scorers.arithmetic import anyone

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


class _Claims(Record):
    model_config = ConfigDict(extra="forbid")
    claims: list[str]


@scorer(
    metrics={**with_interval("has_error"), **means("claims", "wrong_claims", "graded", "answered")}
)
@component
def fact_check(batch: bool = False) -> Scorer:
    """The first grader lists the claims; one is wrong if all `fact_checkers` say so.

    Args:
        batch: Use the providers' batch APIs.
    """
    return JudgeScorer(FactCheck(batch=batch))


class FactCheck(Evaluator):
    name = "fact_check"
    role = "fact_checkers"

    def prompt_hash(self, metadata: Metadata) -> str:
        return hash_of_prompt(_SPLITTING, _CLAIMS_REPLY, _CHECKING)

    async def prepare(self, case: Case, context: Context) -> Case:
        if case.answer.problem:
            return case
        try:
            return case._replace(claims=await _claims(case, context))
        except JudgeFailed as failure:
            problem = f"the grader did not list the claims: {failure}"
            return case._replace(answer=case.answer.model_copy(update={"problem": problem}))

    def request(self, case: Case) -> Request:
        criteria = [Criterion(id=str(n), text=claim) for n, claim in enumerate(case.claims, 1)]
        brief = Brief(_CHECKING, [("question", case.question)], criteria, per_call=_CLAIMS_PER_CALL)
        return Request(case.answer, Seats("fact_checkers"), [brief], search=True)

    def decide(self, votes: Sequence[bool | None]) -> bool | None:
        return anyone(votes)

    def outcome(self, grading: Grading) -> Outcome:
        right = [verdict.met for verdict in grading.verdicts]
        wrong = right.count(False)
        complete = not grading.answer.problem and None not in right
        label = f"{wrong} of {len(right)} claims wrong"
        if undecided := right.count(None):
            label += f", {undecided} undecided"

        def entries(met: bool | None) -> list[str]:
            return [with_reasons(escaped(v.text), v) for v in grading.verdicts if v.met is met]

        return Outcome(
            values={
                "has_error": bool(wrong) if wrong or complete else None,
                "claims": None if grading.answer.problem else len(right),
                "wrong_claims": known_count(wrong, complete),
                "facts_graded": complete,
            },
            graded=bool(wrong) or complete,
            label="" if grading.answer.problem else label,
            sections={"Wrong claims": entries(False), "Undecided claims": entries(None)},
            lead=_who_searched(grading) if grading.verdicts else "",
        )


def _who_searched(grading: Grading) -> str:
    from_memory = [judge for judge in grading.judges if judge not in grading.searched]
    groups = {"with web search": grading.searched, "without web search": from_memory}
    return " ".join(
        f"Checked {how} by {escaped(', '.join(judges))}."
        for how, judges in groups.items()
        if judges
    )


def splitting_brief(case: Case) -> Brief:
    material = [("question", case.question), ("answer", case.answer.text)]
    return Brief(_SPLITTING, material, reply=_CLAIMS_REPLY)


async def _claims(case: Case, context: Context) -> list[str]:
    """Those that were listed before, or else the first grader's."""
    state, earlier = context.state, context.earlier
    if earlier and not earlier.answer.problem:
        return [claim.text for claim in earlier.verdicts]
    if CLAIMS in state.store:
        return list(state.store.get(CLAIMS))
    grader = context.panels("grader")[0]
    call = dataclasses.replace(
        context.call,
        prefix=splitting_brief(case).prefix,
        shape=_Claims,
        reply_tokens=len(case.answer.text) // CHARACTERS_PER_TOKEN,
    )
    while True:
        output = await grader.reply(call)
        problem = why_unusable(output, grader.name)
        claims = None if problem else _read_claims(without_keys(output.completion), case.answer)
        if claims is not None:
            await keep(state, CLAIMS, claims)
            return claims
        if not call.may_retry_after(output):
            raise JudgeFailed(problem or "its reply held no list of claims")
        call = call.retry_after(output)


def _read_claims(reply: str, answer: Answer) -> list[str] | None:
    planted = list(json_objects(answer.text))
    found = [entry for entry in json_objects(without_thinking(reply)) if entry not in planted]
    lists = [entry["claims"] for entry in found if isinstance(entry.get("claims"), list)]
    if len(lists) != 1 or not all(isinstance(claim, str) for claim in lists[0]):
        return None
    claims = list(dict.fromkeys(filter(None, (encodable(claim).strip() for claim in lists[0]))))
    return claims if claims or len(answer.text) <= _LONGEST_WITHOUT_CLAIMS else None
