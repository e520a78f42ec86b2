"""A run that is resumed must be graded to its end as it was begun."""

import shlex
from collections.abc import Iterable

from inspect_ai.log import EvalLog
from pydantic import ValidationError

from clinical_evals.errors import InputError, first_problem
from clinical_evals.records import fingerprint
from clinical_evals.scoring.description import Description, Metadata
from clinical_evals.scoring.stored import grading_in
from clinical_evals.tasks.plan import Plan
from clinical_evals.tasks.provenance import Provenance


def task_version(provenance: Provenance, scorers: Iterable[Description], sample: Metadata) -> str:
    """`eval-set` resumes only logs of the same version, so it stands for all that must not mix."""
    wordings = {scorer.name: scorer.wording(sample) for scorer in scorers}
    return fingerprint(provenance.data.sha256, provenance.library, wordings)[:8]


def refuse_changes(log: EvalLog, plan: Plan) -> None:
    """Refuse to retry a log whose questions, rubric, library or wording are not the plan's."""
    try:
        then, reworded = Provenance.model_validate(log.eval.metadata), _reworded(log, plan)
    except ValidationError as error:
        raise InputError(
            f"{log.location} has a format that this release does not know "
            f"({first_problem(error)}). Upgrade clinical-evals."
        ) from None
    now, regrade = plan.provenance(), f"clinical-evals regrade {shlex.quote(log.location)}"
    if then.data.sha256 != now.data.sha256:
        raise InputError(
            f"The questions or the rubric in {now.data.origin} have changed since {log.location} "
            f"was begun (hash {then.data.sha256[:8]}, now {now.data.sha256[:8]}), and one log must "
            "not hold two versions. Put the earlier files back and retry, or start a new run with "
            f"`inspect eval`. `{regrade}` grades the answers that it has, by its own rubric."
        )
    if then.library != now.library:
        raise InputError(
            f"The library has changed since {log.location} was begun, and one log must not hold "
            "two versions. Put the earlier file back and retry, or start a new run with "
            "`inspect eval`."
        )
    if reworded:
        raise InputError(
            f"{log.location}: {' and '.join(reworded)} graded it with another release's "
            f"instructions, and old and new verdicts must not mix. `{regrade}` grades it afresh, "
            "or gives the command that does. Then retry the log that it writes."
        )


def _reworded(log: EvalLog, plan: Plan) -> list[str]:
    """The scorers whose wording is not that of the scores that a retry would keep."""
    metadata = plan.questions.samples[0].metadata or {}
    wordings = {scorer.name: scorer.wording(metadata) for scorer in plan.scorers}
    kept = (sample for sample in log.samples or [] if not sample.error)
    gradings = (grading_in(score) for sample in kept for score in (sample.scores or {}).values())
    used = {(grading.scorer, grading.instructions) for grading in gradings if grading}
    return sorted({name for name, wording in used if wordings.get(name, wording) != wording})
