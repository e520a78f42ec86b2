"""Telling the remarks in a reference, such as "It halved deaths", from the naming of its work.

A doubtful sentence counts as a remark: the judge can see that it claims nothing.
"""

import re
from collections import Counter
from collections.abc import Iterator

from clinical_evals.answers.markers import gemini_markers
from clinical_evals.answers.sentences import prose_words, sentence_spans
from clinical_evals.sources.authors import OPENS_WITH_AUTHORS
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import mentions
from clinical_evals.sources.reference import YEAR, clean_reference

# Falcon ends each entry so.
_CITATION_COUNT = re.compile(
    r"This article has \d++ citations(?: and is from [a-z -]{1,40}journal)?"
)
_LINK_THEN_TITLE = re.compile(r"https?://\S++ [-–] (.*)")
_READS_AS_A_REMARK = re.compile(
    r"^(?:It|This|They|These|There|[a-z]++)\b |\d%"
    r"|\b(?:showed|shows|found|reported|concluded|confirmed|recommends|was|were)\b"
)
# Words of a list of authors, or of a publication's details, that are no names.
_BIBLIOGRAPHIC_WORD = re.compile(
    r"et|al|and|others|of|the|for|in|on|at|from|to|van|von|de[lnr]?|d[aiou]s?|l[ae]|te[nr]"
    r"|eds?|edition|editors?|vol|no|pp?|pages?|doi|pdf|online|suppl"
    r"|epub|ahead|print|free|pmc|article|journal|[a-z]|[a-z]*+\d[\w.]*+"
)
_RESULT = re.compile(r"\d%|\d\.\d\d?$")
_MOST_LOWER_CASE_IN_A_JOURNAL = 3


def title_as_cited(reference: Citation) -> str:
    """The title that was picked out of it, if it has a reference's form and is no mere sentence."""
    text = reference.reference or ""
    after_link = _LINK_THEN_TITLE.match(text)
    title = after_link[1] if after_link else reference.title or ""
    signs = (reference.identifiers(), YEAR.search(text), OPENS_WITH_AUTHORS.match(text))
    has_form = any(signs) or gemini_markers(text)
    return title if has_form and not _READS_AS_A_REMARK.search(title) else ""


def find_remarks(reference: str, title: str) -> Iterator[tuple[int, int]]:
    """The sentences that have words other than the title's, names and publication details."""
    title_words = Counter(word.casefold() for word in prose_words(title))
    title_length = title_words.total()
    details = [found.start for found in mentions(reference)]
    last_detail = max([-1, *details, *(year.start() for year in YEAR.finditer(reference))])
    follows_title = False
    for start, end in sentence_spans(reference):
        words = prose_words(clean_reference(_CITATION_COUNT.sub("", reference[start:end])))
        others = [word for word in words if not _use_up(title_words, word.casefold())]
        telling = [word for word in others if not _BIBLIOGRAPHIC_WORD.fullmatch(word.lower())]
        is_title = len(words) - len(others) > min(len(words), title_length) / 2
        if start <= last_detail or is_title or follows_title:
            telling = [word for word in telling if word == word.lower()]  # the rest are names
        # "Nature medicine. 2020;26:1."
        is_journal = follows_title and YEAR.search(reference, start, end + len(" (2020"))
        allowed = _MOST_LOWER_CASE_IN_A_JOURNAL if is_journal else 0
        if len(telling) > allowed or any(map(_RESULT.search, others)):
            yield start, end
        follows_title = is_title


def _use_up(words: Counter[str], word: str) -> bool:
    """Take one of this word from the count, if any is left."""
    is_left = words[word] > 0
    words[word] -= is_left
    return is_left
