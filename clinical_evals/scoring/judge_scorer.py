"""The one path from an answer to a Score: read, look up, ask, record."""

import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

from inspect_ai.model import CachePolicy, ChatMessage
from inspect_ai.scorer import Score, Target
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.judging.asking import Graded, Panel
from clinical_evals.judging.prompt import Call
from clinical_evals.judging.seating import JudgesOf, Role, names, require_consent, run_judges
from clinical_evals.judging.verdicts import Evidence, GradingMode
from clinical_evals.lookup.library import Library
from clinical_evals.privacy import is_private, privacy_of
from clinical_evals.scoring.explanation import Outcome, escape_markdown, explain
from clinical_evals.scoring.sample_store import (
    PENDING_VOTES,
    final_answer,
    looked_up_answer,
    pending_votes,
    statuses,
)
from clinical_evals.scoring.stored import Grading, GradingSettings, Metadata, grading_in


@dataclass
class JudgeScorer:
    """An Inspect scorer made of two functions: `grade` asks, and `outcome` says what that means."""

    name: str
    role: Role | None
    """The role of its judges, or None if it borrows the main scorer's first judge."""
    grade: Callable[[Answer, TaskState, Panel], Awaitable[Graded]]
    outcome: Callable[[Grading], Outcome]
    prompt_hash: Callable[[Metadata], str]
    """Gives the hash of all that its judges are told about a sample."""
    joint_values: Callable[[Grading, Grading], Mapping[str, float | None]] | None = None
    """Gives further keys of the score, from the main scorer's grading and its own."""

    grading: GradingMode = "question"
    """Whether a judge gets one call for each item, or one for the question."""
    evidence: Evidence | None = None
    """Whether sources are looked up. None for a scorer that shows its judges none."""
    batch: bool = False
    library: Library | None = None

    # Only `regrade` sets these.
    judges_of: JudgesOf | None = None
    """Gives each role's judges, in place of the run's model roles."""
    earlier: Mapping[tuple[int | str, int], Grading] = field(default_factory=dict)
    """By sample id and epoch, a grading whose votes need not be asked for again."""
    cache_scope: str | None = None
    """If set, replies go into Inspect's cache, where the same command finds them after a kill."""

    @property
    def looks_up(self) -> bool:
        return self.evidence == "resolved"

    def role_for(self, metadata: Metadata) -> Role:
        """The role of its judges. `inspect score` gives only the sample to tell the main one by."""
        return self.role or ("jurors" if "rubric_instructions" in metadata else "grader")

    def settings(self, metadata: Metadata) -> GradingSettings:
        """What decides its verdicts, before any judge is seated."""
        return GradingSettings(
            prompt_hash=self.prompt_hash(metadata),
            grading=self.grading,
            evidence=self.evidence,
            library=self.library.sha256 if self.library else None,
            private=self.looks_up and is_private(),
        )

    async def __call__(self, state: TaskState, target: Target) -> Score:
        with privacy_of(state.metadata):
            if not self.judges_of:  # `inspect score` has no preflight to do this
                require_consent([state.metadata], [self.role_for(state.metadata)], self.looks_up)
            grading = await self._grade(state)
        gradings = map(grading_in, (state.scores or {}).values())  # of the scorers before this one
        return self.score(grading, state.messages, main=next(filter(None, gradings), None))

    async def _grade(self, state: TaskState) -> Grading:
        judges_of = self.judges_of or run_judges
        seated = judges_of(self.role_for(state.metadata))
        judges = seated if self.role else seated[:1]
        earlier = self.earlier.get((state.sample_id, state.epoch))
        standing = earlier.verdicts if earlier else ()
        if self.looks_up:
            before = earlier.answer if earlier else None
            answer = await looked_up_answer(state, self.name, self.library, before)
            if before and statuses(before) != statuses(answer):
                standing = ()  # their votes were cast on other material
        else:
            answer = await final_answer(state)

        options = Call(batch=self.batch, cache=self._cache(state))
        votes = pending_votes(state, self.name)
        panel = Panel(judges, judges_of, options, self.grading == "item", votes, standing)
        answer, verdicts = await self.grade(answer, state, panel)
        state.store.delete(PENDING_VOTES + self.name)
        if answer.problem and earlier and not earlier.answer.problem:
            return earlier  # an outage must not take away verdicts that are paid for
        return Grading(
            **self.settings(state.metadata).model_dump(exclude={"judges", "judge_settings"}),
            judges=names(judges),
            judge_settings={judge.name: judge.settings for judge in judges},
            scorer=self.name,
            searched=names([judge for judge in judges if judge.searches]),
            answer=answer,
            verdicts=tuple(verdicts),
        )

    def _cache(self, state: TaskState) -> CachePolicy | None:
        if not self.cache_scope:
            return None
        scopes = {"regrade": self.cache_scope, "sample": f"{state.sample_id}/{state.epoch}"}
        return CachePolicy(expiry="1W", scopes=scopes)

    def score(
        self, grading: Grading, messages: Sequence[ChatMessage], main: Grading | None = None
    ) -> Score:
        """Make a grading into a Score, with what all ours have: `answered` and `graded`."""
        outcome, is_answered = self.outcome(grading), bool(grading.answer.text)
        values = dict(outcome.values)
        if self.joint_values and main:
            values |= self.joint_values(main, grading)
        if not is_answered:
            values, outcome = dict.fromkeys(values), Outcome({}, False, "", {})
        values |= {"answered": is_answered, "graded": outcome.graded if is_answered else None}

        label, metadata = _label(grading, outcome), grading.as_metadata()
        remark = "" if outcome.graded else f": {escape_markdown(str(grading.problem))}"
        shown = next((m for m in reversed(messages) if m.role == "assistant"), None)
        if shown and is_answered:
            # This makes the viewer put the explanation in a sidebar beside the answer.
            metadata["scanner_references"] = [{"type": "message", "id": shown.id, "cite": "[M1]"}]
            remark += " [M1]"
        return Score(
            value={key: _round(value) for key, value in values.items()},
            answer=label,
            explanation=explain(label, remark, outcome, grading.answer),
            metadata=metadata,
        )


def _label(grading: Grading, outcome: Outcome) -> str:
    """The few words that stand for a score in the viewer's list."""
    if not grading.answer.text:
        return "unanswered"
    label = ": ".join(filter(None, ["" if outcome.graded else "ungraded", outcome.label]))
    if grading.answer.cut_off:
        label += ", cut off"
    if any(verdict.correction for verdict in grading.verdicts):
        label += ", corrected"
    return label


def _round(value: float | None) -> float:
    # The viewer does not round.
    if value is None:
        return math.nan
    rounded = round(value, 2)
    return int(rounded) if rounded == int(rounded) else rounded
