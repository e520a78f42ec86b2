"""How Inspect hands over the results of Perplexity's and Grok's searches.

Both providers attach every page that they saw as a citation with no span, whether or not the
answer uses it. Perplexity's own numbers for its results are only in the output's metadata.
"""

from collections.abc import Sequence
from typing import TypeGuard

from inspect_ai.model import ContentText, ModelOutput, UrlCitation

from clinical_evals.answers.citation import Citation


def is_search_result(citation: object) -> TypeGuard[UrlCitation]:
    return isinstance(citation, UrlCitation) and citation.cited_text is None


def search_results(blocks: Sequence[ContentText], output: ModelOutput) -> tuple[Citation, ...]:
    """Each page that was found, with the number by which the answer may mark it."""
    pages = [c for block in blocks for c in block.citations or [] if is_search_result(c)]
    listed = _perplexitys_own(output)
    if listed or output.model.rpartition("/")[2].startswith("grok"):
        # Grok's pages are in no order: it writes out the link of each one that it cites.
        return (*(Citation(url=page.url, link_title=page.title) for page in pages), *listed)
    return tuple(
        Citation(url=page.url, link_title=page.title, markers=(str(number),))
        for number, page in enumerate(pages, 1)
    )


def _perplexitys_own(output: ModelOutput) -> list[Citation]:
    """Inspect's citations leave out repeats and annotated results, so their places shift."""
    results = (output.metadata or {}).get("search_results")
    return [
        Citation(
            url=result["url"],
            link_title=result.get("title"),
            text=result.get("snippet") or None,
            markers=(str(result["id"] if str(result.get("id")).isdecimal() else place),),
        )
        for place, result in enumerate(results if isinstance(results, list) else [], 1)
        if isinstance(result, dict) and result.get("url")
    ]
