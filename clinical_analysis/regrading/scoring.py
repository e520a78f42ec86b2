"""Running our scorers on a log again, and keeping what any other scorer gave."""

import contextlib
from collections.abc import AsyncIterator, Container

from inspect_ai import score_async
from inspect_ai.log import EvalLog, EvalResults, EvalSample

from clinical_analysis.regrading.planning import Regrading
from clinical_analysis.regrading.stopped_runs import answered, reinstate, was_cut_short
from clinical_analysis.runs.usage import by_scorer
from clinical_evals.blocking import wait_for
from clinical_evals.judging.trial import check_judges
from clinical_evals.scoring.sample_store import LOOKED_UP, PENDING_VOTES
from clinical_evals.scoring.stored import grading_in, scores_in


def score(run: EvalLog, plan: Regrading, cache_scope: str, checks_judges: bool) -> bool:
    """Score in place. False after Ctrl-C, when only the finished samples have new scores."""
    samples, finished = answered(run), set[int]()
    looking_up = {name for name, scorer in plan.scorers.items() if scorer.looks_up}
    for sample in samples:
        if looking_up <= plan.outdated:  # an earlier release also chose the sources' passages
            sample.store.pop(LOOKED_UP, None)
        _forget(sample, plan.afresh)
        sample.events = [e for scorer, e in by_scorer(sample.events) if scorer not in plan.afresh]
    earlier = {(sample.id, sample.epoch): scores_in(sample) for sample in samples}
    for name, scorer in plan.scorers.items():
        scorer.judges_of, scorer.cache_scope = plan.panels.__getitem__, cache_scope
        scorer.earlier = {key: s[name].grading for key, s in earlier.items() if name in s}

    @contextlib.asynccontextmanager
    async def opened(position: int) -> AsyncIterator[EvalSample]:
        sample = samples[position]
        # The calls behind the verdicts that are kept stay in the transcript, but not their sums.
        events = [e for e in sample.events if not (e.event == "score" and e.scorer in plan.scorers)]
        draft = sample.model_copy(update={"events": events, "scores": None})
        yield draft
        samples[position] = _merge(sample, draft, plan)
        finished.add(position)

    # With the roles, Inspect would want every old judge's key.
    spec = run.eval.model_copy(update={"model_roles": None, "scorers": None})
    header = run.model_copy(update={"eval": spec, "samples": None, "reductions": None})
    header.results = EvalResults(total_samples=len(samples))

    async def ask() -> None:
        scorers = list(plan.scorers.values())
        if checks_judges:
            role, judges = next(iter(plan.panels.items()))
            await check_judges(judges, role, "--judge.", scorers[0].batch)
        await score_async(
            header, scorers, model="none/none", action="append", copy=False, samples=opened
        )

    with contextlib.suppress(KeyboardInterrupt):
        wait_for(ask)
    scored = {(sample.id, sample.epoch): sample for sample in samples}
    run.samples = [scored.get((sample.id, sample.epoch), sample) for sample in run.samples or []]
    current = {scorer.name: scorer for scorer in header.eval.scorers or []}  # with today's metrics
    run.eval.scorers = [current.get(scorer.name, scorer) for scorer in run.eval.scorers or []]
    return len(finished) == len(samples)


def _merge(sample: EvalSample, draft: EvalSample, plan: Regrading) -> EvalSample:
    """Give the newly scored draft the sample's other scores, after ours."""
    _forget(sample, plan.scorers)
    draft.scores = (draft.scores or {}) | (sample.scores or {})
    draft.store = sample.store
    if was_cut_short(draft):
        reinstate(draft)
    return draft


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
