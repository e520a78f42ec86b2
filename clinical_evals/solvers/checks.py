"""What a task's preflight checks of the suite's own solvers, however they were given."""

from collections.abc import Mapping, Sequence

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalPlanStep

from clinical_evals.privacy import is_public
from clinical_evals.solvers.http_api import HttpApi
from clinical_evals.solvers.saved import read_saved_answers
from clinical_evals.solvers.search import privacy_of_tasks, require_consent_to_search


async def check_solver(
    steps: Sequence[EvalPlanStep], questions: Mapping[str, str], first: Sample
) -> str | None:
    """Refuse misfiled answers, an endpoint that cannot be read, or a search without consent.

    Returns the system's name, if a solver gives it one.
    """
    privacy_of_tasks().add("public" if is_public(first.metadata or {}) else "own")
    name = None
    for step in steps:
        if step.solver == "saved_answers":
            answers = read_saved_answers(**step.params)
            answers.check_against(questions)
            name = answers.system
        elif step.solver == "http_api":
            endpoint = HttpApi(**step.params)
            await endpoint.check(str(first.id), str(first.input))
            name = endpoint.name
        elif step.solver == "evidence_rag" and step.params.get("corpus") is None:
            require_consent_to_search()
    return name
