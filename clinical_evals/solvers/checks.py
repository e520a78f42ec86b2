"""What a task's preflight checks of the suite's own solvers, however they were given."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalPlanStep

from clinical_evals.solvers.http_api import Endpoint, EndpointDown
from clinical_evals.solvers.http_reply import ReplyReader
from clinical_evals.solvers.saved import read_saved_answers


async def check_solver(
    steps: Sequence[EvalPlanStep], questions: Mapping[str, str], first: Sample
) -> str | None:
    """Refuse misfiled answers, or an endpoint whose reply to the first question cannot be read.

    Returns the system's name, if a solver gives it one.
    """
    name = None
    for step in steps:
        if step.solver == "saved_answers":
            answers = read_saved_answers(**step.params)
            answers.check_against(questions)
            name = answers.system
        elif step.solver == "http_api":
            name = await _check_endpoint(first, **step.params)
    return name


async def _check_endpoint(first: Sample, **options: Any) -> str:
    reading = [options.pop(name) for name in ("answer", "sources", "retrieved", "first_marker")]
    endpoint = Endpoint(**options)
    # One question's outage is no reason not to ask the others.
    with contextlib.suppress(EndpointDown):
        body = await endpoint.ask_first(str(first.input))
        ReplyReader(*reading).read(body, endpoint.name, str(first.id), is_first=True)
    return endpoint.name
