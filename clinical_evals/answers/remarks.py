"""Telling the remarks in a reference, such as "It halved deaths", from the naming of its work.

Words name the work only if its record has them, so no claim can pass for a title or a journal. A
doubtful sentence counts as a remark: the judge can see that it claims nothing.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinical_evals.answers.sentences import prose_words, sentence_spans
from clinical_evals.sources.authors import authors_named, split_names
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.reference import clean_reference, split_parts
from clinical_evals.sources.words import title_key

LONGEST_REFERENCE = 4000
_WORDS_IN_A_NAME = 4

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


class Naming(NamedTuple):
    """The words by which a reference may name its work without claiming anything."""

    title: str = ""
    authors: tuple[str, ...] = ()
    other_names: str = ""


def naming_as_cited(cited: Citation) -> Naming:
    """The entry's own title and capitalised words, for when nothing has to be vouched for."""
    text = cited.reference or ""
    after_link = _LINK_THEN_TITLE.match(text)
    title = after_link[1] if after_link else cited.title or ""
    names = " ".join(word for word in prose_words(clean_reference(text)) if not word.islower())
    return Naming("" if _READS_AS_A_REMARK.search(title) else title, other_names=names)


def find_remarks(reference: str, works: Sequence[Naming]) -> Iterator[tuple[int, int]]:
    """The sentences with words other than the works' titles, names and publication details."""
    title = deque(filter(None, map(title_key, prose_words(" ".join(w.title for w in works)))))
    authors = tuple(author for work in works for author in work.authors)
    known = prose_words(" ".join([*authors, *(work.other_names for work in works)]))
    names = set(map(title_key, known))
    for start, end in sentence_spans(reference):
        sentence = clean_reference(_NOT_SAID.sub("", reference[start:end]))
        people = prose_words(" ".join(_authors_in(sentence, authors)))
        others = [word for word in prose_words(sentence) if not _takes_next(title, word)]
        says_more = any(
            not (word in people or title_key(word) in names or _DETAIL.fullmatch(word.lower()))
            for word in others
        )
        if says_more or any(map(_RESULT.search, others)) or end - start > LONGEST_REFERENCE:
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
