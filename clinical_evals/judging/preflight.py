"""Trying the judges before anything else is paid for."""

import logging
from collections.abc import Sequence

from clinical_evals.errors import InputError
from clinical_evals.judging.call import Call
from clinical_evals.judging.failures import JudgeFailed
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.panel import Role
from clinical_evals.judging.prompt import Brief, criteria_text
from clinical_evals.judging.replies import entries_by_id, read_yes_no
from clinical_evals.judging.verdicts import Criterion
from clinical_evals.keys import without_keys

logger = logging.getLogger(__name__)

# About 2,500 tokens in all, as for the longest of GPT-5's answers to PanCanBench.
_FILLER = " This sentence only makes the answer as long as a real one." * 160
CHECK = Brief(
    "Decide whether the answer meets the criterion.",
    [("answer", f"Water is wet.{_FILLER}")],
    [Criterion(id="1", text="The answer mentions water.")],
)


async def check_judges(judges: Sequence[Judge], role: Role, how_to_change: str) -> None:
    """One call of a real size to each judge. An error stops the run, and a poor reply warns."""
    call = Call(
        CHECK.prefix,
        criteria_text(CHECK.criteria),
        ids=("1",),
        reply_tokens=CHECK.verdict_tokens,
        batch=False,
        search=role == "fact_checkers",
        cache=False,
    )
    for judge in judges:
        try:
            reply = await _reply(judge, call)
        except JudgeFailed as failure:
            raise InputError(
                f"The judge {judge.name} (role {role}) does not work, so the run did not start: "
                f"{str(failure).rstrip('.')}. Check its API key, its name and its limits, or "
                f"choose another with {how_to_change}"
            ) from None
        if all(read_yes_no(entry).met is None for entry in entries_by_id(reply)["1"]):
            logger.warning(
                f"The judge {judge.name} gave no usable verdict on a simple trial "
                f"({reply.strip()[:120]!r}), so it may leave answers ungraded. Consider a larger "
                "model, or a server that enforces the reply's schema."
            )
        if call.search and not judge.searches:
            logger.warning(f"{judge.name} has no web search, so it checks facts from memory.")


async def _reply(judge: Judge, call: Call) -> str:
    output = await judge.reply(call)
    said = without_keys(output.error or output.completion)
    # Inspect turns some errors into replies.
    if output.error or (not output.empty and output.stop_reason == "content_filter"):
        raise JudgeFailed(f"it refused a harmless prompt ({said[:300] or 'with a content filter'})")
    return said
