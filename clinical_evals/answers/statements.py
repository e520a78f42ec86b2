"""An answer's statements: every sentence, table row and heading, with the sources that it cites."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.entries import parse_citation
from clinical_evals.answers.inline import inline_citations, names_in, names_of
from clinical_evals.answers.lines import Kind, Line
from clinical_evals.answers.markers import marked_in
from clinical_evals.answers.paragraphs import is_reference_heading
from clinical_evals.answers.references import Entry, ParsedAnswer, parse_answer
from clinical_evals.answers.remarks import LONGEST_REFERENCE, Naming, find_remarks, naming_as_cited
from clinical_evals.answers.sentences import mask_citations, prose_words, sentence_spans
from clinical_evals.sources.same_work import work_keys

_INTRODUCES_CITATIONS = re.compile(r"\b(?:sources?|references?|refs?|citations?|see|and)\b", re.I)
_LETTER = re.compile(r"\w")
_LONGEST_PLAIN_HEADING = 3  # words: "Sources and proof of safety" says more


class Statement(NamedTuple):
    text: str
    """`answer.text[start:end]`."""
    start: int
    end: int
    sources: tuple[int, ...]
    """The `number` of each source that it cites, read or not. If it marks none, all of them."""
    marked: bool
    """Whether it points to its sources itself, or is a remark in their entry of a list."""


class _Block(NamedTuple):
    """A paragraph, list item, heading or table row, without its bullet or number."""

    kind: Kind
    start: int
    end: int
    """Both are places in the answer's normalised copy."""
    label: str
    entries: list[Entry]
    """The references that it is, or is a line of."""


class _Span(NamedTuple):
    """A statement's place in the answer's normalised copy, and the sources that it points to."""

    start: int
    end: int
    sources: set[int]


def statements(answer: Answer, trust_references: bool = False) -> list[Statement]:
    """All that the answer says, in its order. Only what names a reference's work is left out.

    That is decided by the work's record. References are taken at their word if asked, or if the
    answer cannot be confirmed anyway: it was not looked up, or it lists an invented source.
    """
    listed = (*answer.uncited, *answer.sources)
    trust_references |= all(not s.status for s in listed) or any(s.is_invented for s in listed)
    parsed, index = parse_answer(answer.text), _SourceIndex(answer, trust_references)
    text, spans = parsed.copy.text, list[_Span]()
    for block in _blocks(parsed):
        is_prose = not block.entries and block.kind != "excerpt"
        for span in (_sentences if is_prose else _remarks)(block, text, index):
            if is_prose and spans and _only_cites_for(spans[-1], span, text):
                spans[-1].sources.update(span.sources)
                spans[-1] = spans[-1]._replace(end=span.end)
            elif prose_words(text[span.start : span.end]):
                spans.append(span)
    every_source = tuple(source.number for source in answer.sources)
    found = []
    for *places, own in spans:
        start, end = map(parsed.copy.original_place, places)
        sources = tuple(sorted(own)) or every_source
        found.append(Statement(answer.text[start:end], start, end, sources, bool(own)))
    return found


class _SourceIndex:
    """An answer's sources, by each marker and name that points to them."""

    def __init__(self, answer: Answer, trust_references: bool) -> None:
        self._trust_references = trust_references
        self.by_label: dict[str, set[int]] = defaultdict(set)
        self._by_name: dict[str, set[int]] = defaultdict(set)
        self._entries: dict[int, tuple[set[int], Naming]] = {}
        for source in answer.sources:
            for label in source.markers:
                self.by_label[label].add(source.number)
            for name in names_of(source):
                self._by_name[name].add(source.number)
        self._records = {
            key: Naming(source.real_title or "", source.real_authors, source.real_other_names)
            for source in (*answer.uncited, *answer.sources)
            if source.status == "verified"
            for key in work_keys(source)
        }
        self._labels = {*self.by_label, *answer.dangling}

    def marked_in(self, text: str) -> set[int]:
        return {n for label in marked_in(text, self._labels) for n in self.by_label.get(label, ())}

    def cited_in(self, text: str) -> set[int]:
        """The sources that the text marks, links to or names."""
        names = names_in(text).union(*map(work_keys, inline_citations(text)))
        return self.marked_in(text).union(*(self._by_name.get(name, ()) for name in names))

    def describe(self, entry: Entry) -> tuple[set[int], Naming]:
        """An entry's sources, and the title and names of its work as a look-up found them."""
        if id(entry) not in self._entries:  # an entry may run over any number of blocks
            cited = parse_citation(entry.text[:LONGEST_REFERENCE])
            keys = work_keys(cited)
            named = {number for key in keys for number in self._by_name.get(key, ())}
            labelled = self.by_label.get(entry.label, set())
            record = next(filter(None, map(self._records.get, keys)), Naming())
            naming = naming_as_cited(cited) if self._trust_references else record
            # Where an answer has two lists, a label may be that of an entry in the other.
            self._entries[id(entry)] = (named if named - labelled else labelled), naming
        return self._entries[id(entry)]


def _blocks(parsed: ParsedAnswer) -> Iterator[_Block]:
    """All of the answer, in order, but for rules and the headings of reference lists."""
    entries: dict[int, list[Entry]] = defaultdict(list)
    for entry in (*parsed.entries, *parsed.unlisted):
        for number in entry.line_numbers:
            entries[number].append(entry)
    block: _Block | None = None
    for number, line in enumerate(parsed.lines):
        is_layout = line.kind in ("blank", "rule") or _only_heads_references(line)
        if block and not is_layout and _continues(block, line, entries[number]):
            block = block._replace(end=line.end)
            continue
        if block:
            yield block
        start = line.end - len(_own_words(line, entries[number]))
        new = _Block(line.kind, start, line.end, line.label, entries[number])
        block = None if is_layout else new
    if block:
        yield block


def _only_heads_references(line: Line) -> bool:
    return (
        is_reference_heading(line.text)
        and not re.search(r"\([^\W\d]", line.text)
        and len(re.findall(r"[^\W\d]++", line.text)) <= _LONGEST_PLAIN_HEADING
    )


def _continues(block: _Block, line: Line, entries: list[Entry]) -> bool:
    is_text = line.kind == "text" or (line.kind == "bracketed" and line.text[0] == "[")
    return is_text and block.kind not in ("heading", "row") and block.entries == entries


def _own_words(line: Line, entries: list[Entry]) -> str:
    """A label is left out, unless it is a marker of the prose, or opens a phrase in bold."""
    if line.kind == "bracketed" and not entries:
        return line.text.lstrip("-• ")
    return line.text if line.text[:2] == "**" and line.words.count("**") % 2 else line.words


def _sentences(block: _Block, text: str, index: _SourceIndex) -> Iterator[_Span]:
    """A heading or a table's row is not cut."""
    words = text[block.start : block.end]
    is_whole = block.kind == "row" or (block.kind == "heading" and words[:2] != "**")
    for start, end in [(0, len(words))] if is_whole else sentence_spans(words):
        yield _Span(block.start + start, block.start + end, index.cited_in(words[start:end]))


def _remarks(block: _Block, text: str, index: _SourceIndex) -> Iterator[_Span]:
    """What a reference says beyond naming its work, and any excerpt of the work under it."""
    words = text[block.start : block.end]
    if block.kind == "excerpt":  # whose markers are the work's own
        yield _Span(block.start, block.end, set(index.by_label.get(block.label, ())))
        return
    sources, works = zip(*map(index.describe, block.entries), strict=True)
    of_entries = set[int]().union(*sources)
    for start, end in find_remarks(words, works):
        own = index.marked_in(words[start:end]) or set(of_entries)
        yield _Span(block.start + start, block.start + end, own)


def _only_cites_for(last: _Span, span: _Span, text: str) -> bool:
    """Whether it is no more than "Sources: [1], [2]", right after the last statement."""
    written = text[span.start : span.end]
    if not span.sources or written[0] == "|" or _LETTER.search(text, last.end, span.start):
        return False
    return not _LETTER.search(_INTRODUCES_CITATIONS.sub("", mask_citations(written)))
