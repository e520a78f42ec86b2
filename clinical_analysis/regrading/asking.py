"""Running our scorers on a log again, with the verdicts that still stand and the right judges."""

import contextlib
from collections.abc import AsyncIterator, Collection, Container, Mapping, Sequence
from importlib.metadata import version

from inspect_ai import score_async
from inspect_ai.log import EvalLog, EvalResults, EvalSample
from inspect_ai.model import GenerateConfig, ModelConfig

from clinical_analysis.output.terminal import warn
from clinical_analysis.regrading.new_log import Checkpoint
from clinical_analysis.regrading.stopped_runs import answered, lacks_answers, reinstate
from clinical_analysis.runs.benchmarks import scorer_named
from clinical_analysis.runs.usage import by_scorer
from clinical_evals.event_loop import wait_for
from clinical_evals.judging import seating
from clinical_evals.judging.asking import check_judges
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.models import refuse_foreign_addresses, reply_settings
from clinical_evals.problems import InputError
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.scoring.sample_store import LOOKED_UP, PENDING_VOTES
from clinical_evals.scoring.stored import Grading, GradingSettings, grading_in, scores_in
from clinical_evals.tasks.provenance import (
    Provenance,
    judge_notes,
    model_under_test,
    refuse_other_look_ups,
    system_name,
)

_Scorers = Mapping[str, JudgeScorer]
"""By name, with the main one first."""


def ask_judges(
    run: EvalLog,
    provenance: Provenance,
    new_judges: list[ModelConfig],
    allowed: Collection[str],
    checkpoint: Checkpoint,
) -> bool:
    """Score the log in place, and record who graded it and how. False if Ctrl-C ended that early.

    It refuses first if that would send text or a key where the user has not agreed to.
    """
    spec, samples, scorers = run.eval, answered(run), _scorers(run, provenance.scorer)
    settings = {name: scorer.settings(samples[0].metadata) for name, scorer in scorers.items()}
    gradings = [scored.grading for sample in samples for scored in scores_in(sample).values()]
    outdated = _outdated(gradings, provenance, settings)
    panels = _seat_panels(run, scorers, gradings, new_judges, allowed)
    judges = {role: seating.names(seats) for role, seats in panels.items()}
    for name in sorted(outdated):
        warn(f"{name} has new instructions in this release, so it grades this log afresh.")

    afresh, role = set(outdated), next(iter(panels))
    if new_judges:  # they take the main scorer's role, and the work of the scorers that borrow it
        afresh |= {name for name, scorer in scorers.items() if scorer.role in (role, None)}
        for note in judge_notes(role, system_name(spec), judges[role], model_under_test(spec)):
            warn(str(note))
    for sample in samples:
        if all(name in outdated for name, scorer in scorers.items() if scorer.looks_up):
            sample.store.pop(LOOKED_UP, None)  # an earlier release also chose the passages
        _forget(sample, afresh)
        sample.events = [event for by, event in by_scorer(sample.events) if by not in afresh]
    scope, earlier = checkpoint.open(), {(s.id, s.epoch): scores_in(s) for s in samples}
    for name, scorer in scorers.items():
        scorer.judges_of, scorer.cache_scope = panels.__getitem__, scope
        scorer.earlier = {key: own[name].grading for key, own in earlier.items() if name in own}
    is_finished = _score(run, scorers, role, untried=panels[role] if new_judges else [])

    changes = {"suite_version": version("clinical-evals"), "settings": settings, "judges": judges}
    now = provenance.model_copy(update=changes)
    spec.task_version = now.task_version
    spec.metadata = (spec.metadata or {}) | now.model_dump(mode="json")
    return is_finished


def _scorers(run: EvalLog, main: str) -> _Scorers:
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


def _outdated(
    gradings: Sequence[Grading], provenance: Provenance, settings: Mapping[str, GradingSettings]
) -> set[str]:
    """The scorers whose earlier verdicts were given under other instructions than today's."""
    outdated = {grading.scorer for grading in gradings if grading.older_rule} & settings.keys()
    for name, now in settings.items():
        own: list[GradingSettings] = [grading for grading in gradings if grading.scorer == name]
        # The header speaks for a scorer that has no scores yet, and may have left pending votes.
        before = own or [provenance.settings.get(name, now)]
        changed = {setting for earlier in before for setting in earlier.differences(now)}
        refuse_other_look_ups(list(changed))
        if "prompt_hash" in changed:
            outdated.add(name)
    return outdated


def _seat_panels(
    run: EvalLog,
    scorers: _Scorers,
    gradings: Sequence[Grading],
    new_judges: list[ModelConfig],
    allowed: Collection[str],
) -> dict[seating.Role, list[Judge]]:
    """Seat each role's judges, the main scorer's first, and put them in the log's model roles."""
    seats = {name: scorer.role for name, scorer in scorers.items() if scorer.role}
    roles, order = dict(run.eval.model_roles or {}), list(seats.values())
    named = {role for role in order if seating.seated(roles, role)}
    latest = {seats[grading.scorer]: grading for grading in gradings if grading.scorer in seats}
    for role, grading in latest.items():
        defaults = [ModelConfig(model=model) for model in seating.DEFAULT_JUDGES[role]]
        if others := _unlisted_judges(seating.seated(roles, role) or defaults, grading):
            roles[role] = others if others[1:] else others[0]
            named.discard(role)
    if new_judges:
        roles[order[0]] = new_judges if new_judges[1:] else new_judges[0]
        named.add(order[0])
    judges = {role: seating.seated(roles, role) or seating.default_judges(role) for role in order}
    recorded = [model for role in order[bool(new_judges) :] for model in judges[role]]
    if lacks_answers(run):  # we will advise `eval-retry`, which calls the model under test
        recorded.append(_tested_model(run))
    refuse_foreign_addresses(recorded, allowed)
    looks_up = any(scorer.looks_up for scorer in scorers.values())
    seating.require_consent((sample.metadata for sample in answered(run)), order, looks_up, named)
    run.eval.model_roles = roles or None
    return {role: seating.seat_judges(role, models) for role, models in judges.items()}


def _unlisted_judges(listed: Sequence[ModelConfig], grading: Grading) -> list[ModelConfig]:
    """The judges that really graded, if the header lists others, as after `inspect score`."""
    judged = [(seating.model_name(j), grading.judge_settings.get(j, {})) for j in grading.judges]
    if judged == [(judge.model, reply_settings(judge.config)) for judge in listed]:
        return []
    return [ModelConfig(model=m, config=GenerateConfig.model_validate(s)) for m, s in judged]


def _tested_model(run: EvalLog) -> ModelConfig:
    spec = run.eval
    config, url = spec.model_generate_config.merge(run.plan.config), spec.model_base_url
    return ModelConfig(model=spec.model, config=config, base_url=url, args=spec.model_args)


def _score(run: EvalLog, scorers: _Scorers, role: seating.Role, untried: Sequence[Judge]) -> bool:
    """Run the scorers. False after Ctrl-C, when only the finished samples have new scores."""
    samples, finished = answered(run), dict[tuple[int | str, int], EvalSample]()

    @contextlib.asynccontextmanager
    async def opened(position: int) -> AsyncIterator[EvalSample]:
        sample = samples[position]
        # The calls behind the verdicts that are kept stay in the transcript, but not their sums.
        events = [e for e in sample.events if not (e.event == "score" and e.scorer in scorers)]
        yield (draft := sample.model_copy(update={"events": events, "scores": None}))
        _forget(sample, scorers)  # which leaves what any other scorer gave
        draft.scores, draft.store = (draft.scores or {}) | (sample.scores or {}), sample.store
        reinstate(draft)
        finished[sample.id, sample.epoch] = draft

    # With the roles, Inspect would want every old judge's key.
    spec = run.eval.model_copy(update={"model_roles": None, "scorers": None})
    header = run.model_copy(update={"eval": spec, "samples": None, "reductions": None})
    header.results, ours = EvalResults(total_samples=len(samples)), list(scorers.values())

    async def ask() -> None:
        await check_judges(untried, role, "--judge.", ours[0].batch)
        await score_async(
            header, ours, model="none/none", action="append", copy=False, samples=opened
        )

    with contextlib.suppress(KeyboardInterrupt):
        wait_for(ask)
    run.samples = [finished.get((sample.id, sample.epoch), sample) for sample in run.samples or []]
    current = {scorer.name: scorer for scorer in header.eval.scorers or []}  # with today's metrics
    run.eval.scorers = [current.get(scorer.name, scorer) for scorer in run.eval.scorers or []]
    return len(finished) == len(samples)


def _forget(sample: EvalSample, scorers: Container[str]) -> None:
    """Remove these scorers' scores, and any votes that they left pending."""
    sample.scores = {
        name: score
        for name, score in (sample.scores or {}).items()
        if not (grading := grading_in(score)) or grading.scorer not in scorers
    }
    sample.store = {
        key: value
        for key, value in sample.store.items()
        if not (key.startswith(PENDING_VOTES) and key.removeprefix(PENDING_VOTES) in scorers)
    }
