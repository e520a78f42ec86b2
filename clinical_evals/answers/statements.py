"""An answer's statements: the sentences and table rows that cite a source which was read."""

import dataclasses
import itertools
import re
from collections import defaultdict
from typing import NamedTuple

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.blocks import Block, blocks_of
from clinical_evals.answers.entries import citation_of
from clinical_evals.answers.inline import inline_citations
from clinical_evals.answers.markers import marked_in, without_gemini_markers
from clinical_evals.answers.names import names_in, names_of
from clinical_evals.answers.plain import plain
from clinical_evals.answers.references import Entry
from clinical_evals.sources.identifiers import without_identifiers
from clinical_evals.sources.merging import keys

_FIGURES = (
    r"\d ?(?:[%％]|per ?cent)",
    r"(?<![\w.\[])\d++[.·]\d++(?![.\]]\d|\])|(?<!\d)0,\d|\d[.·]\d++ ?[-–,]",  # not "[1.2]"
    r"\b(?:a?[HOR]R|CI|NNT|(?i:ratio|median|mean))\b[^\d.]{0,12}+\.?\d|\b[pP] ?[<=>≤≥]",
    # "42 g", "12 of 40", "3-fold", but not a year, "CA 19-9" or "type 2 diabetes"
    r"(?<![\w-])(?<![Tt]ype )(?<![Ss]tage |[Pp]hase |[Gg]rade )"
    r"(?!(?:19|20)\d\d )\d++(?: [a-zµ]|-fold)",
    r"\|[^\w|]*+\d",  # a table's cell
)
_FIGURE = re.compile("|".join(_FIGURES), re.ASCII)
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
    """False if it points to no source itself."""


def statements(answer: Answer) -> list[Statement]:
    """In the order of the text.

    A sentence with a figure and no marker is checked against all the sources, so that leaving out a
    marker hides nothing. So is every sentence of an answer whose prose points to no source.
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
    is_unmarked = not has_markers and read.isdisjoint(set().union(*itertools.chain(*in_prose)))

    found = []
    for block, by_sentence in zip(blocks, cited, strict=True):
        of_block = index.of_entry(block.entry) if block.entry else set().union(*by_sentence)
        # A figure in a paragraph on sources that we could not read is presumably from those.
        for_figures = of_block if block.entry or (of_block and not of_block & read) else read
        for (start, end, words), numbers in zip(block.sentences, by_sentence, strict=True):
            if numbers:
                sources = numbers
            elif is_unmarked and block.kind not in ("heading", "reference"):
                sources = read
            else:
                sources = for_figures if _has_figure(words) else set()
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


def _has_figure(text: str) -> bool:
    return bool(_FIGURE.search(without_identifiers(text)))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", plain(text)).casefold()
