"""How prose cites without a marker: by a link, an identifier, a citation key or author and year."""

import re

from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import Mention, mentions
from clinical_evals.sources.reference import YEAR, parse_reference
from clinical_evals.sources.same_work import work_keys

# The text of the link in [1](https://...) or [[1]](https://...)
_NUMBER = re.compile(r"\[?\^?(0|[1-9]\d{0,2})\]?")
# "PMID 1, doi:10.1000/x"
_SIDE_BY_SIDE = re.compile(r"[ ,;.(|]{1,4}")
# "(Ng 2021, PMID 1) ([nih.gov](https://pmc.ncbi.nlm.nih.gov/articles/PMC123))"
_IN_NEXT_BRACKETS = re.compile(r"\*{0,2}[)\]]?\*{0,2} ?\(?")
# A share link, or the product's front page. Consensus links papers at /papers/.
_PRODUCT = re.compile(
    r"https?://(?:www\.)?(?:perplexity\.ai|pplx\.ai|chatgpt\.com|chat\.openai\.com|claude\.ai"
    r"|gemini\.google\.com|grok\.com|openevidence\.com|consensus\.app(?!/papers/))(?:[/?]|$)"
)
_NAME = r"[A-ZÀ-ÞĀ-žА-Я](?:[A-Za-zÀ-žА-я-]|['’](?!s\b)){1,30}"
# "Marlow 2024", "Marlow et al. (2024)", "Marlow & Ng, 2024a"
_AUTHOR_AND_YEAR = re.compile(
    rf"(?<![A-Za-z])({_NAME})(?: [A-Z]{{1,3}}\b)?"
    rf"(?:,? [*_]?et al\b[.*_]{{0,3}}+| and colleagues|,? (?:and|&) {_NAME}| ?等人?)?(?:['’]s)?"
    r"[,，]? ?[(（\[]?((?:19|20)\d\d)(?!\d)"
)


def inline_citations(prose: str) -> list[Citation]:
    """A citation for each link or identifier, or for several that spell out one work."""
    found: list[dict[str, object]] = []
    end = 0
    for mention in mentions(prose):
        if _PRODUCT.match(mention.ids.get("url", "")):
            continue
        if found and _adds_to(found[-1], mention, prose[end : mention.start]):
            found[-1].update(mention.ids)
        elif number := _NUMBER.fullmatch(mention.label):
            found.append({**mention.ids, "markers": (number[1],)})
        else:
            found.append({**mention.ids, "title": mention.label or None})
        end = mention.end
    return [Citation.model_validate(fields | {"in_text": True}) for fields in found]


def _adds_to(last: dict[str, object], mention: Mention, gap: str) -> bool:
    """Whether this is another kind of identifier for the work that was just named."""
    # A trial's registration is another document than its paper.
    if mention.label or last.keys() & mention.ids or "nct" in last | mention.ids:
        return False
    links_a_paper = "url" in mention.ids and len(mention.ids) > 1
    return bool(
        _SIDE_BY_SIDE.fullmatch(gap) or (links_a_paper and _IN_NEXT_BRACKETS.fullmatch(gap))
    )


def names_in(prose: str) -> set[str]:
    """All in the prose that may be a citation key, or an author and a year."""
    by_author = {_author_year(*found) for found in _AUTHOR_AND_YEAR.findall(prose)}
    return by_author | {f"key:{word}" for word in re.split(r"[\s()\[\],;]", prose)}


def names_of(source: Citation) -> list[str]:
    """All by which prose can point to the source, other than a marker."""
    parsed = parse_reference(source.reference or "")
    years = YEAR.findall(source.reference or "")[:3]
    by_author = [_author_year(word, year) for word in parsed.first_author[:4] for year in years]
    return [*work_keys(source), *([f"key:{parsed.key}"] if parsed.key else []), *by_author]


def _author_year(name: str, year: str) -> str:
    return f"author:{name.casefold()} {year}"
