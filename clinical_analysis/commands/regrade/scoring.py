"""Running the suite's scorers on a log, and keeping what any other scorer gave."""

import contextlib
import copy
from collections.abc import AsyncIterator

from inspect_ai import score_async
from inspect_ai.log import EvalLog, EvalResults, EvalSample
from inspect_ai.scorer import Score
from pydantic import JsonValue

from clinical_analysis.commands.regrade.journal import Journal
from clinical_analysis.commands.regrade.work import Work, answered
from clinical_evals.blocking import wait_for
from clinical_evals.judging.check import check_judges
from clinical_evals.judging.ledger import drop_votes
from clinical_evals.scoring.sample_store import ANSWER
from clinical_evals.scoring.solver_failures import without_scorers
from clinical_evals.scoring.stored import grading_in
from clinical_evals.undocumented.recovery import on_set_durably, reinstate, was_cut_short


def score(run: EvalLog, work: Work, journal: Journal) -> bool:
    """Score in place. False after Ctrl-C, when only the finished samples have new scores."""
    if not work.routines:
        return True
    samples, finished = answered(run), set[int]()
    for routine in work.routines.values():
        routine.panels, routine.on_vote = work.panels.__getitem__, journal.add_vote
    for sample in samples:
        sample.scores = _without(work.afresh, sample)
        sample.events = without_scorers(sample.events, work.afresh)

    @contextlib.asynccontextmanager
    async def opened(position: int) -> AsyncIterator[EvalSample]:
        sample = samples[position]
        draft = sample.model_copy(update={"store": copy.deepcopy(sample.store), "scores": None})
        # The calls behind the verdicts that are kept stay in the transcript, but not their sums.
        draft.events = [
            e for e in sample.events if not (e.event == "score" and e.scorer in work.routines)
        ]

        def keep(key: str, value: JsonValue) -> None:
            draft.store[key] = value
            journal.add_value(sample, key, value)

        journal.replay(draft)
        on_set_durably.set(keep)  # each sample has a task, and so a context, of its own
        yield draft
        _adopt(sample, draft, work)
        finished.add(position)

    # With the roles, Inspect would want every old judge's key.
    spec = run.eval.model_copy(update={"model_roles": None, "scorers": None})
    header = run.model_copy(update={"eval": spec, "samples": None, "reductions": None})
    header.results = EvalResults(total_samples=len(samples))

    async def ask() -> None:
        if work.has_new_judges:
            await check_judges(work.panels[work.main.role], work.main.role, "--judge.")
        scorers = list(work.routines.values())
        await score_async(
            header, scorers, model="none/none", action="append", copy=False, samples=opened
        )

    try:
        wait_for(ask)
    except KeyboardInterrupt:
        return len(finished) == len(samples)
    except Exception:
        if journal.failure:  # it comes wrapped in the groups of the tasks that it stopped
            raise journal.failure from None
        raise
    current = {scorer.name: scorer for scorer in header.eval.scorers or []}  # with today's metrics
    run.eval.scorers = [current.get(scorer.name, scorer) for scorer in run.eval.scorers or []]
    return True


def _adopt(sample: EvalSample, draft: EvalSample, work: Work) -> None:
    scores = (draft.scores or {}) | _without(frozenset(work.routines), sample)
    for field, value in draft:
        setattr(sample, field, value)
    sample.scores = dict(sorted(scores.items(), key=lambda named: named[0] != work.main.name))
    drop_votes(sample, work.routines)
    if was_cut_short(sample):
        reinstate(sample, sample.store[ANSWER].get("text", ""))


def _without(scorers: frozenset[str], sample: EvalSample) -> dict[str, Score]:
    return {
        name: score
        for name, score in (sample.scores or {}).items()
        if not (grading := grading_in(score)) or grading.scorer not in scorers
    }
