"""Why a score is missing, and what would mend it. Whatever speaks of a gap asks here."""

import enum
import shlex

from clinical_evals.answers.answer import EMPTY, OVER_LIMIT
from clinical_evals.judging.failures import REFUSED, TOO_LONG
from clinical_evals.scoring.sample_store import NO_REPLY
from clinical_evals.scoring.solver_failures import CRASHED, STOPPED_BY_LIMIT
from clinical_evals.scoring.stored import Grading, Scored

_REGRADE, _RETRY = "`clinical-evals regrade {log}`", "`inspect eval-retry {log}`"


class Gap(enum.Enum):
    """Each is what follows "3 of 20", and the remedy."""

    EMPTY = "unanswered", "They are left out of the means."
    NO_REPLY = (
        "unanswered because the saved answers have no reply",
        "Add those replies to the file, and run again.",
    )
    OUTAGE = (
        "unanswered through an outage of the model's provider",
        f"Once it is back, {_RETRY} asks only those again.",
    )
    # To Inspect, a sample that met its limit is done. Regrading marks it to be asked again.
    OUTAGE_UNTIL_LIMIT = (
        "unanswered through an outage of the model's provider that outlasted the time limit",
        f"Once it is back, run {_REGRADE}, and then `inspect eval-retry` on the new log.",
    )
    CRASH = (
        "unanswered through an error in the solver",
        f"Once that is mended, {_RETRY} asks only those again.",
    )
    STOPPED = (
        "unanswered because the reply was stopped",
        "They are left out of the means. If a limit was the cause, raise it and run again.",
    )
    OVER_LIMIT = (
        "ungraded for being over a limit",
        "No judge is asked about such an answer. Have the system write less, and run again.",
    )
    UNJUDGEABLE = (
        "ungraded because the judge cannot take them",
        "The same judge would fail again. Choose another with `clinical-evals regrade {log} "
        "--judge MODEL`, for each run that you compare.",
    )
    UNDECIDED = (
        "ungraded",
        f"What is not known is left out of the means, which can bias them. {_REGRADE} asks for "
        "what is missing.",
    )

    @property
    def what(self) -> str:
        return str(self.value[0])

    def remedy(self, log: str) -> str:
        return str(self.value[1]).format(log=shlex.quote(log))


def is_graded(scored: Scored) -> bool:
    """Whether nothing is left to ask.

    The fact check's `graded` does not tell: one wrong claim settles it, with others undecided.
    """
    return scored.values.get("facts_graded", scored.values["graded"]) == 1


def gap_in(scored: Scored) -> Gap | None:
    """None if the scorer has graded the answer."""
    grading = scored.grading
    answer, problem = grading.answer, grading.answer.problem or ""
    if is_graded(scored):
        return None
    if not answer.text:
        return _why_unanswered(grading)
    if OVER_LIMIT in problem:
        return Gap.OVER_LIMIT
    undecided = [verdict for verdict in grading.verdicts if verdict.met is None]
    reasons = [vote.reason for v in undecided for vote in v.votes if vote.met is None] or [problem]
    is_lasting = all(REFUSED in reason or TOO_LONG in reason for reason in reasons)
    return Gap.UNJUDGEABLE if is_lasting else Gap.UNDECIDED


def _why_unanswered(grading: Grading) -> Gap:
    problem = grading.answer.problem or ""
    if grading.answer.outage:
        return Gap.OUTAGE_UNTIL_LIMIT if problem.startswith(STOPPED_BY_LIMIT) else Gap.OUTAGE
    causes = {CRASHED: Gap.CRASH, NO_REPLY: Gap.NO_REPLY, EMPTY: Gap.EMPTY}
    return next((gap for start, gap in causes.items() if problem.startswith(start)), Gap.STOPPED)
