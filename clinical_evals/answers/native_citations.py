"""Writing a provider's citations into its reply as markers, for Inspect's and saved replies."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import TypeGuard

from inspect_ai.model import (
    ChatMessageAssistant,
    Content,
    ContentText,
    ContentToolUse,
    ModelOutput,
    UrlCitation,
)
from inspect_ai.model import Citation as ProviderCitation

from clinical_evals.answers.attached import Attached
from clinical_evals.answers.sentences import sentence_spans
from clinical_evals.sources.same_work import combine_sources
from clinical_evals.sources.source import Citation
from clinical_evals.sources.spans import Span, replace_spans

_LONGEST_PREAMBLE = 400
_INSIDE_A_WORD = re.compile(
    r"(?:(?<=[A-Za-zÀ-ž\d])|(?<=\d[.,])(?=\d))(?:[A-Za-zÀ-ž\d]|(?<=\d)[.,](?=\d)){1,40}"
)
_AT_A_SENTENCES_END = re.compile(r"(?<=[.!?。\n])|(?<=[.!?] )|[.!?。\n]|\Z")


def with_native_markers(
    message: ChatMessageAssistant, output: ModelOutput, attached: Attached
) -> tuple[str, Attached]:
    """Mark each sentence that the provider cites for, and add its sources after the solver's."""
    if isinstance(content := message.content, str):
        return content, attached
    blocks = _answer_blocks(_relocate_segments(content) if "gemini" in output.model else content)
    if not any(block.citations for block in blocks):
        return "\n".join(block.text for block in blocks), attached
    text = "".join(block.text for block in blocks)
    searched, taken = _search_results(blocks, output), max(attached.by_number, default=0)
    numbers = {r.url: int(r.markers[0]) for r in searched if r.markers and not taken}
    written = map(int, re.findall(r"(?<=[\[,: ])\d{1,3}(?=\])", text))
    free = itertools.count(max([taken, *written, *numbers.values()]) + 1)
    cited: dict[int, Citation] = {}
    markers: set[tuple[int, int]] = set()
    for source, span in _cited_spans(blocks):
        name = source.url or source.title
        number = numbers[name] = numbers.get(name) or next(free)
        cited[number] = combine_sources(cited.get(number, source), source)
        for start, end in _sentences_in(text, *span):
            if f"[{number}]" not in text[start:end] and not text.endswith(f"[{number}]", 0, end):
                markers.add((end, number))
    marked = replace_spans(text, ((end, end, f" [{number}]") for end, number in sorted(markers)))
    return marked, attached._replace(by_number={**attached.by_number, **cited}, searched=searched)


def locate_segment(parts: Sequence[str], span: Span, part: int = 0, words: str = "") -> Span:
    """Where one of Gemini's grounding segments is in the joined parts, in characters.

    Gemini's `span` counts UTF-8 bytes in the whole text or in one `part`, which not all replies
    name. So the place is the one that has the segment's `words`, or else that cuts no word or
    sentence.
    """
    text, encoded = "".join(parts), [each.encode(errors="replace") for each in parts]
    whole, starts = b"".join(encoded), [0, *itertools.accumulate(map(len, encoded))]
    roomy = [start for start, each in zip(starts, encoded, strict=False) if len(each) >= span[1]]
    places = [
        (_characters(whole[: origin + span[0]]), _characters(whole[: origin + span[1]]))
        for origin in (starts[part : part + 1] if 0 < part < len(parts) else [0, *roomy])
    ]
    if words and (found := text.find(words)) >= 0:
        places.append((found, found + len(words)))

    def fit(place: Span) -> tuple[bool, bool, bool]:
        has_words = bool(words) and text[slice(*place)].strip() == words.strip()
        cuts_a_word = any(_INSIDE_A_WORD.match(text, edge) for edge in place)
        return has_words, not cuts_a_word, bool(_AT_A_SENTENCES_END.match(text, place[1]))

    return max(places, key=fit)


def _characters(encoded: bytes) -> int:
    return len(encoded.decode(errors="ignore"))


def _relocate_segments(content: Sequence[Content]) -> list[Content]:
    """Mend Gemini's spans. Inspect drops a segment's part and words, and counts from the start."""
    texts = [block for block in content if isinstance(block, ContentText)]
    parts = [block.text for block in texts]
    text, starts = "".join(parts), [0, *itertools.accumulate(map(len, parts))]
    moved: list[list[ProviderCitation]] = [[] for _ in texts]
    for place, block in enumerate(texts):
        for citation in block.citations or []:
            if len(parts) == 1 or not isinstance(span := citation.cited_text, tuple):
                moved[place].append(citation)
                continue
            first, last = (len(text[: starts[place] + n].encode(errors="replace")) for n in span)
            start, end = locate_segment(parts, (first, last))
            home = bisect.bisect_right(starts, start, hi=len(parts)) - 1
            within = (start - starts[home], end - starts[home])
            moved[home].append(citation.model_copy(update={"cited_text": within}))
    mended = (ContentText(text=part, citations=own) for part, own in zip(parts, moved, strict=True))
    return [next(mended) if isinstance(block, ContentText) else block for block in content]


def _cited_spans(blocks: list[ContentText]) -> Iterator[tuple[Citation, Span]]:
    """Each citation's source, and the span of the joined blocks that it is cited for."""
    offset = 0
    for block in blocks:
        for citation in itertools.filterfalse(_is_search_result, block.citations or []):
            # Anthropic quotes the source, for a whole block. OpenAI and Gemini give a span of the
            # answer, and for a file OpenAI gives one place in it.
            given, internal = citation.cited_text, citation.internal or {}
            quote = given if given and isinstance(given, str) else None
            if isinstance(citation, UrlCitation):
                source = Citation(url=citation.url, link_title=citation.title, text=quote)
            else:
                place = n + 1 if isinstance(n := internal.get("document_index"), int) else 1
                title = citation.title or f"Document {place} given to the model"
                source = Citation(title=title, text=quote)
            end = index if isinstance(index := internal.get("index"), int) else len(block.text)
            start, end = given if isinstance(given, tuple) else (0 if quote else end, end)
            yield source, (offset + start, offset + end)
        offset += len(block.text)


def _sentences_in(text: str, start: int, end: int) -> Iterator[Span]:
    """The part of each sentence, list item or table row that a span covers, to a word's end."""
    rest_of_word = _INSIDE_A_WORD.match(text, end)
    end = rest_of_word.end() if rest_of_word else len(text[:end].rstrip())
    spans = [
        (line.start() + first, line.start() + last)
        for line in re.compile(".+").finditer(text, start, end)
        for first, last in sentence_spans(line[0])
        if re.search(r"[^\W\d]", line[0][first:last])  # and so not an item's "2."
    ]
    yield from spans[:-1]
    yield spans[-1][0] if spans else end, end


def _answer_blocks(content: Sequence[Content]) -> list[ContentText]:
    """The text blocks, without a short uncited preamble to a provider's search."""
    between_tools = itertools.groupby(content, lambda c: isinstance(c, ContentToolUse))
    runs = [[c for c in run if isinstance(c, ContentText) and c.text] for _, run in between_tools]
    *earlier, last = [run for run in runs if run] or [[]]
    blocks: list[ContentText] = []
    for run in earlier:
        if any(c.citations for c in run) or sum(len(c.text) for c in run) > _LONGEST_PREAMBLE:
            blocks += [*run, ContentText(text="\n\n")]
    return blocks + last


def _is_search_result(citation: object) -> TypeGuard[UrlCitation]:
    """Whether it has no span. Perplexity and Grok give none for the pages that they only saw."""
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
    """Perplexity's results, from the metadata. Inspect's citations drop some, and the numbers."""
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
