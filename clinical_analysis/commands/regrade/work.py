"""What a regrading has to do: who judges, and which scorers go on, start afresh or are left."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from inspect_ai.log import EvalLog, EvalSample

from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.commands.regrade.judges import (
    Roles,
    judge_options,
    judges_in,
    roles_on_record,
)
from clinical_analysis.logs.benchmarks import benchmark_of, routine_named
from clinical_analysis.logs.results import Scored, planned_samples
from clinical_analysis.logs.runs import scores_of
from clinical_analysis.output.terminal import warn
from clinical_evals.errors import InputError
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.panel import Role, panel_of
from clinical_evals.scoring.description import Description, MainScorer
from clinical_evals.scoring.judge_scorer import Routine
from clinical_evals.scoring.sample_store import ANSWER
from clinical_evals.scoring.stored import FORMAT
from clinical_evals.tasks.provenance import Provenance
from clinical_evals.undocumented.recovery import was_cut_short


class Work(NamedTuple):
    main: MainScorer
    routines: Mapping[str, Routine]
    """The suite's scorers that are to be run."""
    wordings: Mapping[str, str]
    """Theirs, in this release."""
    afresh: frozenset[str]
    """Those of them whose earlier verdicts do not count."""
    looks_up_afresh: bool
    untouched: frozenset[str]
    """Scorers that have been reworded since, and whose scores are kept as they are."""
    roles: Roles
    panels: Mapping[Role, list[Judge]]
    has_new_judges: bool


def answered(run: EvalLog) -> list[EvalSample]:
    """The samples whose solver came to an end."""
    return [s for s in run.samples or [] if ANSWER in s.store or not was_cut_short(s)]


def work_on(run: EvalLog, provenance: Provenance, judges: Sequence[str], log: str) -> Work:
    main = benchmark_of(provenance).scorer(provenance.grading, provenance.evidence)
    routines = _routines(run, log)
    scorers = {name: routine.description for name, routine in routines.items()}
    _refuse_other_library(scorers.values(), provenance, log)
    wordings = {name: s.wording(answered(run)[0].metadata) for name, s in scorers.items()}
    scores = [scores_of(sample, log) for sample in answered(run)]
    gradings = [scored.grading for of_sample in scores for scored in of_sample.values()]
    latest = {grading.scorer: grading for grading in gradings}
    roles = roles_on_record(run.eval, provenance, latest, scorers.values())

    reworded = {g.scorer for g in gradings if wordings.get(g.scorer) not in (None, g.instructions)}
    # Without a score to go by, a sample may still hold votes and look-ups of an earlier release.
    in_doubt = {name for name, s in scorers.items() if s.looks_up and provenance.format < FORMAT}
    if provenance.instructions != wordings.get(main.name, provenance.instructions):
        in_doubt.add(main.name)
    in_doubt -= latest.keys()
    # New judges take the main scorer's role, and the work of the scorers that borrow it.
    replaced = {name for name, s in scorers.items() if judges and s.role in (main.role, None)}

    command = f"clinical-evals regrade {shlex.quote(log)} "
    command += judge_options(judges_in(roles, main.role))
    untouched = frozenset(
        name
        for name in sorted(reworded - replaced)
        if _is_left(name, name == main.name, run, scores, command)
    )
    if judges:
        roles[main.role] = judge_configs(judges)
    seats = dict.fromkeys([main.role, *(scorer.role for scorer in scorers.values() if scorer.role)])
    outdated = (reworded | in_doubt) - untouched
    return Work(
        main=main,
        routines={name: routine for name, routine in routines.items() if name not in untouched},
        wordings={name: wording for name, wording in wordings.items() if name not in untouched},
        afresh=frozenset(outdated | replaced),
        looks_up_afresh=any(scorers[name].looks_up for name in outdated),
        untouched=untouched,
        roles=roles,
        panels={role: panel_of(role, judges_in(roles, role)) for role in seats},
        has_new_judges=bool(judges),
    )


def _routines(run: EvalLog, log: str) -> dict[str, Routine]:
    try:
        named = [routine_named(s.name, **s.options or {}) for s in run.eval.scorers or []]
    except InputError as error:
        raise InputError(
            f"{log} cannot be graded with its run's options. {error.message} Regrade it from the "
            "folder in which it was run, with that run's files in place."
        ) from None
    return {routine.description.name: routine for routine in named if routine}


def _refuse_other_library(scorers: Iterable[Description], provenance: Provenance, log: str) -> None:
    libraries = {scorer.library.sha256 for scorer in scorers if scorer.library}
    if provenance.library and libraries - {provenance.library}:
        raise InputError(
            f"The library of {log} has changed since the run, and one log must not hold two "
            "versions. Put the earlier file back, or start a new run with `inspect eval`."
        )


def _is_left(
    name: str, is_main: bool, run: EvalLog, scores: Sequence[Mapping[str, Scored]], command: str
) -> bool:
    """Whether a reworded scorer is left as it is. Its old and new verdicts must never mix."""
    said = f"{name} graded this log with another release's instructions"
    has_gaps = any(name not in s or s[name].values["graded"] == 0 for s in scores)
    if has_gaps and is_main:
        raise InputError(
            f"{said}, so its gaps cannot be filled: old and new verdicts must not mix. Finish it "
            f"with that release, or grade it afresh with the judges on record:\n  {command}"
        )
    # A retry adds scores in this release's wording.
    awaits_retry = len(scores) < planned_samples(run) or any(s.error for s in answered(run))
    if has_gaps or (awaits_retry and not is_main):
        warn(f"{said} and is not complete, so it is graded afresh.")
        return False
    warn(f"{said}. It has no gaps, so it is kept as it is. To grade it afresh:\n  {command}")
    return True
