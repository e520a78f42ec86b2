"""Averaging a question's epochs."""

from inspect_ai.scorer import Score, ScoreReducer, mean_score, score_reducer

from clinical_evals.undocumented.registration import component


@score_reducer
@component
def qmean() -> ScoreReducer:
    """The mean over a question's epochs, without the first epoch's verdicts.

    Inspect's own mean keeps them, which misleads, and costs a large run a quarter of its memory.
    """
    average = mean_score()

    def reduce(scores: list[Score]) -> Score:
        return Score(value=average(scores).value)

    return reduce
