"""What a regrading has to do: who judges, and which scorers keep their earlier verdicts."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from inspect_ai.log import EvalLog

from clinical_analysis.commands.judge_options import judge_configs
from clinical_analysis.regrading.judges import (
    Roles,
    judge_options,
    judges_in,
    roles_on_record,
)
from clinical_analysis.regrading.stopped_runs import answered
from clinical_analysis.render.terminal import warn
from clinical_analysis.runs.benchmarks import measure_of, scorer_named
from clinical_analysis.runs.measures import Measure
from clinical_analysis.runs.runs import scores_of
from clinical_evals.errors import InputError
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.panel import Role, panel_of
from clinical_evals.privacy import is_private
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.stored import Scored
from clinical_evals.tasks.provenance import Provenance
from clinical_evals.tasks.retries import refuse_other_look_ups


class Regrading(NamedTuple):
    measure: Measure
    scorers: Mapping[str, JudgeScorer]
    """Those to run, by name."""
    prompt_hashes: Mapping[str, str]
    """The current prompt hash of each."""
    afresh: frozenset[str]
    """The scorers whose earlier verdicts do not count, because their judge or prompt is new."""
    roles: Roles
    panels: Mapping[Role, list[Judge]]
    has_new_judges: bool


def plan_regrading(run: EvalLog, provenance: Provenance, judges: Sequence[str]) -> Regrading:
    measure, scorers = measure_of(provenance), _scorers(run)
    evaluators = [scorer.evaluator for scorer in scorers.values()]
    library = next((each.library.sha256 for each in evaluators if each.library), None)
    refuse_other_look_ups(provenance, provenance.library and library, is_private())

    samples = answered(run)
    scores = [scores_of(sample, run.location) for sample in samples]
    gradings = [scored.grading for of_sample in scores for scored in of_sample.values()]
    roles = roles_on_record(run.eval, provenance, {g.scorer: g for g in gradings}, evaluators)
    hashes = {each.name: each.prompt_hash(samples[0].metadata) for each in evaluators}
    # The header speaks for a scorer that has no scores yet, and may have left votes in the stores.
    recorded = provenance.prompt_hashes | {measure.name: provenance.instructions}
    used = {(grading.scorer, grading.instructions) for grading in gradings}
    used |= {(name, recorded[name]) for name in recorded.keys() - dict(used).keys()}
    afresh = {name for name, earlier in used if hashes.get(name, earlier) != earlier}

    if judges:  # they take the main scorer's role, and the work of the scorers that borrow it
        roles[measure.role] = judge_configs(judges)
        afresh |= {each.name for each in evaluators if each.role in (measure.role, None)}
    else:
        if measure.name in afresh and any(measure.name in of_sample for of_sample in scores):
            _keep_reworded_main(run, measure, scores, roles)
            del scorers[measure.name], hashes[measure.name]
            afresh.remove(measure.name)
        for name in sorted(afresh - {measure.name}):
            warn(f"{name} has new instructions in this release, so it grades this log afresh.")
    seats = dict.fromkeys([measure.role, *(each.role for each in evaluators if each.role)])
    panels = {role: panel_of(role, judges_in(roles, role)) for role in seats}
    return Regrading(measure, scorers, hashes, frozenset(afresh), roles, panels, bool(judges))


def _scorers(run: EvalLog) -> dict[str, JudgeScorer]:
    try:
        named = [scorer_named(s.name, **s.options or {}) for s in run.eval.scorers or []]
    except InputError as error:
        raise InputError(
            f"{run.location} cannot be graded with its run's options. {error.message} Regrade it "
            "from the folder in which it was run, with that run's files in place."
        ) from None
    return {scorer.evaluator.name: scorer for scorer in named if scorer}


def _keep_reworded_main(
    run: EvalLog, measure: Measure, scores: Sequence[Mapping[str, Scored]], roles: Roles
) -> None:
    """Its old and new verdicts must never mix, and only the user can choose to pay for it anew."""
    name = measure.name
    said = f"{name} graded this log with another release's instructions"
    command = f"clinical-evals regrade {shlex.quote(run.location)} "
    command += judge_options(judges_in(roles, measure.role))
    if any(name not in s or s[name].values["graded"] == 0 for s in scores):
        raise InputError(
            f"{said}, so its gaps cannot be filled: old and new verdicts must not mix. Finish it "
            f"with that release, or grade it afresh with the judges on record:\n  {command}"
        )
    warn(f"{said}. It has no gaps, so it is kept as it is. To grade it afresh:\n  {command}")
