"""A reply's text with the citations that its provider attached to it."""

import itertools
import re
from typing import NamedTuple, TypeGuard

from inspect_ai.model import (
    ChatMessageAssistant,
    ContentText,
    ContentToolUse,
    ModelOutput,
    UrlCitation,
)

from clinical_evals.sources.citation import Citation
from clinical_evals.sources.source import combined
from clinical_evals.sources.spans import replaced

_LONGEST_PREAMBLE = 400
_UNTITLED = "A document given to the model"


class NativeCitations(NamedTuple):
    cited: tuple[Citation, ...] = ()
    """What the provider tied to a part of the text."""
    searched: tuple[Citation, ...] = ()
    """All that its search found, whether the answer uses it or not."""


def with_native_markers(
    message: ChatMessageAssistant, output: ModelOutput, taken: int
) -> tuple[str, NativeCitations]:
    """The text with a marker where each of the provider's citations ends, and their sources.

    The first `taken` numbers belong to the solver's own sources.
    """
    blocks = _answer_blocks(message)
    if not any(block.citations for block in blocks):
        return "\n".join(block.text for block in blocks), NativeCitations()
    searched = _search_results(blocks, output)
    numbers = {r.url: int(r.markers[0]) for r in searched if r.markers and not taken}
    written = map(int, re.findall(r"(?<=[\[,: ])\d{1,3}(?=\])", "".join(b.text for b in blocks)))
    free = itertools.count(max([taken, *written, *numbers.values()]) + 1)
    cited: dict[int, Citation] = {}
    pieces = []
    for block in blocks:
        ends: set[tuple[int, int]] = set()
        for citation in itertools.filterfalse(_is_search_result, block.citations or []):
            # Anthropic quotes the source; OpenAI and Gemini give a span of the answer.
            span = citation.cited_text
            quote = span if span and isinstance(span, str) else None
            if isinstance(citation, UrlCitation):
                source = Citation(url=citation.url, link_title=citation.title, text=quote)
            else:
                source = Citation(title=citation.title or _UNTITLED, text=quote)
            name = source.url or source.title
            number = numbers[name] = numbers.get(name) or next(free)
            cited[number] = combined(cited.get(number, Citation(markers=(str(number),))), source)
            end = span[1] if isinstance(span, tuple) else len(block.text.rstrip())
            if not block.text.endswith(f"[{number}]", 0, end):
                ends.add((end, number))
        pieces.append(replaced(block.text, ((end, end, f" [{n}]") for end, n in sorted(ends))))
    return "".join(pieces), NativeCitations(tuple(cited.values()), searched)


def _answer_blocks(message: ChatMessageAssistant) -> list[ContentText]:
    """The text blocks, without a short uncited preamble to a provider's search."""
    if isinstance(message.content, str):
        return [ContentText(text=message.content)]
    between_tools = itertools.groupby(message.content, lambda c: isinstance(c, ContentToolUse))
    runs = [[c for c in run if isinstance(c, ContentText) and c.text] for _, run in between_tools]
    *earlier, last = [run for run in runs if run] or [[]]
    blocks: list[ContentText] = []
    for run in earlier:
        if any(c.citations for c in run) or sum(len(c.text) for c in run) > _LONGEST_PREAMBLE:
            blocks += [*run, ContentText(text="\n\n")]
    return blocks + last


def _is_search_result(citation: object) -> TypeGuard[UrlCitation]:
    """Perplexity and Grok attach every page that they saw, used or not, with no span."""
    return isinstance(citation, UrlCitation) and citation.cited_text is None


def _search_results(blocks: list[ContentText], output: ModelOutput) -> tuple[Citation, ...]:
    """Each page that was found, with the number by which the answer may mark it."""
    pages = [c for block in blocks for c in block.citations or [] if _is_search_result(c)]
    listed = _perplexity_results(output)
    if listed or output.model.rpartition("/")[2].startswith("grok"):
        # Grok's pages are in no order: it writes out the link of each one that it cites.
        return (*(Citation(url=page.url, link_title=page.title) for page in pages), *listed)
    return tuple(
        Citation(url=page.url, link_title=page.title, markers=(str(number),))
        for number, page in enumerate(pages, 1)
    )


def _perplexity_results(output: ModelOutput) -> list[Citation]:
    """From the metadata, since Inspect's citations drop some results and so lose the numbers."""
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
