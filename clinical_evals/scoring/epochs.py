"""Averaging a question's epochs."""

from typing import Self

from inspect_ai.scorer import Score, ScoreReducer, mean_score, score_reducer

from clinical_evals.registration import component


class _Mean(Score):
    def __deepcopy__(self, memo: object = None) -> Self:
        # Each update of the live metrics copies it for each key, only to replace its value.
        return self.__copy__()


@score_reducer
@component
def question() -> ScoreReducer:
    """The mean over a question's epochs, without the first epoch's verdicts.

    Inspect's own mean keeps them, which misleads, and costs a large run a quarter of its memory.
    The progress line shows the name after the metric's: "mean/question".
    """
    average = mean_score()

    def reduce(scores: list[Score]) -> Score:
        return _Mean(value=(average(scores) if scores[1:] else scores[0]).value)

    return reduce


@score_reducer
@component
def qmean() -> ScoreReducer:
    """The same, under the name that logs of formats 1 and 2 have."""
    return question()
