"""What a regrading has to do: who judges, and which scorers keep their earlier verdicts."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from inspect_ai.log import EvalLog
from inspect_ai.model import GenerateConfig, ModelConfig

from clinical_analysis.regrading.stopped_runs import answered, lacks_answers
from clinical_analysis.runs.benchmarks import scorer_named
from clinical_evals.errors import InputError
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.panel import (
    DEFAULT_JUDGES,
    Role,
    default_judges,
    model_name,
    require_consent,
    seat_judges,
    seated,
)
from clinical_evals.judging.settings import foreign_addresses, reply_settings
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.stored import Grading, GradingSettings, scores_in
from clinical_evals.tasks.provenance import Provenance, refuse_other_look_ups


class Regrading(NamedTuple):
    """The plan of one regrading."""

    scorers: Mapping[str, JudgeScorer]
    """By name, with the main one first."""
    outdated: frozenset[str]
    """The scorers whose earlier verdicts were given under other instructions."""
    afresh: frozenset[str]
    """Those, and the scorers that have new judges. None of their earlier verdicts counts."""
    roles: Mapping[str, ModelConfig | list[ModelConfig]]
    """The model roles for the new log's header."""
    panels: Mapping[Role, list[Judge]]
    """By role, with the main scorer's first."""


def plan_regrading(
    run: EvalLog, provenance: Provenance, new_judges: list[ModelConfig], allowed: Collection[str]
) -> Regrading:
    """Make the plan, or refuse if it would send text or a key where the user has not agreed to."""
    scorers, samples = _scorers(run, provenance.scorer), answered(run)
    gradings = [scored.grading for sample in samples for scored in scores_in(sample).values()]
    roles, outdated = dict(run.eval.model_roles or {}), set[str]()
    seats = [scorer.role for scorer in scorers.values() if scorer.role]
    named = {role for role in seats if seated(roles, role)}
    for name, scorer in scorers.items():
        own = [grading for grading in gradings if grading.scorer == name]
        now = scorer.settings(samples[0].metadata)
        # The header speaks for a scorer that has no scores yet, and may have left pending votes.
        before: Sequence[GradingSettings] = own or [provenance.settings.get(name, now)]
        changed = {setting for settings in before for setting in settings.differences(now)}
        refuse_other_look_ups(list(changed))
        if "prompt_hash" in changed or any(grading.older_rule for grading in own):
            outdated.add(name)
        if (role := scorer.role) and own:
            listed = seated(roles, role) or [ModelConfig(model=m) for m in DEFAULT_JUDGES[role]]
            if others := _unlisted_judges(listed, own[-1]):
                roles[role] = others if others[1:] else others[0]
                named.discard(role)

    afresh, main_role = set(outdated), seats[0]
    if new_judges:  # they take the main scorer's role, and the work of the scorers that borrow it
        roles[main_role] = new_judges if new_judges[1:] else new_judges[0]
        afresh |= {name for name, scorer in scorers.items() if scorer.role in (main_role, None)}
        named.add(main_role)
    judges = {role: seated(roles, role) or default_judges(role) for role in seats}
    recorded = [model for role in seats[bool(new_judges) :] for model in judges[role]]
    _refuse_foreign_addresses(run, recorded, allowed)
    looks_up = any(scorer.looks_up for scorer in scorers.values())
    require_consent((sample.metadata for sample in samples), seats, looks_up, named)
    panels = {role: seat_judges(role, models) for role, models in judges.items()}
    return Regrading(scorers, frozenset(outdated), frozenset(afresh), roles, panels)


def _scorers(run: EvalLog, main: str) -> dict[str, JudgeScorer]:
    """Make our scorers again, with the options that the run gave them."""
    listed = sorted(run.eval.scorers or [], key=lambda scorer: scorer.name != main)
    try:
        made = [scorer_named(scorer.name, **scorer.options or {}) for scorer in listed]
    except InputError as error:
        raise InputError(
            f"{run.location} cannot be graded with its run's options. {error.message} Regrade it "
            "from the folder in which it was run, with that run's files in place."
        ) from None
    scorers = {scorer.name: scorer for scorer in made if scorer}
    if main not in scorers:
        raise InputError(f"{run.location} has lost its scorer {main}. Regrade the run's own log.")
    return scorers


def _unlisted_judges(listed: Sequence[ModelConfig], grading: Grading) -> list[ModelConfig]:
    """The judges that really graded, if the header lists others, as after `inspect score`."""
    judged = [(model_name(name), grading.judge_settings.get(name, {})) for name in grading.judges]
    if judged == [(judge.model, reply_settings(judge.config)) for judge in listed]:
        return []
    return [ModelConfig(model=m, config=GenerateConfig.model_validate(s)) for m, s in judged]


def _refuse_foreign_addresses(
    run: EvalLog, judges: Sequence[ModelConfig], allowed: Collection[str]
) -> None:
    """Anyone can write a log, so an address in it gets no key until the user has named it."""
    spec, models = run.eval, list(judges)
    if lacks_answers(run):  # we will advise `eval-retry`, which calls the model under test
        config = spec.model_generate_config.merge(run.plan.config)
        url, arguments = spec.model_base_url, spec.model_args
        models.append(ModelConfig(model=spec.model, config=config, base_url=url, args=arguments))
    foreign = {
        address: model.model
        for model in models
        for address in foreign_addresses(model)
        if address not in allowed
    }
    if foreign:
        listed = "".join(f"\n- {model} at {address}" for address, model in foreign.items())
        options = " ".join(f"--allow-address {shlex.quote(address)}" for address in foreign)
        raise InputError(
            f"Going on with {run.location} would send your API key to an address that only the "
            f"log names. Nothing has been sent.{listed}\nIf you trust it, add: {options}"
        )
