"""Whether an identifier leads to another work than the one that the reference names.

An uncertain case is not a mismatch. docs/lookups.md has the error rates.
"""

import re

from clinical_evals.lookup.matching import (
    has_another_year,
    possible_titles,
    strip_journal,
    title_keys,
)
from clinical_evals.lookup.work import Work
from clinical_evals.sources.authors import (
    authors_named,
    names_first_author,
    personal_names,
    strip_authors,
)
from clinical_evals.sources.identifiers import IDENTIFIER_END
from clinical_evals.sources.reference import (
    is_name,
    parse_reference,
    reference_text,
    split_parts,
    years,
)
from clinical_evals.sources.source import Citation
from clinical_evals.sources.words import keywords, language, may_be_english, strip_acronyms, words

# Each is a share of keywords. A "candidate" is a part of the reference that may be its title.
_OF_THE_TITLE_IN_THE_REFERENCE = 0.7  # allows for a garbled word or two
_OF_A_PART_IN_THE_TITLE = 0.6  # "Aspirin for stroke in the elderly"
_OF_A_CANDIDATE_IN_THE_RECORD = 0.75  # above this, it is a paraphrase of the abstract
_OF_A_CANDIDATE_WHEN_LENIENT = 0.35

_WORDS_IN_A_WHOLE_TITLE = 7
_WORDS_IN_A_LINKED_TITLE = 6
_CHARACTERS_IN_AN_ABSTRACT = 2500
# A title in another script than Latin, which has no keywords to compare
_OTHER_SCRIPT = re.compile(r"(?:[^\W\d\x00-\u024f][\W\d]{0,3}){10}")


def is_mismatched(cited: Citation, work: Work, lenient: bool = False) -> bool:
    """True only if the reference lacks the work's title, and has another title or other authors.

    `lenient` is for registrations and pages, which are often cited by a paper's title.
    """
    text = reference_text(cited)
    if not (text and work.title) or _is_descriptive_link_text(cited, work):
        return False
    if _share(keywords(work.title), keywords(text)) >= _OF_THE_TITLE_IN_THE_REFERENCE:
        return False
    if _holds_part_of_title(text, work):
        return False
    # The first candidate with three keywords or more is the title: later ones may be remarks.
    candidates = _title_candidates(text, work)
    candidate = max(
        candidates, key=lambda part: min(len(_title_keywords(part, work)), 3), default=""
    )
    if _is_another_title(candidate, text, work, lenient):
        return not _is_translation(candidate, text, work)
    return _has_other_authors(text, work)


def has_another_title(work: Work, title: str) -> bool:
    """Whether a bare title, such as a page's or a library row's, is not the work's."""
    return is_mismatched(Citation(title=title), work, lenient=True)


def _is_another_title(candidate: str, text: str, work: Work, lenient: bool) -> bool:
    stems = _title_keywords(candidate, work)
    if not stems:
        return False
    abstract = work.text or work.full_text[:_CHARACTERS_IN_AN_ABSTRACT]
    body = f"{work.text} {work.full_text}" if lenient else abstract
    in_record = keywords(f"{work.title} {body}")
    found = _share(stems, in_record)
    if len(stems) < 3:  # too few keywords, unless a full-length title has no more
        with_acronyms = stems | (keywords(candidate) - keywords(strip_acronyms(candidate)))
        is_whole = len(with_acronyms) >= 2 and len(words(candidate)) >= _WORDS_IN_A_WHOLE_TITLE
        return is_whole and with_acronyms.isdisjoint(in_record)
    if lenient or (names_first_author(text, work.authors) and work.year in years(text)):
        return found < _OF_A_CANDIDATE_WHEN_LENIENT
    return found <= _OF_A_CANDIDATE_IN_THE_RECORD


def _is_translation(candidate: str, text: str, work: Work) -> bool:
    """Whether the title is in another language, and the reference has nothing else wrong."""
    has_its_author = names_first_author(text, work.authors)
    if has_another_year(text, work) or (personal_names(text) and not has_its_author):
        return False
    # A few English words can pass for another language, so it takes the author and year as well.
    if not (has_its_author and work.year and years(text)) and may_be_english(candidate):
        return False
    return language(candidate) != language(work.title)


def _has_other_authors(text: str, work: Work) -> bool:
    """Whether it is like "Okafor N, Berg P. Lancet. 2024", for a paper of 2018 by Ng and Li.

    Wrong authors alone may be a slip, so the year must be wrong too, or the title unreadable.
    """
    names = personal_names(text)
    names_people = len(names) >= 2 or any(name.endswith("et al") for name in names)
    if not (names_people and work.authors) or authors_named(text, work.authors):
        return False
    return has_another_year(text, work) or bool(_OTHER_SCRIPT.search(text))


def _is_descriptive_link_text(cited: Citation, work: Work) -> bool:
    """Whether the title is a link's prose, like "the French study by Conroy's group" is."""
    label = cited.title or ""
    if cited.reference or not cited.in_text:
        return False
    is_short = len(label.split()) < _WORDS_IN_A_LINKED_TITLE
    return is_short or label[:1].islower() or names_first_author(label, work.authors)


def _holds_part_of_title(text: str, work: Work) -> bool:
    """Whether the work's title is anywhere in the reference, though cut short."""
    real = keywords(work.title)
    for part in split_parts(text):
        stems = keywords(strip_authors(part, work.authors))
        # A journal such as "Breast Cancer Res" shares most of its words with many titles.
        needed = 1 if is_name(part) else _OF_A_PART_IN_THE_TITLE
        if len(stems) >= 2 and _share(stems, real) >= needed:
            return True
    keys = title_keys(work)
    return any(key in keys for key, _, _ in possible_titles(text))


def _title_candidates(text: str, work: Work) -> list[str]:
    """The parts that may be a title. After the work's author, year and identifier, none is."""
    opening = text.partition(IDENTIFIER_END)[0]
    names_the_work = names_first_author(opening, work.authors) and work.year in years(opening)
    return parse_reference(opening if names_the_work else text, work.authors).title_candidates


def _title_keywords(candidate: str, work: Work) -> set[str]:
    rest = strip_journal(strip_acronyms(candidate), work)
    return keywords(rest) - keywords(" ".join(work.authors))


def _share(part: set[str], whole: set[str]) -> float:
    return len(part & whole) / len(part) if part else 0
