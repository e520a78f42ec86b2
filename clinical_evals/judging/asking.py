"""Asking judges: for a panel's votes on a brief, for anything else, or as a trial before a run."""

import contextlib
import dataclasses
import logging
import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import anyio
from inspect_ai.model import ModelOutput

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.failures import Failure, JudgeFailed, usable_text
from clinical_evals.judging.judge import Judge
from clinical_evals.judging.prompt import Brief, Call
from clinical_evals.judging.seating import JudgesOf, Role
from clinical_evals.judging.verdicts import Criterion, Verdict, Vote
from clinical_evals.keys import without_keys
from clinical_evals.problems import InputError

T = TypeVar("T")
Graded = tuple[Answer, Sequence[Verdict]]
"""The answer as the judges were shown it, and their verdicts."""

_LEAST_SOURCE_CHARACTERS = 1000  # with less, a "no" would be about the cut and not the answer

logger = logging.getLogger(__name__)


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
    votes: dict[str, dict[str, Vote]]
    """By judge and criterion. Each vote is added as it comes, so that a stopped run keeps it."""
    earlier: Sequence[Verdict] = ()
    """In a regrading, the verdicts whose votes still stand if the same is asked."""

    async def decide(
        self,
        answer: Answer,
        briefs: Sequence[Brief],
        rule: Callable[[Sequence[bool | None]], bool | None],
    ) -> list[Verdict]:
        """Ask all judges at once for the votes that are lacking, and return the rule's verdicts.

        Nobody is asked about an answer that has a problem.
        """
        criteria = [criterion for brief in briefs for criterion in brief.criteria]
        if answer.problem:
            return [Verdict(**dict(criterion), met=None) for criterion in criteria]
        self._keep_earlier_votes(criteria)
        await anyio.gather(*(self._ask(judge, brief) for judge in self.judges for brief in briefs))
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

    async def _ask(self, judge: Judge, brief: Brief) -> None:
        """Make all of one judge's calls for one brief."""
        votes = self.votes.setdefault(judge.name, {})
        decided = {id for id, vote in votes.items() if vote.met is not None}
        planned = _in_groups(brief.criteria, 1 if self.one_by_one else brief.per_call)
        lacking = [[c for c in group if c.id not in decided] for group in planned]
        if not (groups := [group for group in lacking if group]):
            return
        options = dataclasses.replace(self.options, shares_prefix=len(groups) > 1)
        in_batch = judge.batches(options)
        async with contextlib.nullcontext() if in_batch else judge.open_answers:
            if not in_batch:  # the provider caches the prefix only once a call has ended
                await self._vote(judge, brief, groups.pop(0), options)
            await anyio.gather(*(self._vote(judge, brief, group, options) for group in groups))

    async def _vote(
        self, judge: Judge, brief: Brief, criteria: Sequence[Criterion], options: Call
    ) -> None:
        """Make one call, and ask again about the criteria that it leaves undecided."""
        output, shown, failure = None, brief.only_for(criteria), Failure.OTHER
        try:
            output, shown = await _reply_that_fits(judge, shown, criteria, options)
            cast = shown.read_votes(usable_text(output, judge.name), criteria)
        except JudgeFailed as failed:
            failure = failed.kind
            cast = [Vote(met=None, reason=str(failed), cause=failed.cause)] * len(criteria)
        voter, votes = judge.model_behind(output), self.votes[judge.name]
        seat = None if voter == judge.name else judge.name
        origin = {"judge": voter, "in_place_of": seat, "shortened_to": shown.shortened_to}
        for criterion, vote in zip(criteria, cast, strict=True):
            votes[criterion.id] = vote.model_copy(update=origin)

        undecided = [criterion for criterion in criteria if votes[criterion.id].met is None]
        if output and undecided and (retry := options.next_attempt(failure)):
            # A reply that was cut off needs more room, and only if that fails a smaller task.
            size = math.ceil(len(undecided) / options.attempt) if failure is Failure.CUT_OFF else 1
            groups = _in_groups(undecided, size)
            await anyio.gather(*(self._vote(judge, brief, group, retry) for group in groups))


async def _reply_that_fits(
    judge: Judge, brief: Brief, criteria: Sequence[Criterion], options: Call
) -> tuple[ModelOutput, Brief]:
    """The reply, and the brief that fitted the judge's context. Each try cuts a third."""
    shown, characters = brief, len(brief.prefix)
    while True:
        try:
            return await judge.reply(shown.call_for(criteria, options)), shown
        except JudgeFailed as failed:
            if failed.kind is not Failure.TOO_LONG:
                raise
            refused_length = len(shown.prefix)
            while len(shown.prefix) >= refused_length:
                if (characters := characters * 2 // 3) < _LEAST_SOURCE_CHARACTERS:
                    raise
                shown = brief.shortened(characters)


def _in_groups(criteria: Sequence[Criterion], size: int | None) -> list[Sequence[Criterion]]:
    size = size or len(criteria) or 1
    return [criteria[n : n + size] for n in range(0, len(criteria), size)]


async def ask_until_usable(judge: Judge, call: Call, parse: Callable[[str], T]) -> T:
    """Ask for something other than votes. `parse` raises JudgeFailed for a reply that is no use."""
    while True:
        output = await judge.reply(call)
        try:
            return parse(usable_text(output, judge.name))
        except JudgeFailed as failed:
            if not (retry := call.next_attempt(failed.kind)):
                raise
            call = retry


# About 2,500 tokens in all, as for the longest of GPT-5's answers to PanCanBench.
_FILLER = " This sentence only makes the answer as long as a real one." * 160
_TRIAL = Brief(
    "Decide whether the answer meets the criterion.",
    [("answer", f"Water is wet.{_FILLER}")],
    [Criterion(id="1", text="The answer mentions water.")],
)
TRIAL_CALL = _TRIAL.call_for(_TRIAL.criteria, Call(urgent=True, cache=False))
"""The call of a real size that each judge must answer before a run."""


async def check_judges(
    judges: Sequence[Judge], role: Role, how_to_change: str, batch: bool = False
) -> None:
    """Give each judge the trial call. An error stops the run, and a poor reply warns.

    The error names every judge that failed. A missing key is found before any call is made.
    """
    for connects_only in (True, False):
        faults = ""
        for judge in judges:
            try:
                judge.client()
                if not connects_only:
                    await _give_trial(judge, batch)
            except JudgeFailed as failure:
                why = str(failure).rstrip(".")
                faults += f"The judge {judge.name} (role {role}) does not work: {why}.\n"
        if faults:
            raise InputError(
                f"{faults}The run did not start. Check the API key, the name and the limits, or "
                f"choose another judge with {how_to_change}"
            )


async def _give_trial(judge: Judge, batch: bool) -> None:
    output = await judge.reply(dataclasses.replace(TRIAL_CALL, batch=batch))
    said = without_keys(output.error or output.completion)
    # Inspect turns some errors into replies.
    if output.error or (not output.empty and output.stop_reason == "content_filter"):
        raise JudgeFailed(f"it refused a harmless prompt ({said[:300] or 'with a content filter'})")
    if _TRIAL.read_votes(said, _TRIAL.criteria)[0].met is None:
        logger.warning(
            f"The judge {judge.name} gave no usable verdict on a simple trial "
            f"({said.strip()[:120]!r}), so it may leave answers ungraded. Consider a larger "
            "model, or a server that enforces the reply's schema."
        )
    if judge.role == "fact_checkers" and not judge.searches:
        logger.warning(f"{judge.name} has no web search, so it checks facts from memory.")
