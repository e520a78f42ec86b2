"""What a sample's store keeps for good, so that grading again starts from the same material."""

from collections.abc import Sequence

from inspect_ai.log import transcript
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer, answer_in
from clinical_evals.answers.citation import Citation
from clinical_evals.per_run import per_run
from clinical_evals.scoring.description import Case, Description
from clinical_evals.scoring.solver_failures import solver_failure, solver_outage
from clinical_evals.scoring.stored import stored_answer
from clinical_evals.undocumented.recovery import first_set_in, set_durably

ANSWER = "clinical_evals:answer"
LOOKED_UP = "clinical_evals:looked_up"
CLAIMS = "clinical_evals:claims"

_FOUND_BY_LOOK_UP = {
    *("status", "note", "retracted"),
    *("real_title", "real_text", "from_library", "was_down"),
}


async def final_answer(state: TaskState) -> Answer:
    """The answer to grade: the one that was kept when grading first began, if it has."""
    if ANSWER in state.store:
        return Answer.model_validate(state.store.get(ANSWER))
    events = transcript().events
    if kept := first_set_in(events, [ANSWER]):
        answer = Answer.model_validate(kept[ANSWER])
    elif state.completed and (failure := solver_failure(events)):
        answer = Answer(problem=failure, outage=solver_outage(events))
    else:
        answer = answer_in(state)
    await keep(state, ANSWER, stored_answer(answer))
    return answer


@per_run
def _has_new_material() -> dict[str, bool]:
    """For each sample that this run has looked up."""
    return {}


async def looked_up_answer(state: TaskState, scorer: Description) -> Answer:
    """The final answer with its sources looked up, and with an outage as its problem.

    That is done once in a run, so that all scorers judge by the same material.
    """
    kept = state.store.get(LOOKED_UP)
    answer = earlier = Answer.model_validate(kept) if kept else await final_answer(state)
    if not kept or state.uuid not in _has_new_material():
        answer = (await scorer.looked_up(Case(state.input_text, earlier, state.metadata))).answer
        _has_new_material()[state.uuid] = bool(kept) and statuses(answer) != statuses(earlier)
        if answer != earlier:
            await keep(state, LOOKED_UP, stored_answer(answer))
    return with_outage(answer, answer.sources)


def has_new_material(state: TaskState) -> bool:
    """Whether a source that was down has now been read, so that earlier votes no longer count."""
    return _has_new_material()[state.uuid]


def statuses(answer: Answer) -> list[tuple[int, str | None]]:
    return [(source.number, source.status) for source in answer.sources]


def without_look_ups(answer: Answer) -> Answer:
    sources = (Citation(**s.model_dump(exclude=_FOUND_BY_LOOK_UP)) for s in answer.sources)
    return answer.model_copy(update={"sources": tuple(sources)})


def with_outage(answer: Answer, needed: Sequence[Citation]) -> Answer:
    outages = [source.note for source in needed if source.status == "unreachable"]
    return answer.model_copy(update={"problem": outages[0]}) if outages else answer


async def keep(state: TaskState, key: str, value: object) -> None:
    if state.completed:  # a solver may score a draft, and that is not the answer
        await set_durably(state.store, key, value)
