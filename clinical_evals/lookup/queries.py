"""Search queries for a reference that has no identifier, and the choice among the hits."""

import re

from clinical_evals.lookup.matching import matching_work
from clinical_evals.lookup.work import Work
from clinical_evals.sources.authors import (
    is_list_of_names,
    names_first_author,
    personal_names,
    strip_authors,
)
from clinical_evals.sources.reference import split_parts, years
from clinical_evals.sources.words import keywords, words

_WORDS_IN_A_TITLE = 4  # many works share a shorter one, such as "Pancreatic cancer"
_LONGEST_QUERY = 1000
_OPERATORS = ("and", "or", "not")
_IN_NO_RECORD = ("et", "al", "vol", "no", "pp", "pages", "doi", "url", "pubmed", "available")


def can_be_searched(text: str) -> bool:
    """Whether it may hold a title, or a short one with its authors and journal."""
    rest = _parts_without_authors(text)
    is_full = bool(personal_names(text)) and len(rest) >= 2
    return is_full or any(len(words(part)) >= _WORDS_IN_A_TITLE for part in rest)


def crossref_query(text: str) -> str:
    """The whole reference, without its authors if it is too long."""
    whole = text if len(text) <= _LONGEST_QUERY else ". ".join(_parts_without_authors(text))
    return " ".join(re.sub("[|¦*]", " ", whole).split())[:_LONGEST_QUERY]


def pubmed_queries(text: str) -> list[str]:
    """PubMed requires every word to match, so the parts that may be the title are tried as well."""
    likely = sorted(
        _parts_without_authors(text),
        key=lambda part: (is_list_of_names(part), len(words(part)) < _WORDS_IN_A_TITLE),
    )
    clauses = [clause for part in likely for clause in re.split("[,:()]", part)]
    others = [max(clauses, key=len), *likely[1:2]]  # "N. Okafor, Title, Journal", and a runner-up
    others = [part for part in others if len(words(part)) >= _WORDS_IN_A_TITLE]
    in_title = [f"{' '.join(_terms(part))}[Title]" for part in (likely[0], *others)]
    # Initials, volumes and pages are written in too many ways.
    whole = [term for term in _terms(crossref_query(text)) if term.isalpha() and term[2:]]
    whole = [term for term in whole if term not in _IN_NO_RECORD] + list(map(str, years(text)[:1]))
    return list(dict.fromkeys(filter(None, [in_title[0], " ".join(whole), *in_title[1:]])))


def matching_hit(text: str, hits: list[Work]) -> Work | None:
    """The search hit that the reference names. One with a short title needs its first author."""

    def is_distinctive(hit: Work) -> bool:
        return len(words(hit.title)) >= _WORDS_IN_A_TITLE or names_first_author(text, hit.authors)

    return matching_work(text, filter(is_distinctive, hits))


def _parts_without_authors(text: str) -> list[str]:
    return [rest for part in split_parts(text) if keywords(rest := strip_authors(part))]


def _terms(text: str) -> list[str]:
    """Bare words, so that a reference cannot add operators or fields to a search."""
    return [word for word in words(text[:_LONGEST_QUERY]) if word not in _OPERATORS]
