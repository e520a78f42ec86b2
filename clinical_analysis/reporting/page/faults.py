"""What the systems get wrong, gathered over all questions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from clinical_analysis.reporting.page.questions import Question, Reply
from clinical_evals.judging.verdicts import Verdict

_MISSED_ITEMS = 10


class Missed(NamedTuple):
    """A rubric item, and the answers that missed it."""

    question: Question
    item: Verdict
    by: Sequence[Reply]
    judged: int

    @property
    def points_lost(self) -> float:
        return (self.item.points or 0) * len(self.by)

    @property
    def share(self) -> float:
        """Its part of the question's points, in per cent."""
        _, available = self.by[0].points
        return 100 * (self.item.points or 0) / available


class MostMissed(NamedTuple):
    shown: Sequence[Missed]
    total: int
    tied: int
    """How many of those left out lost as many points as the last one shown."""


def most_missed(questions: Sequence[Question]) -> MostMissed:
    """The items that lost the most points. Of equals, those that weigh most in their question."""
    missed = []
    for question in questions:
        answers = [(reply, reply.verdicts) for reply in question.replies if reply.result.answer]
        for item in question.rubric:
            mets = [(reply, verdicts[item.id].met) for reply, verdicts in answers]
            by = [reply for reply, met in mets if met is False]
            if by and (item.points or 0) > 0:
                missed.append(Missed(question, item, by, sum(met is not None for _, met in mets)))
    missed.sort(key=lambda each: (each.points_lost, each.share), reverse=True)
    shown, rest = missed[:_MISSED_ITEMS], missed[_MISSED_ITEMS:]
    tied = sum(each.points_lost == shown[-1].points_lost for each in rest)
    return MostMissed(shown, len(missed), tied)


def why_ungraded(replies: Sequence[Reply]) -> dict[str, str]:
    """For each scorer that left an answer ungraded, its commonest reason."""
    reasons: dict[str, Counter[str]] = defaultdict(Counter)
    for reply in replies:
        for name, scored in reply.result.scores.items():
            if reply.result.answer and scored.values["graded"] != 1:
                reasons[name][scored.grading.why_ungraded()] += 1
    return {name: counts.most_common(1)[0][0] for name, counts in reasons.items()}
