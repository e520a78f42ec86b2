"""Putting back in a sample's store what its scores hold, so that only what is missing is asked."""

from inspect_ai.log import EvalSample

from clinical_analysis.commands.regrade.work import Work
from clinical_analysis.logs.runs import scores_of
from clinical_evals.answers.answer import Answer
from clinical_evals.judging.ledger import drop_votes, return_votes
from clinical_evals.scoring.sample_store import ANSWER, LOOKED_UP, without_look_ups
from clinical_evals.scoring.solver_failures import solver_failure, solver_outage
from clinical_evals.scoring.stored import stored_answer


def restock(sample: EvalSample, work: Work, log: str) -> None:
    if ANSWER in sample.store and solver_outage(sample.events):  # format 1 does not say so
        answer = Answer(problem=solver_failure(sample.events), outage=True)
        if not sample.store[ANSWER].get("text"):
            sample.store[ANSWER] = stored_answer(answer)
    if work.looks_up_afresh:
        _forget_look_ups(sample)
    # Backwards, so that the sources that stay are those which the main scorer was given.
    for name, scored in reversed(scores_of(sample, log).items()):
        grading = scored.grading
        if grading.instructions != work.wordings.get(name):
            continue
        return_votes(sample, grading)
        scorer = work.routines[name].description
        sample.store |= scorer.to_keep(grading)
        cited = (*grading.answer.sources, *grading.answer.uncited)
        # In format 1 the other scorers hold look-ups too, with texts that were cut in another way.
        if scorer.looks_up and any(source.status for source in cited):
            looked_up = grading.answer.model_copy(update={"problem": None})
            sample.store[LOOKED_UP] = stored_answer(looked_up)
    drop_votes(sample, work.afresh)


def _forget_look_ups(sample: EvalSample) -> None:
    """An earlier release cut their texts in another way."""
    sample.store[LOOKED_UP] = None  # if absent, it would be restored from the events
    if ANSWER in sample.store:
        answer = Answer.model_validate(sample.store[ANSWER])
        sample.store[ANSWER] = stored_answer(without_look_ups(answer))
