"""Finishing a run's grading, grading it afresh, or correcting it. No answer is ever generated."""

import uuid
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from inspect_ai.log import EvalLog, ProvenanceData, invalidate_samples, recompute_metrics
from inspect_ai.model import ModelConfig

import clinical_scorers
from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.output.terminal import warn
from clinical_analysis.regrading.corrections import correct, keeping_corrections
from clinical_analysis.regrading.destination import Checkpoint, reserve_destination, write
from clinical_analysis.regrading.planning import plan_regrading
from clinical_analysis.regrading.scoring import score
from clinical_analysis.regrading.stopped_runs import answered, restore_answers
from clinical_analysis.runs.reading import Location, first_task_id, read_log
from clinical_analysis.runs.run import planned_samples
from clinical_evals.errors import InputError
from clinical_evals.judging.panel import names
from clinical_evals.notes import Note
from clinical_evals.privacy import privacy_of
from clinical_evals.problems import Cause
from clinical_evals.records import Record
from clinical_evals.scoring.run_notes import RunTally
from clinical_evals.scoring.stored import scores_in
from clinical_evals.tasks.provenance import Provenance, judge_notes, model_under_test, system_name


class Regraded(Record):
    """The counts of a regraded log's answers."""

    log: str
    planned: int
    graded: int
    unanswered: int
    outages: int
    """Those of the unanswered for which the model's provider was down."""
    crashes: int
    """Those of the unanswered on which the solver raised an error."""
    ungraded: int
    unfinished: int
    """Questions that the run never got to answer."""
    reasons: list[str]
    """Why answers have no grade, in the judges' and the solver's own words."""
    corrected: int
    """Verdicts that people have overruled."""
    notes: list[Note]
    """What is still missing, and what would mend it."""


def regrade(
    log: Location,
    output: Location | None = None,
    *,
    judges: Sequence[str] = (),
    corrections: Location | None = None,
    allow_addresses: Sequence[str] = (),
) -> Regraded:
    """Write a new log with the missing verdicts, or with all new ones from `judges`.

    With `corrections`, a table of verdicts that people have overruled, no judge is asked.
    `allow_addresses` are those addresses in the log that may be sent your keys.
    """
    if judges and corrections:
        raise InputError("--corrections asks no judge. Leave out --judge, or regrade twice.")
    new_judges = judge_configs(judges)
    run, provenance = read_log(log)
    with reserve_destination(str(log), output) as destination:
        restore_answers(run, str(log))
        checkpoint, is_finished = Checkpoint(run.eval.eval_id, judges), True
        if corrections:
            correct(run, provenance, corrections)
        else:
            with keeping_corrections(run, provenance), privacy_of(answered(run)[0].metadata):
                is_finished = _ask_judges(run, provenance, new_judges, allow_addresses, checkpoint)
        _assign_new_ids(run, replaces_verdicts=bool(judges or corrections))
        run = _finalize_log(run)
        write(run, destination)
        if not is_finished:
            checkpoint.open(for_log=run.eval.eval_id)
        elif not corrections:
            checkpoint.close()
    return _summarise(run, destination)


def _ask_judges(
    run: EvalLog,
    provenance: Provenance,
    new_judges: list[ModelConfig],
    allowed: Sequence[str],
    checkpoint: Checkpoint,
) -> bool:
    """Score the log, and record who graded it and how. False if Ctrl-C ended that early."""
    spec, plan = run.eval, plan_regrading(run, provenance, new_judges, allowed)
    judges = {role: names(panel) for role, panel in plan.panels.items()}
    for name in sorted(plan.outdated):
        warn(f"{name} has new instructions in this release, so it grades this log afresh.")
    if new_judges:
        role = next(iter(judges))
        for note in judge_notes(role, system_name(spec), judges[role], model_under_test(spec)):
            warn(str(note))
    is_finished = score(run, plan, checkpoint.open(), checks_judges=bool(new_judges))

    metadata = answered(run)[0].metadata
    changes = {
        "suite_version": version("clinical-evals"),
        "settings": {name: scorer.settings(metadata) for name, scorer in plan.scorers.items()},
        "judges": judges,
    }
    now = provenance.model_copy(update=changes)
    spec.model_roles, spec.task_version = dict(plan.roles) or None, now.task_version
    spec.metadata = (spec.metadata or {}) | now.model_dump(mode="json")
    return is_finished


def _assign_new_ids(run: EvalLog, replaces_verdicts: bool) -> None:
    """Make the log a new one, since `eval-set` keeps one for each task id and deletes the others.

    It keeps the old task id only where it goes on with an unfinished run and holds all that the
    old log does. The sweep then resumes from it, and pays for no answer twice.
    """
    spec = run.eval
    lineage = {"regraded_from": spec.eval_id, "first_task_id": first_task_id(spec)}
    spec.metadata, spec.eval_id = (spec.metadata or {}) | lineage, uuid.uuid4().hex
    if replaces_verdicts or run.status == "success":
        spec.task_id = uuid.uuid4().hex


def _finalize_log(run: EvalLog) -> EvalLog:
    """Give the log its metrics, and the status that tells `eval-retry` what is left to do."""
    recompute_metrics(run)
    errors = [sample.error for sample in run.samples or [] if sample.error]
    if run.results:
        run.results.total_samples = planned_samples(run)
        run.results.completed_samples = len(run.samples or []) - len(errors)
    run.stats.completed_at = datetime.now(UTC).isoformat()
    if len(answered(run)) >= planned_samples(run):
        run.status, run.error = ("error", errors[0]) if errors else ("success", None)
    elif run.status == "started":
        run.status = "cancelled"
    # `eval-retry` asks again only after an error, and an outage that met the time limit is none.
    timed_out = [
        sample.uuid
        for sample in answered(run)
        if sample.uuid and Cause.OUTAGE_UNTIL_LIMIT in (s.cause for s in scores_in(sample).values())
    ]
    why = ProvenanceData(author="clinical-evals", reason="The model's provider was down.")
    return invalidate_samples(run, timed_out, why) if timed_out else run


def _summarise(run: EvalLog, destination: str) -> Regraded:
    """Count the answers of a log that has been written to `destination`."""
    expected = {scorer.name for scorer in run.eval.scorers or []} & {*clinical_scorers.__all__}
    tally, unanswered = RunTally(is_regraded=True), Counter[Cause | None]()
    graded = corrected = 0
    for sample in answered(run):
        scores = scores_in(sample)
        tally.add(str(sample.id), scores)
        if main := next(iter(scores.values()), None):
            corrected += sum(bool(verdict.correction) for verdict in main.grading.verdicts)
            unanswered[main.cause] += not main.values["answered"]
        graded += expected <= scores.keys() and all(each.is_graded for each in scores.values())
    return Regraded(
        log=destination,
        planned=planned_samples(run),
        graded=graded,
        unanswered=unanswered.total(),
        outages=unanswered[Cause.OUTAGE] + unanswered[Cause.OUTAGE_UNTIL_LIMIT],
        crashes=unanswered[Cause.CRASH],
        ungraded=tally.answers - graded - unanswered.total(),
        unfinished=planned_samples(run) - tally.answers,
        reasons=sorted({detail for each in tally.ungraded.values() for _, detail in each}),
        corrected=corrected,
        notes=tally.notes(destination),
    )
