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
    warnings = await anyio.gather(
        _warn_if_down(crossref().works, "a paper by a DOI or title that PubMed lacks"),
        _warn_if_down(crossref().handles, "a DOI that neither PubMed nor Crossref has"),
        _warn_if_down(trials().service, "a trial by its NCT id"),
    )
    return [warning for warning in warnings if warning]


async def _warn_if_down(service: Service, needed_for: str) -> str | None:
    try:
        await service.check()
    except Unreachable as outage:
        return (
            f"{outage}. While that lasts, an answer that cites {needed_for} is kept but left "
            "ungraded. Check the network and any proxy; once the registry answers, "
            "`clinical-evals regrade LOG` grades those answers."
        )
    return None
