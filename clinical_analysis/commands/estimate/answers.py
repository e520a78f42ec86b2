"""The answers that a dry run grades: saved ones, or what is assumed of any other solver."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from inspect_ai.model import ModelUsage
from inspect_ai.solver import TaskState
from inspect_ai.util import registry_create
from pydantic import TypeAdapter

from clinical_analysis.commands.estimate.usage import CountedCall, tokens
from clinical_evals import cited_answer, saved_answers
from clinical_evals.answers.answer import Answer
from clinical_evals.errors import InputError
from clinical_evals.files.text import user_path
from clinical_evals.limits import SOURCE_CHARACTERS
from clinical_evals.scoring.consent import require_consent
from clinical_evals.scoring.look_ups import look_up
from clinical_evals.scoring.sample_store import ANSWER, LOOKED_UP, final_answer
from clinical_evals.solvers.cited import system_prompt
from clinical_evals.solvers.saved import read_saved_answers
from clinical_evals.sources.citation import Citation
from clinical_evals.tasks.plan import Plan

_ANSWER_CHARACTERS = 4500
_SOURCES = 5
_STATEMENTS = 20
_CHARACTERS_READ = SOURCE_CHARACTERS // 2  # between an abstract and the passages of an open paper
_AS_IF_READ = {"status": "verified", "note": None, "real_text": "x" * _CHARACTERS_READ}


class Answering(NamedTuple):
    """The system's own calls, and what was assumed about its answers."""

    calls: Sequence[CountedCall]
    assumptions: Sequence[str]


async def fill_answers(
    plan: Plan,
    samples: Sequence[TaskState],
    model: str,
    solver: str | None,
    options: Mapping[str, Any],
) -> Answering:
    """Put an answer into each sample's store, where the scorers look for it first."""
    if solver == "saved_answers" or (not solver and "path" in options):
        return await _fill_saved(plan, samples, options)
    if solver == "cited_answer" or (not solver and options):
        cited_answer(**options)  # which refuses a wrong option
        citations = TypeAdapter(bool).validate_python(options.get("citations", True))
        return _fill_assumed(plan, samples, model, our_prompt=citations)
    if not solver:
        return _fill_assumed(plan, samples, model, our_prompt=plan.citations)
    _refuse_unknown(solver)
    calls, assumptions = _fill_assumed(plan, samples, model, our_prompt=False)
    not_run = (
        f"{solver} is not run, so its own prompts, further calls and attached passages are not "
        "counted, and an agent can use many times more. To count them, run it with --limit 5, "
        "and then `clinical-evals estimate LOG`."
    )
    return Answering(calls, [not_run, *assumptions])


def _refuse_unknown(solver: str) -> None:
    """Check that a solver exists. Its file is not imported, since it may need keys or services."""
    file = solver.partition("@")[0]
    if file.endswith(".py"):
        user_path(file)
        return
    try:
        with contextlib.suppress(InputError, TypeError):  # it exists, but needs options
            registry_create("solver", solver)
    except LookupError:
        raise InputError(
            f"There is no solver {solver}. Give a solver's name, FILE.py or FILE.py@NAME."
        ) from None


def _fill_assumed(
    plan: Plan, samples: Sequence[TaskState], model: str, our_prompt: bool
) -> Answering:
    ends = [f" [{n % _SOURCES + 1}].\n\n" for n in range(_STATEMENTS)]
    text = "".join(end.rjust(_ANSWER_CHARACTERS // _STATEMENTS, "X") for end in ends)
    sources = [
        Citation(number=n, markers=(str(n),), in_text=True).model_copy(update=_AS_IF_READ)
        for n in range(1, _SOURCES + 1)
    ]
    calls = []
    for sample in samples:
        sample.store.set(ANSWER, Answer(text=text).model_dump())
        sample.store.set(LOOKED_UP, Answer(text=text, sources=tuple(sources)).model_dump())
        sent = len(sample.input_text) + (len(system_prompt(sample.metadata)) if our_prompt else 0)
        usage = ModelUsage(input_tokens=tokens(sent), output_tokens=tokens(len(text)))
        calls.append(CountedCall(None, "model", model, sent, usage))
    assumed = f"Each answer is one call and has {_ANSWER_CHARACTERS:,} characters."
    if plan.looks_up:
        assumed += (
            f" It cites {_SOURCES} sources of {_CHARACTERS_READ:,} characters each, in "
            f"{_STATEMENTS} statements."
        )
    return Answering(calls, [assumed])


async def _fill_saved(
    plan: Plan, samples: Sequence[TaskState], options: Mapping[str, Any]
) -> Answering:
    """Read the answers and look their sources up, which is free and fills the run's cache."""
    if "path" not in options:
        raise InputError("Name the file of saved answers, with -S path=FILE.")
    saved_answers(**options)  # which refuses a wrong option, and warns as the run would
    saved = read_saved_answers(**options)
    saved.check_against(plan.questions.texts)
    library = next((scorer.library for scorer in plan.scorers if scorer.library), None)

    async def fill(sample: TaskState) -> int:
        """Return how many of its sources were unreachable."""
        saved.fill(sample)
        answer = await final_answer(sample)
        sample.store.set(ANSWER, answer.model_dump())
        if not plan.looks_up:
            return 0
        # No judge is told about the entries that an answer lists and never cites.
        answer = answer.model_copy(update={"uncited": ()})
        if answer.sources:
            require_consent([sample.metadata], roles=(), looks_up=True)
        found = (await look_up(sample.input_text, answer, library)).model_dump()
        unreachable = [source for source in found["sources"] if source["status"] == "unreachable"]
        for source in unreachable:
            source.update(_AS_IF_READ)
        sample.store.set(LOOKED_UP, found)
        return len(unreachable)

    down = sum(await asyncio.gather(*map(fill, samples)))
    outage = f"{down} sources were unreachable; each counts as {_CHARACTERS_READ:,} characters."
    return Answering([], [outage] if down else [])
