"""Trying the judges before anything else is paid for."""

from collections.abc import Sequence

from clinical_evals.errors import InputError
from clinical_scorers.judging.judge import Call, Judge, JudgeFailed
from clinical_scorers.judging.panel import Role
from clinical_scorers.judging.prompt import Brief, criteria_text
from clinical_scorers.judging.verdicts import Criterion

CHECK = Brief(
    "Decide whether the answer meets the criterion.",
    [("answer", "Water is wet.")],
    [Criterion(id="1", text="The answer mentions water.")],
)


async def check_judges(judges: Sequence[Judge], role: Role, how_to_change: str) -> None:
    """One small real call to each judge. Any reply will do: a poor one is no reason to stop."""
    tail = criteria_text(CHECK.criteria)
    call = Call(CHECK.prefix, tail, batch=False, search=role == "fact_checkers", fresh=True)
    for judge in judges:
        try:
            await judge.reply(call)
        except JudgeFailed as failure:
            raise InputError(
                f"The judge {judge.name} (role {role}) does not work, so the run did not start. "
                f"{str(failure).rstrip('.')}. Check its API key and its name, or choose another "
                f"with {how_to_change}"
            ) from None
