"""What a sample's store keeps for good, so that grading again starts from the same material."""

from inspect_ai.log import transcript
from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer, answer_in
from clinical_evals.lookup.resolve import resolve
from clinical_evals.undocumented.events import solver_failure
from clinical_evals.undocumented.recovery import first_set_in, set_durably
from clinical_scorers.stored import stored_answer

ANSWER = "clinical_evals:answer"
LOOKED_UP = "clinical_evals:looked_up"
CLAIMS = "clinical_evals:claims"


async def final_answer(state: TaskState) -> Answer:
    """The answer to grade: the one that was kept when grading first began, if it has."""
    if ANSWER in state.store:
        return Answer.model_validate(state.store.get(ANSWER))
    events = transcript().events
    if kept := first_set_in(events, [ANSWER]):
        answer = Answer.model_validate(kept[ANSWER])
    elif state.completed and (failure := solver_failure(events)):
        answer = Answer(problem=failure)
    else:
        answer = answer_in(state)
    await keep(state, ANSWER, stored_answer(answer))
    return answer


async def looked_up_answer(state: TaskState) -> Answer:
    """The final answer with its sources looked up, and with an outage as its problem."""
    kept = state.store.get(LOOKED_UP)
    earlier = Answer.model_validate(kept) if kept else await final_answer(state)
    answer = earlier.model_copy(update={"sources": await resolve(earlier.sources)})
    if answer != earlier:
        await keep(state, LOOKED_UP, stored_answer(answer))
    outages = [source.note for source in answer.sources if source.status == "unreachable"]
    return answer.model_copy(update={"problem": outages[0]}) if outages else answer


async def keep(state: TaskState, key: str, value: object) -> None:
    if state.completed:  # a solver may score a draft, and that is not the answer
        await set_durably(state.store, key, value)
