"""The preflight check that the registries answer."""

import anyio

from clinical_evals.lookup.crossref import crossref
from clinical_evals.lookup.pubmed import pubmed
from clinical_evals.lookup.service import Service
from clinical_evals.lookup.trials import trials
from clinical_evals.lookup.work import Unreachable
from clinical_evals.privacy import is_private


async def check_registries() -> list[str]:
    """A warning for each registry that is down. Raises Unreachable if PubMed is."""
    if is_private():
        return []
    await pubmed().service.check()
    needed_for = {
        "a paper by a DOI or title that PubMed lacks": crossref().works,
        "a DOI that neither PubMed nor Crossref has": crossref().handles,
        "a trial by its NCT id": trials().service,
    }
    warnings: list[str] = []

    async def warn_if_down(cited: str, service: Service) -> None:
        try:
            await service.check()
        except Unreachable as outage:
            warnings.append(
                f"{outage}. While that lasts, an answer that cites {cited} is kept but left "
                "ungraded. Check the network and any proxy; once the registry answers, "
                "`clinical-evals regrade LOG` grades those answers."
            )

    async with anyio.create_task_group() as group:
        for cited, service in needed_for.items():
            group.start_soon(warn_if_down, cited, service)
    return sorted(warnings)
