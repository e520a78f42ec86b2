"""The rubric items that cost each system most."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinical_analysis.render.page.questions import Question
from clinical_analysis.render.page.replies import AnswerView
from clinical_evals.judging.verdicts import Verdict


class Missed(NamedTuple):
    """A rubric item that a system missed."""

    question: Question
    item: Verdict
    reply: AnswerView
    """The first answer that missed it."""
    cost: float
    """What it took from the question's score out of 100, as a mean over the epochs."""
    met_by: Sequence[AnswerView]
    """One answer of each other system that met it."""


def costliest_items(questions: Sequence[Question]) -> dict[int | None, list[Missed]]:
    """By each system's place, its own misses. Under None are those of every system.

    The costliest come first, and of equals, those that more of the other systems met.
    """
    missed = defaultdict(list)
    for question in questions:
        for item in question.rubric:
            if (item.points or 0) > 0:
                for place, miss in _misses(question, item):
                    missed[place].append(miss)
    return {
        place: sorted(misses, key=lambda miss: (-miss.cost, -len(miss.met_by)))
        for place, misses in missed.items()
    }


def _misses(question: Question, item: Verdict) -> Iterator[tuple[int | None, Missed]]:
    missed_by: dict[int, list[AnswerView]] = defaultdict(list)
    met_by: dict[int, AnswerView] = {}
    for reply in question.replies:
        if reply.result.answer and (met := reply.verdicts[item.id].met) is not None:
            if met:
                met_by.setdefault(reply.rank_index, reply)
            else:
                missed_by[reply.rank_index].append(reply)
    is_shared = not met_by and len(missed_by) == len(question.cells) > 1
    for place, (first, *more) in missed_by.items():
        share = 100 * (item.points or 0) / first.points[1]
        if is_shared:
            yield None, Missed(question, item, first, share, ())
            return
        others = [reply for reply in met_by.values() if reply.run is not first.run]
        cost = round(share * (1 + len(more)) / first.run.epochs, 9)
        yield place, Missed(question, item, first, cost, others)
