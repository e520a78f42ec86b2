"""The links and identifiers that stand in an answer's prose."""

import re

from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import Mention, mentions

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
