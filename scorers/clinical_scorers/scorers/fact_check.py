"""PanCanBench's second measure: whether an answer has a factual error."""

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState
from pydantic import ConfigDict

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.visible import without_thinking
from clinical_evals.records import Record
from clinical_evals.undocumented.registration import component
from clinical_scorers.arithmetic import anyone
from clinical_scorers.judging.asking import ATTEMPTS, again, ask, spoiled
from clinical_scorers.judging.judge import Call, Judge, JudgeFailed
from clinical_scorers.judging.ledger import CLAIMS, Ledger, final_answer, keep
from clinical_scorers.judging.panel import names, panel
from clinical_scorers.judging.prompt import Brief, wording_hash
from clinical_scorers.judging.replies import json_objects
from clinical_scorers.judging.verdicts import Criterion, Grading, Verdict
from clinical_scorers.scorers.explanation import escaped, make_score, with_reasons
from clinical_scorers.scorers.metrics import means, with_interval

CLAIMS_PER_CALL = 15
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


class Claims(Record):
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

    async def score(state: TaskState, target: Target) -> Score:
        answer, checkers = await final_answer(state), panel("fact_checkers")
        verdicts: tuple[Verdict, ...] = ()
        if not answer.problem:
            try:
                claims = await _claims(state, answer, panel("grader")[0], batch)
            except JudgeFailed as failure:
                problem = f"the grader did not list the claims: {failure}"
                answer = answer.model_copy(update={"problem": problem})
            else:
                brief = checking_brief(state.input_text, claims)
                groups = brief.groups("question", CLAIMS_PER_CALL)
                with Ledger(state, "fact_check") as ledger:
                    verdicts = await ask(
                        checkers, brief, groups, ledger, batch=batch, search=True, rule=anyone
                    )
        record = Grading(
            scorer="fact_check",
            judges=names(checkers),
            instructions=facts_hash(),
            answer=answer,
            verdicts=verdicts,
        )
        return _score(state, record)

    return score


def splitting_brief(question: str, answer: Answer) -> Brief:
    material = [("question", question), ("answer", answer.text)]
    return Brief(_SPLITTING, material, reply=_CLAIMS_REPLY)


def checking_brief(question: str, claims: list[str]) -> Brief:
    criteria = [Criterion(id=str(number), text=claim) for number, claim in enumerate(claims, 1)]
    return Brief(_CHECKING, [("question", question)], criteria)


def facts_hash() -> str:
    return wording_hash(_SPLITTING, _CLAIMS_REPLY, _CHECKING)


async def _claims(state: TaskState, answer: Answer, grader: Judge, batch: bool) -> list[str]:
    if CLAIMS in state.store:
        return list(state.store.get(CLAIMS))
    call = Call(splitting_brief(state.input_text, answer).prefix, shape=Claims, batch=batch or None)
    for _ in range(ATTEMPTS):
        output = await grader.reply(call)
        if not spoiled(output) and (claims := _read_claims(output.completion, answer)) is not None:
            await keep(state, CLAIMS, claims)
            return claims
        call = again(call, output)
    raise JudgeFailed(spoiled(output) or "its reply held no list of claims")


def _read_claims(reply: str, answer: Answer) -> list[str] | None:
    planted = list(json_objects(answer.text))
    found = [entry for entry in json_objects(without_thinking(reply)) if entry not in planted]
    lists = [entry["claims"] for entry in found if isinstance(entry.get("claims"), list)]
    if len(lists) != 1 or not all(isinstance(claim, str) for claim in lists[0]):
        return None
    claims = list(dict.fromkeys(filter(None, (claim.strip() for claim in lists[0]))))
    return claims if claims or len(answer.text) <= _LONGEST_WITHOUT_CLAIMS else None


def _score(state: TaskState, record: Grading) -> Score:
    right = [verdict.met for verdict in record.verdicts]
    wrong = right.count(False)
    complete = not record.answer.problem and None not in right
    values = {
        "has_error": bool(wrong) if wrong or complete else None,
        "claims": None if record.answer.problem else len(right),
        "wrong_claims": wrong if complete else None,
    }

    def entries(met: bool | None) -> list[str]:
        return [with_reasons(escaped(v.text), v) for v in record.verdicts if v.met is met]

    return make_score(
        state,
        record,
        values,
        graded=values["has_error"] is not None,
        label="" if record.answer.problem else f"{wrong} of {len(right)} claims wrong",
        sections={"Wrong claims": entries(False), "Undecided claims": entries(None)},
    )
