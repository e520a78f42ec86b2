"""An answer's statements, each with the sources that it cites.

Every sentence, table row and heading is one. So is a remark in a reference, such as "It halved
deaths". Words name the work only if its record has them, so no claim can pass for a title or a
journal. A doubtful sentence counts as a remark: the judge can see that it claims nothing.
"""

import functools
import itertools
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinical_evals.answers.answer import Answer
from clinical_evals.answers.entries import parse_citation
from clinical_evals.answers.markers import inline_citations, marked_in, names_in, names_of
from clinical_evals.answers.paragraphs import REFERENCE_HEADING, Line, Paragraph
from clinical_evals.answers.references import parse_answer
from clinical_evals.answers.sentences import mask_citations, prose_words, sentence_spans
from clinical_evals.sources.authors import authors_named, split_names
from clinical_evals.sources.reference import clean_reference, split_parts
from clinical_evals.sources.same_work import work_keys
from clinical_evals.sources.source import Citation
from clinical_evals.sources.spans import Span
from clinical_evals.sources.words import title_key

_INTRODUCES_CITATIONS = re.compile(r"\b(?:sources?|references?|refs?|citations?|see|and)\b", re.I)
_LETTER = re.compile(r"\w")
_NOT_SAID = re.compile(
    r"This article has \d++ citations(?: and is from [a-z -]{1,40}journal)?"  # Falcon's
    r"| \"[^\"]*+\"(?= ?\))"  # a link's tooltip, which would be read in place of its words
    r"|\b[Nn]o\.(?= ?\d)"
)
_LINK_THEN_TITLE = re.compile(r"https?://\S++ [-–] (.*)")
_READS_AS_A_REMARK = re.compile(
    r"^(?:It|This|They|These|There|[a-z]++)\b |\d%"
    r"|\b(?:showed|shows|found|reported|concluded|confirmed|recommends|was|were)\b"
)
# Words of a list of authors, or of a publication's details, that are no names.
_DETAIL = re.compile(
    r"et|al|and?|others|of|the|for|in|on|at|from|to|van|von|de[lnr]?|d[aiou]s?|l[ae]|te[nr]|jr"
    r"|eds?|edition|editors?|vol|pp?|pages?|doi|pdf|online|suppl|pubmed|ncbi|nih|source|references?"
    r"|jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec"
    r"|epub|ahead|print|free|pmc|article|journal|[a-zà-ž]|[a-z]*+\d[\w.]*+"
)
_RESULT = re.compile(r"\d(?:%|[mk]?g\b|mcg|m[lL])|\d\.\d\d?$")
_COUNT_OR_TEST = re.compile(r"\b[nNpP] ?[=<>≤≥]|\d (?:out )?of \d")
_LONGEST_REFERENCE = 4000
_WORDS_IN_A_NAME = 4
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
    listed = answer.listed
    trust_references |= all(not s.status for s in listed) or any(s.is_invented for s in listed)
    parsed, index = parse_answer(answer.text), _SourceIndex(answer, trust_references)
    text, spans = parsed.copy.text, list[_Span]()
    for block in _blocks(parsed.lines):
        is_prose = not block[0].entry and block[0].kind != "excerpt"
        for span in _cut(block, text, index):
            if is_prose and spans and _only_cites_for(spans[-1], span, text):
                spans[-1].sources.update(span.sources)
                spans[-1] = spans[-1]._replace(end=span.end)
            elif prose_words(text[span.start : span.end]):
                spans.append(span)
    every_source = tuple(source.number for source in answer.sources)
    found = []
    for span in spans:
        start, end = parsed.copy.origins[span.start], parsed.copy.origins[span.end]
        sources = tuple(sorted(span.sources)) or every_source
        found.append(Statement(answer.text[start:end], start, end, sources, bool(span.sources)))
    return found


class _SourceIndex:
    """An answer's sources, by each marker and name that points to them."""

    def __init__(self, answer: Answer, trust_references: bool) -> None:
        self._trust_references = trust_references
        self.by_label: dict[str, set[int]] = defaultdict(set)
        self._by_name: dict[str, set[int]] = defaultdict(set)
        listed = answer.listed[::-1]
        for source in listed:
            for label in source.markers:
                self.by_label[label].add(source.number)
            for name in names_of(source):
                self._by_name[name].add(source.number)
        self._verified = {key: s for s in listed if s.status == "verified" for key in work_keys(s)}
        self._labels = {*self.by_label, *answer.dangling}
        self.describe = functools.cache(self._describe)  # an entry may run over many blocks

    def marked_in(self, text: str) -> set[int]:
        return {n for label in marked_in(text, self._labels) for n in self.by_label.get(label, ())}

    def cited_in(self, text: str) -> set[int]:
        """The sources that the text marks, links to or names."""
        names = names_in(text).union(*map(work_keys, inline_citations(text)))
        return self.marked_in(text).union(*(self._by_name.get(name, ()) for name in names))

    def _describe(self, entry: Paragraph) -> tuple[set[int], Citation]:
        """An entry's sources, and its work as a look-up found it."""
        cited = parse_citation(entry.reference[:_LONGEST_REFERENCE])
        keys = work_keys(cited)
        named = {number for key in keys for number in self._by_name.get(key, ())}
        labelled = self.by_label.get(entry.label, set())
        found = next(filter(None, map(self._verified.get, keys)), cited)
        work = _take_at_its_word(cited) if self._trust_references else found
        # Where an answer has two lists, a label may be that of an entry in the other.
        return (named if named - labelled else labelled), work


def _blocks(lines: list[Line]) -> list[list[Line]]:
    """The lines of each paragraph, list item, heading and row, without rules and list headings."""
    blocks: list[list[Line]] = []
    for previous, line in itertools.pairwise([None, *lines]):
        if not line or line.kind in ("blank", "rule") or _only_heads_references(line.text):
            continue
        if blocks and blocks[-1][-1] is previous and _continues(blocks[-1][0], line):
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return blocks


def _only_heads_references(line: str) -> bool:
    if not REFERENCE_HEADING.fullmatch(line) or re.search(r"\([^\W\d]", line):
        return False
    return len(re.findall(r"[^\W\d]++", line)) <= _LONGEST_PLAIN_HEADING


def _continues(first: Line, line: Line) -> bool:
    is_text = line.kind == "text" or (line.kind == "bracketed" and line.text[0] == "[")
    return is_text and line.entry is first.entry and first.kind not in ("heading", "row")


def _cut(block: list[Line], text: str, index: _SourceIndex) -> Iterator[_Span]:
    """A block's sentences, or a reference's remarks. An excerpt, heading or row stays whole."""
    first, offset = block[0], block[0].end - len(_own_words(block[0]))
    words = text[offset : block[-1].end]
    if first.kind == "excerpt":  # whose markers are the work's own
        yield _Span(offset, block[-1].end, set(index.by_label.get(first.label, ())))
    elif first.entry:
        sources, work = index.describe(first.entry)
        for start, end in _find_remarks(words, work):
            own = index.marked_in(words[start:end]) or set(sources)
            yield _Span(offset + start, offset + end, own)
    else:
        is_whole = first.kind == "row" or (first.kind == "heading" and words[:2] != "**")
        for start, end in [(0, len(words))] if is_whole else sentence_spans(words):
            yield _Span(offset + start, offset + end, index.cited_in(words[start:end]))


def _own_words(line: Line) -> str:
    """A line without its label, unless that is a marker of the prose or opens a phrase in bold."""
    if line.kind == "bracketed" and not line.entry:
        return line.text.lstrip("-• ")
    return line.text if line.text[:2] == "**" and line.words.count("**") % 2 else line.words


def _only_cites_for(last: _Span, span: _Span, text: str) -> bool:
    """Whether it is no more than "Sources: [1], [2]", right after the last statement."""
    written = text[span.start : span.end]
    if not span.sources or written[0] == "|" or _LETTER.search(text, last.end, span.start):
        return False
    if last.sources and "\n\n" in text[last.end : span.start] and prose_words(written):
        return False  # a paragraph of its own adds nothing to what a statement has marked
    return not _LETTER.search(_INTRODUCES_CITATIONS.sub("", mask_citations(written)))


def _take_at_its_word(cited: Citation) -> Citation:
    """The work as if its record had the entry's own title and capitalised words."""
    text = cited.reference or ""
    after_link = _LINK_THEN_TITLE.match(text)
    title = after_link[1] if after_link else cited.title or ""
    names = " ".join(word for word in prose_words(clean_reference(text)) if not word.islower())
    is_remark = _READS_AS_A_REMARK.search(title)
    return Citation(real_title=None if is_remark else title, real_other_names=names)


def _find_remarks(reference: str, work: Citation) -> Iterator[Span]:
    """The sentences with words other than the work's title, names and publication details."""
    title = deque(filter(None, map(title_key, prose_words(work.real_title or ""))))
    names = set(map(title_key, prose_words(" ".join([*work.real_authors, work.real_other_names]))))
    for start, end in sentence_spans(reference):
        sentence = clean_reference(_NOT_SAID.sub("", reference[start:end]))
        people = prose_words(" ".join(_authors_in(sentence, work.real_authors)))
        others = [word for word in prose_words(sentence) if not _takes_next(title, word)]
        says_more = any(
            not (word in people or title_key(word) in names or _DETAIL.fullmatch(word.lower()))
            for word in others
        )
        has_figure = any(map(_RESULT.search, others)) or _COUNT_OR_TEST.search(sentence)
        if says_more or has_figure or end - start > _LONGEST_REFERENCE:
            yield start, end


def _takes_next(title: deque[str], word: str) -> bool:
    """Take the word off the title if it is the next, so that "is not safe" never loses a word."""
    is_next = bool(title) and title[0] == title_key(word)
    if is_next:
        title.popleft()
    return is_next


def _authors_in(sentence: str, family_names: Sequence[str]) -> Iterator[str]:
    """The given names and initials that stand with one of the work's family names."""
    for name in (name for part in split_parts(sentence) for name in split_names(part)):
        if len(name) <= _WORDS_IN_A_NAME and authors_named(" ".join(name), family_names):
            yield from (word for word in name if word[0].isupper())
