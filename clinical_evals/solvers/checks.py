"""What a task's preflight checks of the suite's own solvers, however they were given."""

from collections.abc import Mapping, Sequence

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalPlanStep

from clinical_evals.solvers.http_api import Endpoint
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
            endpoint = Endpoint(**step.params)
            await endpoint.check(str(first.id), str(first.input))
            name = endpoint.name
    return name
