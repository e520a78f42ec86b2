"""Finishing a run's grading, or grading its answers afresh. No answer is ever generated."""

import contextlib
import shlex
import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from inspect_ai.log import EvalLog, ProvenanceData, invalidate_samples, recompute_metrics

from clinical_analysis.commands.regrade.destination import free_destination, write
from clinical_analysis.commands.regrade.journal import Journal
from clinical_analysis.commands.regrade.restocking import restock
from clinical_analysis.commands.regrade.scoring import score
from clinical_analysis.commands.regrade.summary import Regraded, summary
from clinical_analysis.commands.regrade.work import Work, answered, work_on
from clinical_analysis.logs.results import planned_samples
from clinical_analysis.logs.runs import Location, read_log
from clinical_analysis.output.terminal import warn
from clinical_evals.errors import InputError
from clinical_evals.judging.panel import names
from clinical_evals.scoring.sample_store import ANSWER, CLAIMS, LOOKED_UP
from clinical_evals.scoring.solver_failures import solver_outage
from clinical_evals.scoring.stored import FORMAT
from clinical_evals.tasks.header import record_judges, record_system
from clinical_evals.tasks.provenance import Provenance, system_name
from clinical_evals.tasks.resuming import task_version
from clinical_evals.undocumented.hooks import add_to_header
from clinical_evals.undocumented.recovery import can_be_recovered, restore_store


def regrade(
    log: Location, output: Location | None = None, *, judges: Sequence[str] = ()
) -> Regraded:
    """Write a new log with the missing verdicts, or with all new ones from `judges`."""
    with regrading(log, output, judges) as result:
        return result


@contextlib.contextmanager
def regrading(log: Location, output: Location | None, judges: Sequence[str]) -> Iterator[Regraded]:
    """The journal is kept until the block ends, so a result that nobody saw is not paid twice."""
    run, provenance = read_log(log)
    destination = free_destination(str(log), output)
    for sample in run.samples or []:
        restore_store(sample, [ANSWER, LOOKED_UP, CLAIMS])
    _check_for_answers(run, str(log))
    work = work_on(run, provenance, judges, str(log))
    for sample in answered(run):
        restock(sample, work, str(log))

    with Journal(run.eval.eval_id, work) as journal:
        is_complete = score(run, work, journal)
        _record(run, provenance, work)
        run = _closed(run)
        if not is_complete:
            journal.hand_on(run.eval.eval_id)
        write(run, destination)
        result = summary(run, destination, work)
        yield result
        if is_complete and not result.ungraded:
            journal.delete()


def _check_for_answers(run: EvalLog, log: str) -> None:
    advice = f"`inspect eval-retry {shlex.quote(log)}` asks the questions that it lacks."
    if can_be_recovered(run):
        advice = (
            f"After a kill, run `inspect log recover {shlex.quote(log)}` and regrade the log that "
            "it writes, which has more answers."
        )
    if not answered(run):
        raise InputError(f"{log} holds no answers. {advice}")
    if can_be_recovered(run):
        warn(f"{log} is of a run that is going on or was killed. {advice}")


def _record(run: EvalLog, provenance: Provenance, work: Work) -> None:
    spec, metadata = run.eval, answered(run)[0].metadata
    spec.model_roles = {
        role: configs if configs[1:] else configs[0] for role, configs in work.roles.items()
    } or None
    record_system(spec, system_name(spec))
    seated = {role: names(panel) for role, panel in work.panels.items()}
    record_judges(spec, work.main, provenance.data, seated)
    current = {"format": FORMAT, "suite_version": version("clinical-evals")}
    add_to_header(spec, current | {"regraded_from": spec.eval_id})
    if work.main.name not in work.untouched:
        add_to_header(spec, {"instructions": work.main.wording(metadata)})
    if not work.untouched:
        scorers = [routine.description for routine in work.routines.values()]
        spec.task_version = task_version(provenance, scorers, metadata)
    spec.eval_id = uuid.uuid4().hex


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
