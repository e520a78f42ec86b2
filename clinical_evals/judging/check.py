"""Trying the judges before anything else is paid for."""

import logging
from collections.abc import Sequence

from clinical_evals.errors import InputError
from clinical_evals.judging.call import Call
from clinical_evals.judging.failures import JudgeFailed
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.panel import Role
from clinical_evals.judging.prompt import Brief, criteria_text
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
    """One call of a real size to each judge. A poor reply is no reason to stop, but an error is."""
    tail = criteria_text(CHECK.criteria)
    call = Call(CHECK.prefix, tail, batch=False, search=role == "fact_checkers", fresh=True)
    for judge in judges:
        if problem := await _problem(judge, call):
            raise InputError(
                f"The judge {judge.name} (role {role}) does not work, so the run did not start: "
                f"{problem.rstrip('.')}. Check its API key, its name and its limits, or choose "
                f"another with {how_to_change}"
            )
        if call.search and not judge.searches:
            logger.warning(f"{judge.name} has no web search, so it checks facts from memory.")


async def _problem(judge: Judge, call: Call) -> str | None:
    try:
        output = await judge.reply(call)
    except JudgeFailed as failure:
        return str(failure)
    # Inspect turns some errors into replies.
    if output.error or (not output.empty and output.stop_reason == "content_filter"):
        said = without_keys(output.error or output.completion)[:300]
        return f"it refused a harmless prompt ({said or 'with a content filter'})"
    return None
