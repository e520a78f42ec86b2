"""The one way to ask judges: material and yes/no criteria in, a verdict or a reason out."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence

import anyio
from inspect_ai.model import ModelOutput

from clinical_evals.judging.call import VERDICT_TOKENS, Call
from clinical_evals.judging.failures import JudgeFailed, TooLong
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.ledger import Ledger
from clinical_evals.judging.prompt import Brief, criteria_text
from clinical_evals.judging.replies import Reading, read_verdicts
from clinical_evals.judging.verdicts import Criterion, Verdict, Vote

ATTEMPTS = 3
_LEAST_SOURCE_CHARACTERS = 1000  # with less, a "no" would be about the cut and not the answer

Rule = Callable[[Sequence[bool | None]], bool | None]


async def ask(
    judges: Sequence[Judge],
    brief: Brief,
    groups: Sequence[Sequence[Criterion]],
    ledger: Ledger,
    *,
    batch: bool = False,
    search: bool = False,
    rule: Rule,
) -> tuple[Verdict, ...]:
    """Ask all judges at once, a call for each group, for the votes that the ledger lacks."""

    async def ask_judge(judge: Judge) -> None:
        missing = [[c for c in group if not ledger.has(judge.name, c.id)] for group in groups]
        if not (missing := [group for group in missing if group]):
            return
        call = Call(
            brief.prefix, shares_prefix=len(missing) > 1, batch=batch or None, search=search
        )
        calls = [functools.partial(_settle, judge, brief, call, g, ledger) for g in missing]
        batches = judge.batches(call)
        async with contextlib.nullcontext() if batches else judge.open_answers:
            if not batches:
                await calls.pop(0)()  # the provider caches the prefix only once a call has ended
            await _all(calls)

    await _all(functools.partial(ask_judge, judge) for judge in judges)
    verdicts = []
    for criterion in brief.criteria:
        votes = tuple(ledger.vote(judge.name, criterion.id) for judge in judges)
        met = rule([vote.met for vote in votes])
        verdicts.append(Verdict(**dict(criterion), met=met, votes=votes))
    return tuple(verdicts)


def unasked(criteria: Iterable[Criterion]) -> tuple[Verdict, ...]:
    return tuple(Verdict(**dict(criterion), met=None) for criterion in criteria)


def again(call: Call, output: ModelOutput) -> Call:
    """The call to make after an unusable reply.

    Inspect's cache keeps the second attempt apart, so that a rerun pays for neither. The last goes
    past the cache, so that a rerun is not bound to fail again.
    """
    cut_off = not output.empty and output.stop_reason == "max_tokens"
    attempt, room = call.attempt + 1, call.room * (2 if cut_off else 1)
    return dataclasses.replace(call, attempt=attempt, fresh=attempt == ATTEMPTS, room=room)


def spoiled(output: ModelOutput) -> str | None:
    """Why nothing in this reply can be trusted, if that is so."""
    if output.empty:
        return "its reply was empty"
    return {
        "max_tokens": "its reply was cut off at the token limit",
        "content_filter": "it refused, or a content filter stopped it",
    }.get(output.stop_reason)


async def _settle(
    judge: Judge, brief: Brief, call: Call, criteria: Sequence[Criterion], ledger: Ledger
) -> None:
    call = dataclasses.replace(
        call, tail=criteria_text(criteria), reply_tokens=VERDICT_TOKENS * len(criteria)
    )
    try:
        output, shown, shortened_to = await _reply_to_what_fits(judge, brief, call)
    except JudgeFailed as failure:
        for criterion in criteria:
            ledger.enter(criterion.id, Vote(judge=judge.name, met=None, reason=str(failure)))
        return
    problem = spoiled(output)
    readings = {} if problem else read_verdicts(output.completion, shown.prefix)
    nothing = Reading(None, problem or f"it gave no verdict: {output.completion.strip()[:120]!r}")
    retries = []
    for criterion in criteria:
        met, reason = readings.get(criterion.id, nothing)
        vote = Vote(judge=judge.name, met=met, reason=reason, shortened_to=shortened_to)
        ledger.enter(criterion.id, vote)
        if met is None and call.attempt < ATTEMPTS:
            retry = again(call, output)
            retries.append(functools.partial(_settle, judge, brief, retry, [criterion], ledger))
    await _all(retries)


async def _reply_to_what_fits(
    judge: Judge, brief: Brief, call: Call
) -> tuple[ModelOutput, Brief, int | None]:
    """The reply, the brief that it is to, and the characters of source text if that was not all."""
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
    while brief.shorter and (characters := characters * 2 // 3) >= _LEAST_SOURCE_CHARACTERS:
        shorter = brief.shorter(characters)
        if len(shorter.prefix) < length:
            length = len(shorter.prefix)
            yield shorter, characters


async def _all(jobs: Iterable[Callable[[], Coroutine[None, None, None]]]) -> None:
    async with anyio.create_task_group() as group:
        for job in jobs:
            group.start_soon(job)
