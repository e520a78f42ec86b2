"""Asking the registries for a cited work, and whether they answer at all."""

import contextlib
import re
from urllib.parse import unquote

import anyio

from clinical_evals.lookup.crossref import crossref
from clinical_evals.lookup.matching import DISTINCTIVE_TITLE, can_be_searched
from clinical_evals.lookup.mismatch import has_another_title
from clinical_evals.lookup.pubmed import pubmed
from clinical_evals.lookup.service import Service
from clinical_evals.lookup.trials import trials
from clinical_evals.lookup.web import BLOCKED, pages, publisher_ids
from clinical_evals.lookup.work import (
    NotFound,
    PageDown,
    Uncheckable,
    Unreachable,
    Work,
    refuse_if_private,
)
from clinical_evals.privacy import is_private
from clinical_evals.sources.authors import authors_named
from clinical_evals.sources.identifiers import bare_doi, ids_in_url, mentions
from clinical_evals.sources.reference import reference_text
from clinical_evals.sources.source import Citation
from clinical_evals.sources.words import words

# Registries answer a malformed identifier with an error, which would pass for an outage.
_PMID = re.compile(r"[1-9][0-9]{0,8}")
_PMCID = re.compile(r"PMC[1-9][0-9]{0,8}")
_DOI = re.compile(r"10\.[0-9.]{4,20}/[^\x00-\x20\x7f]{1,300}")
_NCT = re.compile(r"NCT(?!0{8})[0-9]{8}")


async def find(cited: Citation) -> Work:
    """The work with the citation's first identifier, or else the one that its reference names.

    Raises NotFound, Uncheckable or Unreachable.
    """
    refuse_if_private()
    if ids := cited.identifiers():
        return await _by_identifier(ids, cited)
    text = reference_text(cited)
    if not can_be_searched(text):
        raise Uncheckable("it has no identifier, and no title to search for")
    if work := await pubmed().by_reference(text):
        return work
    if work := await crossref().by_reference(text):
        return await _prefer_pubmed(work)
    raise Uncheckable("it has no identifier, and no work surely fits the reference")


async def add_more_text(work: Work, cited: Citation) -> Work:
    """The work with PMC's full text or, if it has no text at all, with that of its DOI's page.

    Raises PageDown if that page is down for the moment.
    """
    try:
        if work.pmcid and not work.full_text and (pmc := await pubmed().by_pmcid(work.pmcid)):
            found = {"text": work.text or pmc.text, "full_text": pmc.full_text}
            work = work.model_copy(update=found)
        if work.doi and not work.has_text:
            link = cited.url if _is_guessed_doi(cited.identifiers(), cited) else None
            page = await _read_page(link or crossref().landing_page(work.doi))
            if not has_another_title(page, work.title):
                return work.model_copy(update={"full_text": page.text})
    except PageDown:
        raise
    except Uncheckable:
        pass
    return work


async def _by_identifier(ids: dict[str, str], cited: Citation) -> Work:
    if pmid := ids.get("pmid"):
        pmid = pmid.lstrip("0") or "0"
        if _PMID.fullmatch(pmid) and (work := await pubmed().by_pmid(pmid)):
            return work
        raise NotFound(f"PubMed has no PMID {pmid}")
    if pmcid := ids.get("pmcid"):
        return await _by_pmcid("PMC" + (pmcid.upper().removeprefix("PMC").lstrip("0") or "0"))
    if doi := ids.get("doi", "").lower():
        if not _is_guessed_doi(ids, cited):
            return await _by_doi(doi)
        with contextlib.suppress(NotFound, Uncheckable):
            return await _by_doi(doi, doi.rpartition("/")[0])
    elif nct := ids.get("nct", "").upper():
        if _NCT.fullmatch(nct) and (trial := await trials().by_nct(nct)):
            return trial.model_copy(update={"nct": trial.nct or nct})
        raise NotFound(f"ClinicalTrials.gov has no {nct}")
    try:
        return await _by_link(ids["url"], cited)
    except Uncheckable as page_error:
        return await _by_title_of_link(cited, page_error)


def _is_guessed_doi(ids: dict[str, str], cited: Citation) -> bool:
    """Whether the DOI was only read out of a publisher's link, so that a miss may be our fault."""
    doi, url = ids.get("doi"), ids.get("url")
    if not (doi and url) or re.match(r"https?://(\w+\.)?doi\.org/", url):
        return False
    is_spelled_out = any(found.ids == {"doi": doi} for found in mentions(cited.reference or ""))
    return not is_spelled_out and (doi in unquote(url) or doi == ids_in_url(url).get("doi"))


async def _by_pmcid(pmcid: str) -> Work:
    if _PMCID.fullmatch(pmcid) and (article := await pubmed().by_pmcid(pmcid)):
        # Only PubMed's record shows a retraction.
        record = await pubmed().by_pmid(article.pmid) if article.pmid else None
        return record.model_copy(update={"pmcid": pmcid}) if record else article
    # PMC calls an embargoed article "not available", as it does one that does not exist.
    if _PMCID.fullmatch(pmcid) and (work := await pubmed().by_accession(pmcid)):
        return work
    raise NotFound(f"PMC has no {pmcid}")


async def _by_doi(doi: str, *alternatives: str) -> Work:
    spellings = [bare_doi(doi), doi.rstrip("."), *alternatives]
    for spelling in dict.fromkeys(filter(_DOI.fullmatch, spellings)):
        if work := await pubmed().by_doi(spelling) or await crossref().by_doi(spelling):
            return work
        if await crossref().registered(spelling):  # with another agency, as arXiv's are
            page = await _read_page(crossref().landing_page(spelling))
            return Work(title=page.title, full_text=page.text, doi=spelling, url=page.url)
    raise NotFound(f"doi.org has no DOI {doi}")


async def _read_page(url: str) -> Work:
    """A page with text, even if its address has redirected to one that holds an identifier."""
    page = await pages()(url)
    if page and page.redirect:
        page = await pages()(page.redirect)
    if not (page and page.text):
        raise Uncheckable(BLOCKED)
    return page


async def _prefer_pubmed(work: Work) -> Work:
    """PubMed has abstracts more often than Crossref, and links to the full text."""
    return await pubmed().by_doi(str(work.doi).lower()) or work


async def _by_link(url: str, cited: Citation) -> Work:
    ids = publisher_ids(url)
    if "pii" in ids and (work := await crossref().by_pii(ids["pii"])):
        return await _prefer_pubmed(work)
    if "book" in ids and (work := await pubmed().by_accession(ids["book"])):
        return work
    page = await pages()(url)
    if not page or (page.redirect and url != cited.url):
        raise Uncheckable("the page redirects too often")
    if page.redirect:
        return await _by_identifier(ids_in_url(page.redirect), cited)
    if page.doi:
        with contextlib.suppress(NotFound, Uncheckable):
            paper = await _by_doi(page.doi.lower())
            # A news item may carry the DOI of the paper that it reports on.
            if not (page.text and has_another_title(paper, page.title)):
                paper = await add_more_text(paper, Citation()) if paper.pmcid else paper
                longer = max(paper.full_text, page.text, key=len)
                return paper.model_copy(update={"full_text": longer})
    if not page.text:
        raise Uncheckable(BLOCKED)
    return Work(title=page.title, full_text=page.text, url=page.url or url)


async def _by_title_of_link(cited: Citation, page_error: Uncheckable) -> Work:
    """For a page that cannot be read, search PubMed by the answer's or the provider's title."""
    titles = map(reference_text, [cited, Citation(title=cited.link_title)])
    for text in filter(can_be_searched, titles):
        try:
            work = await pubmed().by_reference(text)
        except Unreachable:
            raise PageDown(str(page_error)) from None
        # A page called "Signs of pancreatic cancer" is not the paper that happens to be called so.
        is_distinctive = work and len(words(work.title)) >= DISTINCTIVE_TITLE
        if work and (is_distinctive or authors_named(text, work.authors)):
            return work
    raise page_error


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
