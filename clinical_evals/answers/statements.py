"""An answer's statements: the sentences and table rows that cite a source which was read."""

import bisect
import dataclasses
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.blocks import Block, blocks_of
from clinical_evals.answers.entries import citation_of
from clinical_evals.answers.identifiers import without_identifiers
from clinical_evals.answers.inline import inline_citations
from clinical_evals.answers.markers import marked_in, without_gemini_markers
from clinical_evals.answers.merging import keys
from clinical_evals.answers.names import names_in, names_of
from clinical_evals.answers.plain import plain
from clinical_evals.answers.references import Entry

# "12%", "0.72", "HR 2", "95 CI", "p < .05", but not the marker "[1.2]"
_FIGURE = re.compile(
    r"\d ?(?:[%％]|per ?cent)|(?<![\w.\[])\d++[.·]\d++(?![.\]]\d|\])|(?<!\d)0,\d|\d[.·]\d++ ?[-–,]"
    r"|\b(?:a?[HOR]R|CI|NNT|(?i:ratio))\b[^\d.]{0,12}+\.?\d|\b[pP] ?[<=>≤≥]",
    re.ASCII,
)
_COLON = re.compile("[:：]")
_FEWEST_WORDS_IN_A_REMARK = 3
_LONGEST_REFERENCE = 600


class Statement(NamedTuple):
    text: str
    """`answer.text[start:end]`."""
    start: int
    end: int
    sources: tuple[int, ...]
    """The `number` of each source that it cites and that was read."""
    marked: bool
    """False if it points to no source itself, and takes its sources from its surroundings."""


def statements(answer: Answer) -> list[Statement]:
    """In the order of the text. A sentence that points to no source is still a statement if:

    - the prose has no markers and points to no source that was read. It then cites them all;
    - it gives a figure. It then cites what the nearest sentence of its paragraph does, or else the
      line that introduces its list or table, or the reference that it comments on. In an answer
      without markers, failing those, it cites the sources that nothing else points to.
    """
    read = {source.number for source in answer.sources if source.was_read}
    if not read:
        return []
    index = _Index(answer)
    blocks = [block for block in map(index.without_bibliography, blocks_of(answer.text)) if block]
    cited = [[index.cited_in(sentence.plain) for sentence in block.sentences] for block in blocks]
    prose = (s.plain for block in blocks if not block.entry for s in block.sentences)
    has_markers = any(map(index.marked_in, prose))
    in_prose = (own for block, own in zip(blocks, cited, strict=True) if not block.entry)
    unpointed = set() if has_markers else read.difference(*itertools.chain(*in_prose))

    found = []
    for block, own, nearby in zip(blocks, cited, _nearby(blocks, cited, index), strict=True):
        for (start, end, copy), numbers, near in zip(block.sentences, own, nearby, strict=True):
            if numbers:
                sources = numbers
            elif unpointed == read and block.kind not in ("heading", "reference"):
                sources = read
            else:
                sources = (near or unpointed) if _has_figure(copy) else set()
            if sources := sources & read:
                text = answer.text[start:end]
                found.append(Statement(text, start, end, tuple(sorted(sources)), bool(numbers)))
    return found


class _Index:
    """The numbers of an answer's sources, by each marker and name that points to them."""

    def __init__(self, answer: Answer) -> None:
        self.by_label: dict[str, set[int]] = defaultdict(set)
        self.by_name: dict[str, set[int]] = defaultdict(set)
        for source in answer.sources:
            for label in source.markers:
                self.by_label[label].add(source.number)
            for name in names_of(source):
                self.by_name[name].add(source.number)
        self.labels = {*self.by_label, *answer.dangling}
        self.real_titles = {_letters(source.real_title or "") for source in answer.sources}

    def marked_in(self, text: str) -> set[int]:
        return {n for label in marked_in(text, self.labels) for n in self.by_label.get(label, ())}

    def cited_in(self, text: str) -> set[int]:
        names = names_in(text).union(*map(keys, inline_citations(text)))
        return self.marked_in(text).union(*(self.by_name.get(name, ()) for name in names))

    def of_entry(self, entry: Entry) -> set[int]:
        return self.by_label.get(entry.label) or self.cited_in(entry.text[:_LONGEST_REFERENCE])

    def without_bibliography(self, block: Block) -> Block | None:
        """Of a reference, only the remarks that give a figure or mark a source."""
        if block.entry:
            claims = [s for s in block.sentences if self._is_a_claim(s.plain, block.entry)]
            block = dataclasses.replace(block, sentences=claims)
        return block if block.sentences else None

    def _is_a_claim(self, sentence: str, entry: Entry) -> bool:
        words = without_gemini_markers(without_identifiers(sentence))
        if len(re.findall(r"[^\W\d]{2,20}", words)) < _FEWEST_WORDS_IN_A_REMARK:
            return False
        if self.marked_in(words):
            return True
        if not _has_figure(sentence) or _letters(words) in self.real_titles:
            return False
        title = citation_of(Entry("", entry.text[:_LONGEST_REFERENCE])).title
        return not title or _letters(title) not in _letters(sentence)


def _nearby(
    blocks: list[Block], cited: list[list[set[int]]], index: _Index
) -> Iterator[list[set[int]]]:
    """For each sentence of each block, what its surroundings cite."""
    introduced: set[int] = set()
    for block, own in zip(blocks, cited, strict=True):
        is_listed = block.kind in ("item", "row")
        if citing := [place for place, numbers in enumerate(own) if numbers]:
            yield [own[_nearest(citing, place)] for place in range(len(own))]
        elif block.entry:
            yield [index.of_entry(block.entry)] * len(own)
        else:
            yield [introduced if is_listed else set()] * len(own)
        if not is_listed:
            introduces = block.kind == "heading" or _COLON.search(block.sentences[-1].plain[-20:])
            introduced = own[-1] if introduces else set()


def _nearest(places: list[int], place: int) -> int:
    """Of two that are equally near, the earlier."""
    after = bisect.bisect(places, place)
    return min(places[max(after - 1, 0) : after + 1], key=lambda other: abs(other - place))


def _has_figure(text: str) -> bool:
    return bool(_FIGURE.search(without_identifiers(text)))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", plain(text)).casefold()
