"""Looking up an answer's sources, once for all the scorers that need them."""

from collections.abc import Sequence

from inspect_ai.solver import TaskState

from clinical_evals.answers.answer import Answer
from clinical_evals.lookup.library import Library
from clinical_evals.lookup.resolve import resolve
from clinical_evals.passages.choosing import with_passages
from clinical_evals.passages.paper import ELISION
from clinical_evals.per_run import per_run
from clinical_evals.problems import Cause, Problem
from clinical_evals.scoring.sample_store import LOOKED_UP, final_answer, keep_answer, pending_votes
from clinical_evals.sources.citation import Citation

_status_changes = per_run(dict[str, bool])
"""By the uuid of each sample that this run has looked up, whether a source's status changed."""


async def looked_up_answer(
    state: TaskState, scorer: str, library: Library | None, earlier: Answer | None
) -> Answer:
    """The final answer with its sources' statuses and passages, and any outage as its problem.

    A sample's first scorer looks them up, and the others find that in the store. A regrading
    starts from the `earlier` score's look-ups or the store's, and repeats only those that failed.
    """
    stored, changes = state.store.get(LOOKED_UP), _status_changes()
    answer = Answer.model_validate(stored) if stored else await final_answer(state)
    if not stored or state.uuid not in changes:
        if earlier and any(source.status for source in (*earlier.sources, *earlier.uncited)):
            answer = earlier.model_copy(update={"problem": None})
        before, answer = answer, await look_up(state.input_text, answer, library)
        changes[state.uuid] = statuses(answer) != statuses(before)
        if answer.sources or answer.uncited:
            await keep_answer(state, LOOKED_UP, answer)
    if changes[state.uuid]:
        pending_votes(state, scorer).clear()  # they were cast on other material
    return with_outage(answer, answer.sources)


async def look_up(question: str, answer: Answer, library: Library | None) -> Answer:
    """The answer with its sources' statuses, and the passages that jurors read of them."""
    sources = await resolve(answer.sources, library)
    uncited = tuple(
        entry.model_copy(update={"real_text": None, "full_text": None})
        for entry in await resolve(answer.uncited, library)
    )
    return with_passages(
        question, answer.model_copy(update={"sources": sources, "uncited": uncited})
    )


async def uncut_sources(answer: Answer, library: Library | None) -> list[Citation]:
    """The sources that were read, with all their text. A log holds only passages of a long one.

    One that is out of reach for now comes back as `unreachable`. One that is gone for good keeps
    its passages.
    """
    sources = []
    for source in (source for source in answer.sources if source.was_read):
        if ELISION in (source.real_text or ""):
            again = (await resolve([source.not_looked_up()], library))[0]
            if again.was_read:
                texts = {"real_text": again.real_text, "full_text": again.full_text}
                source = source.model_copy(update=texts)
            elif again.status == "unreachable" or again.was_down:
                source = again.model_copy(update={"status": "unreachable"})
        sources.append(source)
    return sources


def statuses(answer: Answer) -> list[tuple[object, ...]]:
    """What look-ups found. Votes that were cast on other findings do not stand."""
    return [(source.number, source.status, source.was_read) for source in answer.sources]


def with_outage(answer: Answer, needed: Sequence[Citation]) -> Answer:
    """An answer cannot be graded while a source that it needs is unreachable."""
    outages = [source.note for source in needed if source.status == "unreachable"]
    if not outages:
        return answer
    problem = Problem(kind=Cause.UNDECIDED, detail=outages[0] or "a source is unreachable")
    return answer.model_copy(update={"problem": problem})
