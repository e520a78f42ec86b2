"""Asking a panel of judges: briefs go in, and each judge's vote on each criterion comes out."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from typing import TypeVar

import anyio
from inspect_ai.model import ModelOutput

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.call import Call
from clinical_evals.judging.failures import JudgeFailed, TooLong, check_reply
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.panel import JudgesOf, names
from clinical_evals.judging.prompt import Brief, criteria_text
from clinical_evals.judging.replies import entries_by_id, no_vote, only_vote
from clinical_evals.judging.verdicts import Criterion, Verdict, Vote
from clinical_evals.keys import without_keys

T = TypeVar("T")

Votes = dict[str, Vote]
"""One judge's votes, by the criterion's id."""

_LEAST_SOURCE_CHARACTERS = 1000  # with less, a "no" would be about the cut and not the answer


@dataclasses.dataclass
class Panel:
    """One scorer's judges for one answer. It hides retries, pending votes and the cache."""

    judges: Sequence[Judge]
    judges_of: JudgesOf
    """Gives the judges of any other role."""
    options: Call
    """A call without a prompt. It says how to batch and cache."""
    one_by_one: bool
    """Whether each criterion gets a call of its own, as with `grading=item`."""
    votes: dict[str, Votes]
    """By judge, the votes so far. Each is added as it comes, so that a stopped run keeps it."""
    earlier: Sequence[Verdict] = ()
    """In a regrading, the verdicts whose votes still stand if the same is asked."""
    searched: tuple[str, ...] = ()
    """The judges that have been given web search."""

    async def decide(
        self,
        answer: Answer,
        briefs: Sequence[Brief],
        rule: Callable[[Sequence[bool | None]], bool | None],
        search: bool = False,
    ) -> list[Verdict]:
        """Ask all judges at once for the votes that are lacking, and return the rule's verdicts.

        Nobody is asked about an answer that has a problem.
        """
        criteria = [criterion for brief in briefs for criterion in brief.criteria]
        self.searched = names([judge for judge in self.judges if search and judge.searches])
        if answer.problem:
            return [Verdict(**dict(criterion), met=None) for criterion in criteria]
        self._keep_earlier_votes(criteria)
        if self.one_by_one:
            briefs = [dataclasses.replace(brief, per_call=1) for brief in briefs]
        call = dataclasses.replace(self.options, search=search)
        await _together(
            functools.partial(_ask, judge, brief, call, self.votes.setdefault(judge.name, {}))
            for judge in self.judges
            for brief in briefs
        )
        verdicts = []
        for criterion in criteria:
            cast = tuple(self.votes[judge.name][criterion.id] for judge in self.judges)
            met = rule([vote.met for vote in cast])
            verdicts.append(Verdict(**dict(criterion), met=met, votes=cast))
        return verdicts

    def _keep_earlier_votes(self, criteria: Sequence[Criterion]) -> None:
        asked = {(criterion.id, criterion.text) for criterion in criteria}
        for verdict in self.earlier:
            for vote in verdict.votes:
                if vote.met is not None and (verdict.id, verdict.text) in asked:
                    self.votes.setdefault(vote.seat, {})[verdict.id] = vote


async def ask_until_usable(judge: Judge, call: Call, parse: Callable[[str], T]) -> T:
    """Ask for something other than votes. `parse` raises JudgeFailed for a reply that is no use."""
    while True:
        output = await judge.reply(call)
        try:
            check_reply(output, judge.name)
            return parse(without_keys(output.completion))
        except JudgeFailed:
            if not call.may_retry_after(output):
                raise
        call = call.retry_after(output)


async def _ask(judge: Judge, brief: Brief, options: Call, votes: Votes) -> None:
    """Make all of one judge's calls for one brief."""
    decided = {id for id, vote in votes.items() if vote.met is not None}
    lacking = [[c for c in group if c.id not in decided] for group in brief.groups]
    if not (groups := [group for group in lacking if group]):
        return
    call = dataclasses.replace(options, shares_prefix=len(groups) > 1)
    jobs = [functools.partial(_vote, judge, brief, group, call, votes) for group in groups]
    in_batch = judge.batches(call)
    async with contextlib.nullcontext() if in_batch else judge.open_answers:
        if not in_batch:
            await jobs.pop(0)()  # the provider caches the prefix only once a call has ended
        await _together(jobs)


async def _vote(
    judge: Judge, brief: Brief, criteria: Sequence[Criterion], call: Call, votes: Votes
) -> None:
    """Make one call, and ask again about the criteria that it leaves undecided."""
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
        failed = Vote(judge=judge.name, met=None, reason=str(failure), cause=failure.cause)
        votes |= dict.fromkeys(call.ids, failed)
        return
    voter = judge.model_behind(output)
    origin = {
        "judge": voter,
        "in_place_of": None if voter == judge.name else judge.name,
        "shortened_to": shortened_to,
    }
    for criterion, vote in zip(criteria, _read(output, judge, shown, criteria), strict=True):
        votes[criterion.id] = vote.model_copy(update=origin)
    undecided = [criterion for criterion in criteria if votes[criterion.id].met is None]
    if undecided and call.may_retry_after(output):
        retry, groups = call.retry_after(output), call.regroup(output, undecided)
        await _together(functools.partial(_vote, judge, brief, g, retry, votes) for g in groups)


def _read(
    output: ModelOutput, judge: Judge, brief: Brief, criteria: Sequence[Criterion]
) -> list[Vote]:
    """Read the reply's vote on each criterion."""
    try:
        check_reply(output, judge.name)
    except JudgeFailed as failure:
        return [Vote(met=None, reason=str(failure), cause=failure.cause)] * len(criteria)
    reply = without_keys(output.completion)
    entries = entries_by_id(reply, brief.prefix + criteria_text(criteria))
    return [
        only_vote([brief.parse_verdict(entry, criterion) for entry in entries[criterion.id]])
        if entries[criterion.id]
        else no_vote(f"it gave no verdict: {reply.strip()[:120]!r}")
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


async def _together(jobs: Iterable[Callable[[], Coroutine[None, None, None]]]) -> None:
    async with anyio.create_task_group() as group:
        for job in jobs:
            group.start_soon(job)
