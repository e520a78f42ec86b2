"""Finishing a run's grading, grading it afresh, or correcting it. No answer is ever generated."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from inspect_ai.log import EvalLog, ProvenanceData, invalidate_samples, recompute_metrics

from clinical_analysis.regrading.corrections import correct, keeping_corrections
from clinical_analysis.regrading.destination import reserved_destination, write
from clinical_analysis.regrading.planning import Regrading, plan_regrading
from clinical_analysis.regrading.scoring import score
from clinical_analysis.regrading.stopped_runs import answered, restore_answers
from clinical_analysis.regrading.summary import Regraded, summary
from clinical_analysis.render.terminal import warn
from clinical_analysis.runs.results import planned_samples
from clinical_analysis.runs.runs import Location, first_task_id, read_log
from clinical_evals.errors import InputError
from clinical_evals.judging.panel import names
from clinical_evals.scoring.solver_failures import solver_outage
from clinical_evals.scoring.stored import FORMAT
from clinical_evals.tasks.provenance import (
    Provenance,
    judge_warnings,
    model_under_test,
    system_name,
)

_CACHE_SCOPE = "unfinished_regrading"
"""In the header of a log that Ctrl-C left unfinished: where Inspect's cache has further replies."""


def regrade(
    log: Location,
    output: Location | None = None,
    *,
    judges: Sequence[str] = (),
    corrections: Location | None = None,
) -> Regraded:
    """Write a new log with the missing verdicts, or with all new ones from `judges`.

    With `corrections`, a table of verdicts that people have overruled, no judge is asked.
    """
    if judges and corrections:
        raise InputError("--corrections asks no judge. Leave out --judge, or regrade twice.")
    run, provenance = read_log(log)
    with reserved_destination(str(log), output) as destination:
        restore_answers(run, str(log))
        if corrections:
            correct(run, provenance, corrections)
        else:
            with keeping_corrections(run, provenance):
                _ask_judges(run, provenance, judges)
        _give_own_identity(run, replaces_verdicts=bool(judges or corrections))
        run = _closed(run)
        write(run, destination)
    return summary(run, destination)


def _ask_judges(run: EvalLog, provenance: Provenance, judges: Sequence[str]) -> None:
    spec, plan = run.eval, plan_regrading(run, provenance, judges)
    role, metadata = plan.measure.role, spec.metadata or {}
    if judges:
        jury = names(plan.panels[role])
        for warning in judge_warnings(role, system_name(spec), jury, model_under_test(spec)):
            warn(warning)
        if spec.eval_set_id:
            warn(
                "`eval-set` accepts a log by other judges in its folder with --log-dir-allow-dirty."
            )
    scope = metadata.pop(_CACHE_SCOPE, spec.eval_id)
    is_finished = score(run, plan, scope)
    _record(run, provenance, plan)
    if not is_finished:
        spec.metadata = (spec.metadata or {}) | {_CACHE_SCOPE: scope}


def _record(run: EvalLog, provenance: Provenance, plan: Regrading) -> None:
    """Bring the header up to date with who graded, and by which prompts."""
    hashes = {**provenance.prompt_hashes, **plan.prompt_hashes}
    hashes.setdefault(plan.measure.name, provenance.instructions)
    changes = {
        "format": FORMAT,
        "suite_version": version("clinical-evals"),
        "instructions": hashes[plan.measure.name],
        "prompt_hashes": {
            s.name: hashes[s.name] for s in run.eval.scorers or [] if s.name in hashes
        },
        "judges": {role: names(panel) for role, panel in plan.panels.items()},
    }
    spec, now = run.eval, provenance.model_copy(update=changes)
    spec.model_roles = {
        role: configs if configs[1:] else configs[0] for role, configs in plan.roles.items()
    } or None
    spec.task_version = now.task_version
    # Formats 1 and 2 stored these two, which depend on the judges.
    kept = {
        k: v for k, v in (spec.metadata or {}).items() if k not in ("benchmark_result", "warnings")
    }
    spec.metadata = kept | now.model_dump(mode="json")


def _give_own_identity(run: EvalLog, replaces_verdicts: bool) -> None:
    """`eval-set` keeps one log for each task id, and deletes the others.

    So the new log takes the old one's id only where it goes on with an unfinished run and holds
    all that the old one does. The sweep then resumes from it, and pays for no answer twice.
    """
    spec = run.eval
    lineage = {"regraded_from": spec.eval_id, "first_task_id": first_task_id(spec)}
    spec.metadata, spec.eval_id = (spec.metadata or {}) | lineage, uuid.uuid4().hex
    if replaces_verdicts or run.status == "success":
        spec.task_id = uuid.uuid4().hex


def _closed(run: EvalLog) -> EvalLog:
    recompute_metrics(run)
    if run.results:
        run.results.total_samples = planned_samples(run)
        run.results.completed_samples = sum(not sample.error for sample in run.samples or [])
    run.stats.completed_at = datetime.now(UTC).isoformat()
    if len(answered(run)) >= planned_samples(run):
        run.status, run.error = "success", None
    elif run.status == "started":
        run.status = "cancelled"
    # `eval-retry` asks again only after an error, and an outage that met the time limit is none.
    timed_out = [s.uuid for s in answered(run) if s.uuid and s.limit and solver_outage(s.events)]
    why = ProvenanceData(author="clinical-evals", reason="The model's provider was down.")
    return invalidate_samples(run, timed_out, why) if timed_out else run
