"""A reply's text with the citations that its provider attached to it."""

import itertools
import re
from typing import NamedTuple

from inspect_ai.model import (
    ChatMessageAssistant,
    ContentText,
    ContentToolUse,
    ModelOutput,
    UrlCitation,
)

from clinical_evals.answers.citation import Citation
from clinical_evals.answers.search_results import is_search_result, search_results

_LONGEST_CHATTER = 400


class Native(NamedTuple):
    cited: tuple[Citation, ...] = ()
    """What the provider tied to a part of the text."""
    searched: tuple[Citation, ...] = ()
    """All that its search found, whether the answer uses it or not."""


def with_native_markers(
    message: ChatMessageAssistant, output: ModelOutput, taken: int
) -> tuple[str, Native]:
    """The text with a marker where each of the provider's citations ends, and their sources.

    The first `taken` numbers belong to the solver's own sources.
    """
    blocks = _answer_blocks(message)
    if not any(block.citations for block in blocks):
        return "\n".join(block.text for block in blocks), Native()
    searched = search_results(blocks, output)
    numbers = {r.url: int(r.markers[0]) for r in searched if r.markers and not taken}
    written = map(int, re.findall(r"(?<=[\[,: ])\d{1,3}(?=\])", "".join(b.text for b in blocks)))
    free = itertools.count(max([taken, *written, *numbers.values()]) + 1)
    cited: dict[int, Citation] = {}
    pieces = []
    for block in blocks:
        ends: set[tuple[int, int]] = set()
        for citation in itertools.filterfalse(is_search_result, block.citations or []):
            if isinstance(citation, UrlCitation):
                source = Citation(url=citation.url, link_title=citation.title)
            else:
                source = Citation(title=citation.title or "A document given to the model")
            name = source.url or source.title
            number = numbers[name] = numbers.get(name) or next(free)
            # Anthropic quotes the source; OpenAI and Gemini give a span of the answer.
            span = citation.cited_text
            cited[number] = _quoting(cited.get(number, source), number, span)
            ends.add((span[1] if isinstance(span, tuple) else len(block.text.rstrip()), number))
        pieces.append(_marked(block.text, sorted(ends)))
    return "".join(pieces), Native(tuple(cited.values()), searched)


def _answer_blocks(message: ChatMessageAssistant) -> list[ContentText]:
    """The text blocks, without the short uncited talk that comes before a provider's search."""
    if isinstance(message.content, str):
        return [ContentText(text=message.content)]
    between_tools = itertools.groupby(message.content, lambda c: isinstance(c, ContentToolUse))
    runs = [[c for c in run if isinstance(c, ContentText) and c.text] for _, run in between_tools]
    *earlier, last = [run for run in runs if run] or [[]]
    blocks: list[ContentText] = []
    for run in earlier:
        if any(c.citations for c in run) or sum(len(c.text) for c in run) > _LONGEST_CHATTER:
            blocks += [*run, ContentText(text="\n\n")]
    return blocks + last


def _quoting(source: Citation, number: int, quote: object) -> Citation:
    text = source.text
    if isinstance(quote, str) and quote not in (text or ""):
        text = f"{text}\n{quote}" if text else quote
    return source.model_copy(update={"text": text, "markers": (str(number),)})


def _marked(text: str, ends: list[tuple[int, int]]) -> str:
    pieces, start = [], 0
    for end, number in ends:
        if not text.endswith(f"[{number}]", 0, end):
            pieces += [text[start:end], f" [{number}]"]
            start = end
    return "".join([*pieces, text[start:]])
