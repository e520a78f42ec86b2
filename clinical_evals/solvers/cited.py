"""The default solver: one answer, with numbered citations."""

from collections.abc import Mapping
from typing import Any

from inspect_ai.model import ChatMessageSystem
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import web_search as search_tool

from clinical_evals.privacy import PRIVATE, is_private
from clinical_evals.problems import InputError
from clinical_evals.registration import component

_AUDIENCES = {
    "patient": (
        "You are answering a patient or a caregiver. Be accurate, complete and easy to understand."
    ),
    "clinician": (
        "You are answering a physician's question about one patient. Look for evidence that fits "
        "this patient, the treatments compared, the outcome and any follow-up window. Report what "
        "each study found, and where its population or design differs from the question."
    ),
}
_CITING = (
    "Support your statements with numbered citations such as [1]. End with a list headed "
    '"References" that gives each source\'s title, authors, year and an identifier: a PMID, DOI, '
    "NCT id or URL. Cite only sources that you are sure exist, and leave out an identifier rather "
    "than guess it. If there is no evidence on the question, say so plainly."
)


def system_prompt(metadata: Mapping[str, Any]) -> str:
    return f"{_AUDIENCES[metadata.get('audience', 'patient')]}\n\n{_CITING}"


@solver
@component
def cited_answer(citations: bool = True, web_search: bool = False) -> Solver:
    """Ask the model under test for an answer.

    Args:
        citations: False sends the bare question, with no system message.
        web_search: Let the model use its provider's web search.
    """
    _check_privacy(web_search)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        _check_privacy(web_search)  # Inspect may have loaded .env since
        if citations:
            state.messages.insert(0, ChatMessageSystem(content=system_prompt(state.metadata)))
        if web_search:
            state.tools = [*state.tools, search_tool()]
        return await generate(state)

    return solve


def _check_privacy(web_search: bool) -> None:
    if web_search and is_private():
        raise InputError(
            f"{PRIVATE} is set, and web_search=true would send the questions to a search engine. "
            "Leave out web_search."
        )
