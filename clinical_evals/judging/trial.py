"""Trying the judges with one call each, before anything else is paid for."""

import dataclasses
import logging
from collections.abc import Sequence

from clinical_evals.errors import InputError
from clinical_evals.judging.call import Call
from clinical_evals.judging.failures import JudgeFailed
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.panel import Role
from clinical_evals.judging.prompt import Brief
from clinical_evals.judging.verdicts import Criterion
from clinical_evals.keys import without_keys

logger = logging.getLogger(__name__)

# About 2,500 tokens in all, as for the longest of GPT-5's answers to PanCanBench.
_FILLER = " This sentence only makes the answer as long as a real one." * 160
_TRIAL = Brief(
    "Decide whether the answer meets the criterion.",
    [("answer", f"Water is wet.{_FILLER}")],
    [Criterion(id="1", text="The answer mentions water.")],
)
TRIAL_CALL = _TRIAL.call_for(_TRIAL.criteria, Call(urgent=True, cache=False))
"""The call of a real size that each judge must answer before a run."""


async def check_judges(
    judges: Sequence[Judge], role: Role, how_to_change: str, batch: bool = False
) -> None:
    """Give each judge the trial call. An error stops the run, and a poor reply warns.

    The error names every judge that failed. A missing key is found before any call is made.
    """
    for connects_only in (True, False):
        faults = ""
        for judge in judges:
            try:
                judge.client()
                if not connects_only:
                    await _try(judge, batch)
            except JudgeFailed as failure:
                why = str(failure).rstrip(".")
                faults += f"The judge {judge.name} (role {role}) does not work: {why}.\n"
        if faults:
            raise InputError(
                f"{faults}The run did not start. Check the API key, the name and the limits, or "
                f"choose another judge with {how_to_change}"
            )


async def _try(judge: Judge, batch: bool) -> None:
    output = await judge.reply(dataclasses.replace(TRIAL_CALL, batch=batch))
    said = without_keys(output.error or output.completion)
    # Inspect turns some errors into replies.
    if output.error or (not output.empty and output.stop_reason == "content_filter"):
        raise JudgeFailed(f"it refused a harmless prompt ({said[:300] or 'with a content filter'})")
    if _TRIAL.read_votes(said, _TRIAL.criteria)[0].met is None:
        logger.warning(
            f"The judge {judge.name} gave no usable verdict on a simple trial "
            f"({said.strip()[:120]!r}), so it may leave answers ungraded. Consider a larger "
            "model, or a server that enforces the reply's schema."
        )
    if judge.role == "fact_checkers" and not judge.searches:
        logger.warning(f"{judge.name} has no web search, so it checks facts from memory.")
