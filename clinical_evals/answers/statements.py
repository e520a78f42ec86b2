"""An answer's statements: the sentences and table rows that cite a source which was read."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.blocks import Block, blocks_of
from clinical_evals.answers.identifiers import without_identifiers
from clinical_evals.answers.inline import inline_citations
from clinical_evals.answers.markers import marked_in, without_gemini_markers
from clinical_evals.answers.merging import keys
from clinical_evals.answers.names import names_in, names_of
from clinical_evals.answers.plain import plain

# "12%", "0.72", "HR 2", "95 CI", "p < .05", but not the marker "[1.2]"
_FIGURE = re.compile(
    r"\d ?(?:[%％]|per ?cent)|(?<![\w.\[])\d++[.·]\d++(?![.\]]\d|\])|(?<!\d)0,\d|\d[.·]\d++ ?[-–,]"
    r"|\b(?:a?[HOR]R|CI|NNT|(?i:ratio))\b[^\d.]{0,12}+\.?\d|\b[pP] ?[<=>≤≥]",
    re.ASCII,
)
_FEWEST_WORDS_IN_A_REMARK = 3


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

    - the answer has no markers. It then cites the sources that no other sentence points to;
    - it gives a figure. It then cites what the nearest sentence of its paragraph does, or else the
      line that introduces its list or table, or the reference that it comments on.
    """
    read = {source.number for source in answer.sources if source.was_read}
    if not read:
        return []
    index = _Index(answer)
    blocks = [block for block in map(index.with_claims_only, blocks_of(answer.text)) if block.parts]
    cited = [[index.cited_in(part.plain) for part in block.parts] for block in blocks]
    prose = (part.plain for block in blocks if block.kind != "entry" for part in block.parts)
    has_markers = any(map(index.marked_in, prose))
    unpointed = set() if has_markers else read.difference(*(c for each in cited for c in each))

    found = []
    for block, own, nearby in zip(blocks, cited, _nearby(blocks, cited, index), strict=True):
        for part, numbers, neighbours in zip(block.parts, own, nearby, strict=True):
            sources, has_figure = numbers, _has_figure(part.plain)
            if not sources and has_figure:
                sources = neighbours | unpointed if block.kind != "entry" else neighbours
            elif not sources and block.kind not in ("heading", "entry"):
                sources = unpointed
            if sources := sources & read:
                text = answer.text[part.start : part.end]
                found.append(
                    Statement(text, part.start, part.end, tuple(sorted(sources)), bool(numbers))
                )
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
        titles = (title for s in answer.sources for title in (s.real_title, s.link_title))
        self.titles = {_letters(title) for title in titles if title}

    def marked_in(self, text: str) -> set[int]:
        return {n for label in marked_in(text, self.labels) for n in self.by_label.get(label, ())}

    def cited_in(self, text: str) -> set[int]:
        links = inline_citations(text)
        names = names_in(text).union(*map(keys, links))
        return self.marked_in(text).union(*(self.by_name.get(name, ()) for name in names))

    def with_claims_only(self, block: Block) -> Block:
        """Of a reference, only the sentences that go on to give a figure or to mark a source."""
        if block.kind != "entry":
            return block
        claims = [
            part
            for part in block.parts
            if self._is_a_claim(without_identifiers(part.plain), block.title)
        ]
        return block._replace(parts=claims)

    def _is_a_claim(self, text: str, title: str) -> bool:
        if len(re.findall(r"[^\W\d]{2,20}", text)) < _FEWEST_WORDS_IN_A_REMARK:
            return False
        if self.marked_in(without_gemini_markers(text)):
            return True
        is_title = _letters(text) in self.titles or (title and title in text)
        return _has_figure(text) and not is_title


def _nearby(
    blocks: list[Block], cited: list[list[set[int]]], index: _Index
) -> Iterator[list[set[int]]]:
    """For each sentence of each block, what its surroundings cite."""
    introduced: set[int] = set()
    for block, own in zip(blocks, cited, strict=True):
        if citing := [place for place, numbers in enumerate(own) if numbers]:
            yield [own[_nearest(citing, place)] for place in range(len(own))]
        elif block.kind == "entry":
            yield [index.by_label.get(block.label) or index.cited_in(block.plain)] * len(own)
        else:
            yield [introduced if block.kind in ("item", "row") else set()] * len(own)
        introduces = block.kind == "heading" or re.search("[:：]", block.parts[-1].plain[-20:])
        if block.kind not in ("item", "row") or (introduces and own[-1] and not introduced):
            introduced = own[-1] if introduces else set()


def _nearest(places: list[int], place: int) -> int:
    """Of two that are equally near, the earlier."""
    after = bisect.bisect(places, place)
    return min(places[max(after - 1, 0) : after + 1], key=lambda other: abs(other - place))


def _has_figure(text: str) -> bool:
    return bool(_FIGURE.search(without_identifiers(text)))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", plain(text)).casefold()
