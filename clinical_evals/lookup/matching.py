"""Finding a reference's work by its title: the queries, and which hit or document it names.

A near miss counts as another study.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from clinical_evals.lookup.work import Work
from clinical_evals.sources.authors import (
    authors_named,
    is_list_of_names,
    names_first_author,
    personal_names,
    strip_authors,
)
from clinical_evals.sources.reference import PART_END, split_parts, years
from clinical_evals.sources.words import keywords, strip_acronyms, title_key, words

DISTINCTIVE_TITLE = 8
"""In words. A shorter one may also be a journal's name, or a web page's."""
_SHORTEST_MAIN_TITLE = 6
_MOST_CLAUSES_IN_A_TITLE = 20
_WORDS_IN_A_TITLE = 4  # many works share a shorter one, such as "Pancreatic cancer"
_LONGEST_QUERY = 1000
_OPERATORS = ("and", "or", "not")
_IN_NO_RECORD = ("et", "al", "vol", "no", "pp", "pages", "doi", "url", "pubmed", "available")

# Where a title could begin or end: also at a bracket or quote, after "Ng A." and after "Ng 2018".
_CLAUSE_END = re.compile(
    rf"{PART_END.pattern}|[,;:()\[\]*—\"“”]|(?<!\w)['‘_]|['’_](?!\w)"
    r"|(?<=\b[A-Z])\. |(?<=\d{4}) (?=[A-Z])"
)
# "(PREOPANC)", "[ISRCTN88789643]", and a publisher's "RETRACTED:"
_ASIDE = re.compile(r"(?<=\s)[(\[][^()\[\]]{1,60}[)\]]|^retracted(?: article)?:", re.IGNORECASE)
# "(PREOPANC-2)" in its place, as against "(2020)"
_ANOTHER_ASIDE = re.compile(r"[(\[](?=\w)(?![^()\[\]]{0,60}\b(?:19|20)\d\d\b)")
_SUBTITLE = re.compile(r"[:?.] |--| [-–—] ")
# After a title: ": ten-year results", ", with or without diabetes"
_TITLE_CONTINUES = re.compile(
    r"[)\]]?(?::\s*\w|\s?[,;–—-]\s*(?:an?|after|among|and|but|in|or|versus|vs|with|without) \w)",
    re.IGNORECASE,
)


class _Fit(NamedTuple):
    """How well a work matches. Fits are compared field by field, in this order."""

    first_author: bool
    authors: int
    whole_title: bool
    title_length: int
    journal: bool
    same_year: bool
    has_text: bool
    """Letters about a paper often carry its title, and no abstract."""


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
    """The searches to try. PubMed needs every word to match, so likely titles are tried alone."""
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


def _parts_without_authors(text: str) -> list[str]:
    return [rest for part in split_parts(text) if keywords(rest := strip_authors(part))]


def _terms(text: str) -> list[str]:
    """Bare words, so that a reference cannot add operators or fields to a search."""
    return [word for word in words(text[:_LONGEST_QUERY]) if word not in _OPERATORS]


def title_keys(work: Work) -> list[str]:
    """The whole title, and then the shorter forms in which it is rightly cited."""
    bare = _ASIDE.sub("", work.title)
    mains = [_SUBTITLE.split(title, maxsplit=1)[0] for title in dict.fromkeys([work.title, bare])]
    forms = [work.title, bare, *(m for m in mains if len(words(m)) >= _SHORTEST_MAIN_TITLE)]
    return list(dict.fromkeys(filter(None, map(title_key, dict.fromkeys(forms)))))


def possible_titles(text: str) -> Iterator[tuple[str, int, int]]:
    """Each run of whole clauses in a reference: its `title_key`, and where it starts and ends."""
    cuts = [0, *itertools.chain(*(cut.span() for cut in _CLAUSE_END.finditer(text))), len(text)]
    spans = zip(cuts[::2], cuts[1::2], strict=True)
    clauses = [(title_key(text[a:b]), a, b) for a, b in spans if words(text[a:b])]
    for first, (_, start, _) in enumerate(clauses):
        key = ""
        for more, _, end in clauses[first : first + _MOST_CLAUSES_IN_A_TITLE]:
            key += more
            yield key, start, end


def matching_hit(text: str, hits: list[Work]) -> Work | None:
    """The search hit that the reference names. One with a short title needs its first author."""

    def is_distinctive(hit: Work) -> bool:
        return len(words(hit.title)) >= _WORDS_IN_A_TITLE or names_first_author(text, hit.authors)

    return matching_work(text, filter(is_distinctive, hits))


def matching_work(text: str, works: Iterable[Work]) -> Work | None:
    """The work whose title the reference holds, and whose authors and year do not conflict."""
    places = {key: (start, end) for key, start, end in reversed(list(possible_titles(text)))}
    fits = [(fit, work) for work in works if (fit := _fit(text, places, work))]
    if not fits:
        return None
    most = max(fit for fit, _ in fits)
    best = [work for fit, work in fits if fit == most]
    # A tie between versions of one review goes to the newest. Any other tie is no match.
    are_versions = len({(title_key(work.title), work.authors[:1]) for work in best}) == 1
    return max(best, key=lambda work: (work.year or 0, work.text)) if are_versions else None


def _fit(text: str, places: dict[str, tuple[int, int]], work: Work) -> _Fit | None:
    keys = title_keys(work)
    key = next((key for key in keys if key in places), None)
    if key is None:
        return None
    start, end = places[key]
    before, after = text[:start], text[end:]
    around = f"{before} | {after}"
    named = authors_named(around, work.authors)
    if _TITLE_CONTINUES.match(after) or _title_starts_earlier(before, work):
        return None
    if key != keys[0] and _has_another_subtitle(after, work):
        return None
    if has_another_year(around, work):
        return None
    if not named and (_names_other_authors(before, after, work) or _follows_a_title(before, work)):
        return None
    return _Fit(
        first_author=names_first_author(around, work.authors),
        authors=len(named),
        whole_title=key == keys[0],
        title_length=len(key),
        journal=bool(keywords(around) & keywords(work.other_names)),
        same_year=work.year in years(around),
        has_text=work.has_text,
    )


def _has_another_subtitle(after: str, work: Work) -> bool:
    if _ASIDE.search(work.title) and _ANOTHER_ASIDE.match(after):
        return True
    following = strip_journal(next(iter(split_parts(after)), ""), work)
    return len(keywords(following) & keywords(work.title)) >= 2


def _title_starts_earlier(before: str, work: Work) -> bool:
    """Whether the title began earlier: "Exercise, " before "diet and sleep in older adults"."""
    if not re.search(r"[^\W\d_A-Z]{2}[,;:]\s*$", before):
        return False
    lead = strip_authors(split_parts(before)[-1], work.authors)
    is_people = is_list_of_names(lead) and len(words(lead)) > 1
    return bool(keywords(strip_acronyms(lead))) and not is_people and not personal_names(before)


def _names_other_authors(before: str, after: str, work: Work) -> bool:
    """Whether the reference names people, given that it names none of the work's authors."""
    if not work.authors:
        return False
    names = personal_names(f"{before} | {after}")
    names += [part for part in split_parts(before) if is_list_of_names(part) and not part.isupper()]
    return any(keywords(strip_journal(strip_acronyms(name), work)) for name in names)


def _follows_a_title(before: str, work: Work) -> bool:
    """Whether the match is really a journal's name: "A study of … . Breast Cancer. 2020"."""
    length = len(words(work.title))
    earlier = [strip_authors(part, work.authors) for part in split_parts(before)]
    return length < DISTINCTIVE_TITLE and any(
        len(words(part)) > length and not is_list_of_names(part) for part in earlier
    )


def has_another_year(text: str, work: Work) -> bool:
    """Whether the years conflict. One apart do not: a paper often appears online first."""
    gaps = [abs(year - work.year) for year in years(text)] if work.year else []
    return min(gaps, default=0) > 1


def strip_journal(text: str, work: Work) -> str:
    """The words that are not the work's journal or group, whole or cut short as in "Engl"."""
    own = words(work.other_names)
    return " ".join(word for word in words(text) if not any(o.startswith(word) for o in own))
