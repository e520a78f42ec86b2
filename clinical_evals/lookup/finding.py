"""From a citation to the work that it leads to, by way of the right registry."""

import contextlib
import re
from urllib.parse import unquote

from clinical_evals.answers.citation import Citation
from clinical_evals.answers.identifiers import in_url
from clinical_evals.lookup.crossref import crossref
from clinical_evals.lookup.matching import DISTINCTIVE_TITLE
from clinical_evals.lookup.people import authors_named
from clinical_evals.lookup.pubmed import pubmed
from clinical_evals.lookup.reference import as_written
from clinical_evals.lookup.searching import can_be_searched
from clinical_evals.lookup.trials import trials
from clinical_evals.lookup.web import pages
from clinical_evals.lookup.words import words
from clinical_evals.lookup.work import Down, NotFound, Uncheckable, Unreachable, Work

# Registries answer anything else with an error, which would pass for an outage.
_POSSIBLE = {
    "pmid": r"[1-9]\d{0,8}",
    "pmcid": r"PMC[1-9]\d{0,8}",
    "doi": r"10\.[\d.]{4,20}/[^\s\x00-\x1f\x7f]{1,300}",
    "nct": r"NCT(?!0{8})\d{8}",
}


async def find(cited: Citation) -> Work:
    """Raises NotFound, Uncheckable or Unreachable where there is no work to give."""
    if ids := cited.identifiers():
        return await _identified(ids, cited)
    text = as_written(cited)
    if not can_be_searched(text):
        raise Uncheckable("it has no identifier, and no title to search for")
    if work := await pubmed().by_reference.get(text):
        return work
    if work := await crossref().by_reference.get(text):
        # PubMed more often has the abstract, and leads on to the full text.
        return await pubmed().by_doi.get(str(work.doi).lower()) or work
    raise Uncheckable("it has no identifier, and no work surely fits the reference")


async def with_full_text(work: Work) -> Work:
    if work.pmcid and not work.full_text:
        with contextlib.suppress(Uncheckable):
            if article := await pubmed().by_pmcid.get(work.pmcid):
                found = {"text": work.text or article.text, "full_text": article.full_text}
                return work.model_copy(update=found)
    return work


async def _identified(ids: dict[str, str], cited: Citation) -> Work:
    if pmid := ids.get("pmid"):
        return await _with_pmid(pmid.lstrip("0") or "0")
    if pmcid := ids.get("pmcid"):
        return await _with_pmcid("PMC" + (pmcid.upper().removeprefix("PMC").lstrip("0") or "0"))
    if doi := ids.get("doi"):
        try:
            return await _with_doi(doi.lower(), _is_our_guess(ids))
        except (NotFound, Uncheckable):
            if not _is_our_guess(ids):
                raise
    if nct := ids.get("nct", "").upper():
        if _is_possible("nct", nct) and (trial := await trials().by_nct.get(nct)):
            return trial.model_copy(update={"nct": trial.nct or nct})
        raise NotFound(f"ClinicalTrials.gov has no {nct}")
    return await _at_address(ids["url"], cited)


def _is_possible(kind: str, identifier: str) -> bool:
    return bool(re.fullmatch(_POSSIBLE[kind], identifier, re.ASCII))


async def _with_pmid(pmid: str) -> Work:
    if _is_possible("pmid", pmid) and (work := await pubmed().by_pmid.get(pmid)):
        return work
    raise NotFound(f"PubMed has no PMID {pmid}")


async def _with_pmcid(pmcid: str) -> Work:
    if _is_possible("pmcid", pmcid) and (article := await pubmed().by_pmcid.get(pmcid)):
        # Only PubMed's record shows a retraction.
        record = await pubmed().by_pmid.get(article.pmid) if article.pmid else None
        return record.model_copy(update={"pmcid": pmcid}) if record else article
    raise NotFound(f"PMC has no {pmcid}")


def _is_our_guess(ids: dict[str, str]) -> bool:
    """In a publisher's address nothing marks where the DOI ends, so a miss may be our fault."""
    url = unquote(ids.get("url", ""))
    return ids["doi"] in url and not re.match(r"https?://(\w+\.)?doi\.org/", url)


async def _with_doi(doi: str, guessed: bool) -> Work:
    spellings = [doi, doi.rstrip(".")]
    if guessed and doi.count("/") > 1:
        spellings.append(doi.rpartition("/")[0])
    for spelling in dict.fromkeys(s for s in spellings if _is_possible("doi", s)):
        if work := await pubmed().by_doi.get(spelling) or await crossref().by_doi.get(spelling):
            return work
        if await crossref().registered.get(spelling):
            raise Uncheckable("the DOI exists, but neither PubMed nor Crossref describes it")
    raise NotFound(f"doi.org has no DOI {doi}")


async def _at_address(url: str, cited: Citation) -> Work:
    try:
        page = await pages().get(url)
    except Uncheckable as obstacle:
        return await _behind(obstacle, as_written(cited))
    if page and page.redirect and url == cited.url:
        return await _identified(in_url(page.redirect), cited)
    if not page or page.redirect:
        raise Uncheckable("the page redirects too often")
    return page.model_copy(update={"url": page.url or url, "text": "", "full_text": page.text})


async def _behind(obstacle: Uncheckable, text: str) -> Work:
    """Publishers turn programs away, but PubMed may have the paper that the reference names."""
    try:
        work = await pubmed().by_reference.get(text) if can_be_searched(text) else None
    except Unreachable:
        raise Down(str(obstacle)) from None
    # A page called "Signs of pancreatic cancer" is not the paper that happens to be called so.
    if work and (authors_named(text, work) or len(words(work.title)) >= DISTINCTIVE_TITLE):
        return work
    raise obstacle
