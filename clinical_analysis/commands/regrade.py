"""Finishing a run's grading, or grading its answers afresh. No answer is ever generated."""

import contextlib
import re
import uuid
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import fsspec
from inspect_ai import score_async
from inspect_ai.log import EvalLog, EvalSample, recompute_metrics, write_eval_log
from inspect_ai.model import ModelConfig

from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.logs.benchmarks import benchmark_of, routine_named
from clinical_analysis.logs.runs import Location, planned_samples, read_log, scores_of
from clinical_analysis.output.terminal import warn
from clinical_evals.blocking import wait_for
from clinical_evals.errors import InputError
from clinical_evals.records import Record
from clinical_evals.undocumented.recovery import reinstate, restore_store, was_cut_short
from clinical_scorers.judging.check import check_judges
from clinical_scorers.judging.judge import Judge
from clinical_scorers.judging.ledger import drop_votes, return_votes
from clinical_scorers.judging.panel import DEFAULT_JUDGES, Role, model_name, names, panel_of
from clinical_scorers.judging.verdicts import Grading
from clinical_scorers.running.provenance import (
    Provenance,
    is_benchmark_result,
    judge_warnings,
    system_name,
)
from clinical_scorers.scorers.kept import ANSWER, CLAIMS, LOOKED_UP
from clinical_scorers.scorers.routine import Routine
from clinical_scorers.stored import grading_in, stored_answer

_RECOVER = "After a kill, run `inspect log recover` and regrade its log, which has more answers."


class Regraded(Record):
    log: str
    planned: int
    graded: int
    unanswered: int
    ungraded: int
    unfinished: int
    """Questions that the run never got to answer."""
    reasons: list[str]


def regrade(
    log: Location, output: Location | None = None, *, judges: Sequence[str] = ()
) -> Regraded:
    """Write a new log with the missing verdicts, or with all new ones from `judges`."""
    run, provenance = read_log(log)
    destination = _destination(str(log), output)
    main = benchmark_of(provenance).scorer()
    routines = {
        scorer.name: routine
        for scorer in run.eval.scorers or []
        if (routine := routine_named(scorer.name, **scorer.options or {}))
    }
    if run.status == "started":
        warn(f"{log} is of a run that is going on or was killed. {_RECOVER}")
    for sample in run.samples or []:
        restore_store(sample, [ANSWER, LOOKED_UP, CLAIMS])
    answered = [sample for sample in run.samples or [] if _solver_ended(sample)]
    unfinished = [sample for sample in run.samples or [] if not _solver_ended(sample)]
    if not answered:
        raise InputError(f"{log} holds no answers. {_RECOVER}")

    # New judges take the main scorer's role, and the work of the scorers that borrow it.
    afresh = [n for n, r in routines.items() if judges and r.description.role in (main.role, None)]
    gradings: dict[str, Grading] = {}
    for sample in answered:
        earlier = [scored.grading for scored in scores_of(sample, log).values()]
        _refuse_other_wording(log, sample, [g for g in earlier if g.scorer not in afresh], routines)
        gradings |= {grading.scorer: grading for grading in earlier}
        _restock(sample, earlier, routines)
        drop_votes(sample, afresh)
    roles = _judges_on_record(run, provenance, gradings, routines.values())
    if judges:
        roles[main.role] = judge_configs(judges)

    run.samples = answered
    panels = {role: panel_of(role, roles[role]) for role in DEFAULT_JUDGES if role in roles}
    _score(run, routines, panels, check=main.role if judges else None)
    seated = {role: names(panel) for role, panel in panels.items()}
    run.samples += unfinished
    run.eval.model_roles = {
        role: configs if configs[1:] else configs[0] for role, configs in roles.items()
    }
    warnings = judge_warnings(main, system_name(run.eval), seated[main.role])
    run.eval.metadata = (run.eval.metadata or {}) | {
        "judges": {role: list(judge_names) for role, judge_names in seated.items()},
        "benchmark_result": is_benchmark_result(provenance.data, seated[main.role]),
        "warnings": [*provenance.data.warnings, *warnings],
        "regraded_from": run.eval.eval_id,
    }
    _close(run, finished=len(answered) >= planned_samples(run))
    write_eval_log(run, destination)
    return _summary(run, destination, main.name)


def _destination(log: str, output: Location | None) -> str:
    """A place that is free and can be written, found before any judge is paid."""
    stem = re.sub(r"(-regraded(-\d+)?)?\.\w+$", "", log)
    choices = [f"{stem}-regraded.eval", *(f"{stem}-regraded-{n}.eval" for n in range(2, 1000))]
    if output and not str(output).endswith((".eval", ".json")):
        raise InputError(f"{output}: a log's name ends in .eval or .json. Change --output.")
    for choice in [str(output)] if output else choices:
        files, path = fsspec.url_to_fs(choice)
        if not files.exists(path):
            try:
                files.makedirs(path.rpartition("/")[0], exist_ok=True)
                files.touch(path)
                files.rm(path)
            except OSError as error:
                raise InputError(f"{choice} cannot be written ({error}). Give --output.") from None
            return choice
    raise InputError(f"{choice} exists already, and no log is overwritten. Give another --output.")


def _solver_ended(sample: EvalSample) -> bool:
    return ANSWER in sample.store or not was_cut_short(sample)


def _restock(sample: EvalSample, gradings: Iterable[Grading], routines: dict[str, Routine]) -> None:
    """Put back what earlier scores hold, so that scoring again asks only for what is missing."""
    for grading in gradings:
        return_votes(sample, grading)
        sample.store |= routines[grading.scorer].description.to_keep(grading)
        if ANSWER in sample.store and any(source.status for source in grading.answer.sources):
            looked_up = grading.answer.model_copy(update={"problem": None})
            sample.store[LOOKED_UP] = stored_answer(looked_up)


def _refuse_other_wording(
    log: Location, sample: EvalSample, kept: list[Grading], routines: dict[str, Routine]
) -> None:
    for grading in kept:
        if grading.instructions != routines[grading.scorer].description.wording(sample.metadata):
            raise InputError(
                f"{log}: {grading.scorer} was graded with another release's instructions, and "
                "old and new verdicts must not mix. Finish it with that release, or grade it "
                "afresh with --judge."
            )


def _judges_on_record(
    run: EvalLog, provenance: Provenance, gradings: dict[str, Grading], routines: Iterable[Routine]
) -> dict[str, list[ModelConfig]]:
    """Who really graded, with the header's settings where it has them, and any other roles."""
    roles = {
        role: bound if isinstance(bound, list) else [bound]
        for role, bound in (run.eval.model_roles or {}).items()
    }
    for scorer in (routine.description for routine in routines):
        if role := scorer.role:
            grading = gradings.get(scorer.name)
            judged = grading.judges if grading else provenance.judges.get(role, ())
            models = [model_name(judge) for judge in judged]
            if role not in roles or (models and models != [c.model for c in roles[role]]):
                roles[role] = [ModelConfig(model=name) for name in models or DEFAULT_JUDGES[role]]
    return roles


def _score(
    run: EvalLog, routines: dict[str, Routine], panels: dict[Role, list[Judge]], check: Role | None
) -> None:
    """Score in place with the suite's scorers, keeping what any other scorer gave."""
    recorded = {scorer.name: scorer for scorer in run.eval.scorers or []}
    samples = run.samples or []
    before = [sample.scores or {} for sample in samples]
    for routine in routines.values():
        routine.panels = panels.__getitem__

    async def score() -> None:
        if check:
            await check_judges(panels[check], check, "--judge.")
        scorers = list(routines.values())
        await score_async(run, scorers, model="none/none", action="overwrite", copy=False)

    run.eval.model_roles = None  # or Inspect would want every old judge's key
    for sample in samples:
        sample.scores = None
    # After Ctrl-C the verdicts that came back are still written.
    with contextlib.suppress(KeyboardInterrupt):
        wait_for(score)
    run.eval.scorers = sorted(recorded.values(), key=lambda scorer: scorer.name not in routines)
    for sample, old in zip(samples, before, strict=True):
        if sample.scores is None:
            sample.scores = {} if check else old
            continue
        _restock(
            sample,
            [scored.grading for scored in scores_of(sample, run.location).values()],
            routines,
        )
        drop_votes(sample, routines)
        sample.scores |= {name: score for name, score in old.items() if not grading_in(score)}
        if was_cut_short(sample):
            reinstate(sample, sample.store[ANSWER].get("text", ""))


def _close(run: EvalLog, finished: bool) -> None:
    recompute_metrics(run)
    if run.results:
        run.results.total_samples = planned_samples(run)
        run.results.completed_samples = sum(not sample.error for sample in run.samples or [])
    run.eval.eval_id = uuid.uuid4().hex
    run.stats.completed_at = datetime.now(UTC).isoformat()
    if finished:
        run.status, run.error = "success", None
    elif run.status == "started":
        run.status = "cancelled"


def _summary(run: EvalLog, destination: str, main: str) -> Regraded:
    samples = [scores_of(s, destination) for s in run.samples or [] if _solver_ended(s)]
    unanswered = sum(main in scores and not scores[main].values["answered"] for scores in samples)
    gaps = [[s for s in scores.values() if s.values["graded"] == 0] for scores in samples]
    ungraded = sum(bool(gap) or not scores for gap, scores in zip(gaps, samples, strict=True))
    return Regraded(
        log=destination,
        planned=planned_samples(run),
        graded=len(samples) - unanswered - ungraded,
        unanswered=unanswered,
        ungraded=ungraded,
        unfinished=planned_samples(run) - len(samples),
        reasons=sorted({scored.grading.why_ungraded() for gap in gaps for scored in gap}),
    )
