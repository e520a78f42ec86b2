"""The preflight check that the registries answer."""

from collections.abc import Awaitable, Callable

import anyio

from clinical_evals.lookup.crossref import crossref
from clinical_evals.lookup.pubmed import pubmed
from clinical_evals.lookup.trials import trials
from clinical_evals.lookup.work import Unreachable
from clinical_evals.privacy import is_private


async def check_registries() -> list[str]:
    """A warning for each registry that is down. Raises Unreachable if PubMed is."""
    if is_private():
        return []
    await pubmed().check()
    needed_for = {
        "a paper by a DOI or title that PubMed lacks": crossref().check,
        "a DOI that neither PubMed nor Crossref has": crossref().check_handles,
        "a trial by its NCT id": trials().check,
    }
    warnings: dict[str, str] = {}

    async def warn_if_down(cited: str, check: Callable[[], Awaitable[None]]) -> None:
        try:
            await check()
        except Unreachable as outage:
            warnings[cited] = (
                f"{outage}. While that lasts, an answer that cites {cited} is kept but left "
                "ungraded. Check the network and any proxy; once the registry answers, "
                "`clinical-evals regrade LOG` grades those answers."
            )

    async with anyio.create_task_group() as group:
        for cited, check in needed_for.items():
            group.start_soon(warn_if_down, cited, check)
    return [warnings[cited] for cited in needed_for if cited in warnings]
