"""Asking a panel of judges: briefs go in, and each judge's vote on each criterion comes out."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Coroutine, Iterator, Sequence

import anyio
from inspect_ai.model import ModelOutput

from clinical_evals.judging.call import Call
from clinical_evals.judging.failures import JudgeFailed, TooLong
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.pending_votes import PendingVotes
from clinical_evals.judging.prompt import Brief, criteria_text
from clinical_evals.judging.replies import (
    Reading,
    agreed,
    entries_by_id,
    why_unusable,
)
from clinical_evals.judging.verdicts import Criterion, Vote
from clinical_evals.keys import without_keys

_LEAST_SOURCE_CHARACTERS = 1000  # with less, a "no" would be about the cut and not the answer


async def ask(
    judges: Sequence[Judge], briefs: Sequence[Brief], votes: PendingVotes, options: Call
) -> None:
    """Ask all judges at once for the votes that are lacking, and add them as they arrive.

    `options` is a call without a prompt. It says how to batch, search and cache.
    """

    async def ask_judge(judge: Judge, brief: Brief) -> None:
        lacking = [[c for c in g if not votes.is_decided(judge.name, c.id)] for g in brief.groups]
        if not (groups := [group for group in lacking if group]):
            return
        call = dataclasses.replace(options, shares_prefix=len(groups) > 1)
        jobs = [functools.partial(_vote, judge, brief, group, call, votes) for group in groups]
        in_batch = judge.batches(call)
        async with contextlib.nullcontext() if in_batch else judge.open_answers:
            if not in_batch:
                await jobs.pop(0)()  # the provider caches the prefix only once a call has ended
            await _together(jobs)

    await _together([functools.partial(ask_judge, j, brief) for j in judges for brief in briefs])


async def _vote(
    judge: Judge, brief: Brief, criteria: Sequence[Criterion], call: Call, votes: PendingVotes
) -> None:
    """One call. Each criterion that it leaves undecided is then asked again on its own."""
    call = dataclasses.replace(
        call,
        tail=criteria_text(criteria),
        shape=brief.shape,
        ids=tuple(criterion.id for criterion in criteria),
        reply_tokens=brief.verdict_tokens * len(criteria),
    )
    try:
        output, shown, shortened_to = await _reply(judge, brief.only_for(criteria), call)
    except JudgeFailed as failure:
        for criterion in criteria:
            votes.add(criterion.id, Vote(judge=judge.name, met=None, reason=str(failure)))
        return
    voter = judge.model_behind(output)
    retries = []
    for criterion, reading in zip(criteria, _read(output, judge, shown, criteria), strict=True):
        vote = Vote(
            judge=voter,
            in_place_of=None if voter == judge.name else judge.name,
            shortened_to=shortened_to,
            **reading._asdict(),
        )
        votes.add(criterion.id, vote)
        if vote.met is None and call.may_retry_after(output):
            retry = call.retry_after(output)
            retries.append(functools.partial(_vote, judge, brief, [criterion], retry, votes))
    await _together(retries)


def _read(
    output: ModelOutput, judge: Judge, brief: Brief, criteria: Sequence[Criterion]
) -> list[Reading]:
    if problem := why_unusable(output, judge.name):
        return [Reading(None, problem)] * len(criteria)
    reply = without_keys(output.completion)
    entries = entries_by_id(reply, brief.prefix)
    nothing = Reading(None, f"it gave no verdict: {reply.strip()[:120]!r}")
    return [
        agreed(
            [brief.parse_verdict(entry, criterion) for entry in entries[criterion.id]] or [nothing]
        )
        for criterion in criteria
    ]


async def _reply(judge: Judge, brief: Brief, call: Call) -> tuple[ModelOutput, Brief, int | None]:
    """The reply, the brief that fitted the judge's context, and what its sources were cut to."""
    shown, characters, shorter = brief, None, _ever_shorter(brief)
    while True:
        try:
            output = await judge.reply(dataclasses.replace(call, prefix=shown.prefix))
        except TooLong:
            if not (step := next(shorter, None)):
                raise
            shown, characters = step
        else:
            return output, shown, characters


def _ever_shorter(brief: Brief) -> Iterator[tuple[Brief, int]]:
    """A third less source text each time. The steps depend on nothing but the brief."""
    length = characters = len(brief.prefix)
    while (characters := characters * 2 // 3) >= _LEAST_SOURCE_CHARACTERS:
        shorter = brief.shortened(characters)
        if len(shorter.prefix) < length:
            length = len(shorter.prefix)
            yield shorter, characters


async def _together(jobs: Sequence[Callable[[], Coroutine[None, None, None]]]) -> None:
    if not jobs:
        return
    async with anyio.create_task_group() as group:
        for job in jobs:
            group.start_soon(job)
