"""The answers that an estimate counts with: saved ones, or what is assumed of any other solver."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from inspect_ai.dataset import Sample
from inspect_ai.model import ModelName
from inspect_ai.solver import TaskState
from inspect_ai.util import registry_create
from pydantic import TypeAdapter

from clinical_analysis.commands.estimate.usage import Calls, tokens
from clinical_evals import cited_answer, saved_answers
from clinical_evals.answers.answer import Answer, answer_in
from clinical_evals.blocking import wait_for
from clinical_evals.errors import InputError
from clinical_evals.files.text import user_path
from clinical_evals.limits import SOURCE_CHARACTERS
from clinical_evals.lookup.library import Library
from clinical_evals.scoring.evaluator import Case
from clinical_evals.scoring.look_ups import look_up, uncut_sources
from clinical_evals.solvers.cited import system_prompt
from clinical_evals.solvers.saved import SavedAnswers, read_saved_answers
from clinical_evals.sources.citation import Citation
from clinical_evals.tasks.plan import Plan

_ANSWER_CHARACTERS = 4500
_SOURCES = 5
_STATEMENTS = 20
_CHARACTERS_READ = SOURCE_CHARACTERS // 2  # between an abstract and the passages of an open paper


class Expected(NamedTuple):
    given: Sequence[Case]
    looked_up: Sequence[Case]
    """The same cases, for the scorers that look sources up."""
    calls: Sequence[Calls]
    """To the system under test."""
    assumptions: Sequence[str]


def expect_answers(
    plan: Plan, samples: Sequence[Sample], solver: str | None, options: Mapping[str, Any]
) -> Expected:
    if solver == "saved_answers" or (not solver and "path" in options):
        if "path" not in options:
            raise InputError("Name the file of saved answers, with -S path=FILE.")
        saved_answers(**options)  # which refuses a wrong option, and warns as the run would
        saved = read_saved_answers(**options)
        saved.check_against(plan.questions.texts)
        return wait_for(lambda: _saved(plan, samples, saved))
    if solver == "cited_answer" or (not solver and options):
        cited_answer(**options)  # which refuses a wrong option
        citations = TypeAdapter(bool).validate_python(options.get("citations", True))
        return _assumed(plan, samples, citations)
    if not solver:
        return _assumed(plan, samples, plan.citations)
    _must_exist(solver)
    unknown = (
        f"{solver} is not run, so its own prompts, further calls and attached passages are not "
        "counted, and an agent can use many times more. To count them, run it with --limit 5, "
        "and then `clinical-evals estimate LOG`."
    )
    assumed = _assumed(plan, samples, our_prompt=False)
    return assumed._replace(assumptions=[unknown, *assumed.assumptions])


def _must_exist(solver: str) -> None:
    """A solver's file is not imported, since it may need keys or services."""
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


def _assumed(plan: Plan, samples: Sequence[Sample], our_prompt: bool) -> Expected:
    answer = Answer(text=_assumed_text())
    given = [Case(str(sample.input), answer, sample.metadata or {}) for sample in samples]
    sources = [
        _as_if_read(Citation(number=n + 1, markers=(str(n + 1),), in_text=True))
        for n in range(_SOURCES)
    ]
    calls = [
        Calls(
            "model",
            prefix=len(system_prompt(case.metadata)) if our_prompt else 0,
            tails=[len(case.question)],
            output_tokens=tokens(_ANSWER_CHARACTERS),
        )
        for case in given
    ]
    assumptions = [f"Each answer is one call and has {_ANSWER_CHARACTERS:,} characters."]
    if plan.looks_up:
        assumptions.append(
            f"It cites {_SOURCES} sources of {_CHARACTERS_READ:,} characters each, in "
            f"{_STATEMENTS} statements."
        )
    return Expected(given, [_citing(case, sources) for case in given], calls, assumptions)


def _assumed_text() -> str:
    """A paragraph for each statement, with one marker."""
    ends = [f" [{n % _SOURCES + 1}].\n\n" for n in range(_STATEMENTS)]
    return "".join(end.rjust(_ANSWER_CHARACTERS // _STATEMENTS, "X") for end in ends)


async def _saved(plan: Plan, samples: Sequence[Sample], saved: SavedAnswers) -> Expected:
    """Look-ups are free, and the run will find them in the cache."""
    given = []
    for sample in samples:
        state = TaskState(ModelName("none/none"), sample.id or "", 1, sample.input, messages=[])
        saved.fill(state)
        given.append(Case(str(sample.input), answer_in(state), sample.metadata or {}))
    library = next((each.library for each in plan.evaluators if each.library), None)
    found = given
    if plan.looks_up:
        found = await asyncio.gather(*(_looked_up(case, library) for case in given))
    down = sum(s.status == "unreachable" for case in found for s in case.answer.sources)
    outage = f"{down} sources were unreachable; each counts as {_CHARACTERS_READ:,} characters."
    return Expected(given, [_without_outages(case) for case in found], [], [outage] if down else [])


async def _looked_up(case: Case, library: Library | None) -> Case:
    answer = await look_up(case.question, case.answer, library)
    return case._replace(answer=answer, uncut=await uncut_sources(answer, library))


def _without_outages(case: Case) -> Case:
    sources = case.answer.sources
    return _citing(case, [_as_if_read(s) if s.status == "unreachable" else s for s in sources])


def _as_if_read(source: Citation) -> Citation:
    read = {"status": "verified", "note": None, "real_text": "x" * _CHARACTERS_READ}
    return source.model_copy(update=read)


def _citing(case: Case, sources: Sequence[Citation]) -> Case:
    return case._replace(answer=case.answer.model_copy(update={"sources": tuple(sources)}))
