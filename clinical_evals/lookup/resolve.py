"""From a citation to its status and the source's real text."""

import contextlib
import re
from collections.abc import Sequence
from urllib.parse import unquote

import anyio

from clinical_evals.answers.identifiers import in_url
from clinical_evals.citation import Citation, Status
from clinical_evals.lookup.crossref import crossref
from clinical_evals.lookup.library import Library
from clinical_evals.lookup.pubmed import pubmed
from clinical_evals.lookup.titles import names_another_work, words
from clinical_evals.lookup.trials import trials
from clinical_evals.lookup.web import pages
from clinical_evals.lookup.work import Uncheckable, Unreachable, Work


class _NotFound(Exception):
    """The authority for an identifier says that there is no such thing."""


async def resolve(
    sources: Sequence[Citation], library: Library | None = None
) -> tuple[Citation, ...]:
    """The sources with their statuses. One that is settled already is not looked up again."""
    resolved = list(sources)

    async def settle(index: int) -> None:
        resolved[index] = await _resolved(sources[index], library)

    async with anyio.create_task_group() as group:
        for index, source in enumerate(sources):
            if source.status in (None, "unreachable"):
                group.start_soon(settle, index)
    return tuple(resolved)


async def _resolved(cited: Citation, library: Library | None) -> Citation:
    def as_(status: Status, note: str | None, **found: object) -> Citation:
        return cited.model_copy(update={"status": status, "note": note, **found})

    try:
        own = library.find(cited) if library else None
        work = own or await _find(cited.identifiers(), cited)
        is_paper = bool(own or work.pmid or work.pmcid or work.doi)
        other = names_another_work(cited, work, loosely=not is_paper)
        full_text = "" if other else work.full_text if own else await _full_text(work)
    except _NotFound as miss:
        return as_("not_found", str(miss))
    except Uncheckable as obstacle:
        return as_("unverified", str(obstacle))
    except Unreachable as outage:
        return as_("unreachable", str(outage))
    found = {
        "real_title": work.title,
        "real_text": work.text or None,
        "full_text": full_text or None,
        "from_library": bool(own),
        "retracted": work.retracted and not other,
    }
    if other and cited.identifiers().keys() == {"url"}:
        return as_("unverified", "the page does not look like the work that is named", **found)
    if other:
        return as_("mismatched", "the identifier belongs to another work", **found)
    if cited.doi and work.doi and not cited.doi.lower().startswith(work.doi.lower().rstrip(".")):
        return as_("verified", f"but the work's DOI is {work.doi}, not the one cited", **found)
    return as_(
        "verified", None if work.text or full_text else "the record has no abstract", **found
    )


async def _find(ids: dict[str, str], cited: Citation) -> Work:
    if pmid := ids.get("pmid"):
        return _existing(await pubmed().by_pmid.get(pmid), f"PubMed has no PMID {pmid}")
    if pmcid := ids.get("pmcid"):
        work = _existing(await pubmed().by_pmcid.get(pmcid), f"PMC has no {pmcid}")
        # Only PubMed's record shows a retraction.
        record = await pubmed().by_pmid.get(work.pmid) if work.pmid else None
        return record.model_copy(update={"pmcid": pmcid}) if record else work
    if doi := ids.get("doi"):
        try:
            return await _with_doi(doi.lower(), _is_our_guess(ids))
        except _NotFound:
            if not _is_our_guess(ids):
                raise
    if nct := ids.get("nct"):
        return _existing(await trials().by_nct.get(nct), f"ClinicalTrials.gov has no {nct}")
    if url := ids.get("url"):
        page = _existing(await pages().get(url), "")
        if page.redirect and url == cited.url:
            return await _find(in_url(page.redirect), cited)
        if page.redirect:
            raise Uncheckable("the page redirects too often")
        return page.model_copy(update={"text": "", "full_text": page.text})
    return await _with_title(cited)


def _existing(work: Work | None, otherwise: str) -> Work:
    if work is None:
        raise _NotFound(otherwise)
    return work


def _is_our_guess(ids: dict[str, str]) -> bool:
    """In a publisher's address nothing marks where the DOI ends, so a miss may be our fault."""
    url = unquote(ids.get("url", ""))
    return ids["doi"] in url and not re.match(r"https?://(\w+\.)?doi\.org/", url)


async def _with_doi(doi: str, guessed: bool) -> Work:
    spellings = [doi, doi.rstrip(".")]
    if guessed and doi.count("/") > 1:
        spellings.append(doi.rpartition("/")[0])
    for spelling in dict.fromkeys(spellings):
        if work := await pubmed().by_doi.get(spelling) or await crossref().by_doi.get(spelling):
            return work
        if await crossref().registered.get(spelling):
            raise Uncheckable("the DOI exists, but neither PubMed nor Crossref describes it")
    raise _NotFound(f"doi.org has no DOI {doi}")


async def _with_title(cited: Citation) -> Work:
    title = (cited.title or "")[:500]
    if len(words(title)) < 4:
        raise Uncheckable("it has no identifier, and no title to search for")
    around_title = (cited.reference or "").replace(title, "")
    years = [int(year) for year in re.findall(r"\b(?:19|20)\d\d\b", around_title)]
    for registry in (pubmed().by_title, crossref().by_title):
        work = await registry.get(title)
        if work and not (years and work.year and all(abs(y - work.year) > 1 for y in years)):
            return work
    raise Uncheckable("it has no identifier, and no work surely has this title")


async def _full_text(work: Work) -> str:
    with contextlib.suppress(Uncheckable):
        if work.pmcid and (article := await pubmed().by_pmcid.get(work.pmcid)):
            return article.full_text
    return work.full_text
