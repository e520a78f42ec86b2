"""Whether two sources are the same work, and the merging of those that are.

Two sources are one work if they share an identifier or a title, and nothing conflicts. So an
invented identifier or title never hides in a right citation.
"""

import re
from collections.abc import Iterable
from typing import Generic, TypeVar

from clinical_evals.sources.identifiers import identifier_key, ids_agree
from clinical_evals.sources.source import Citation, Source, as_citation
from clinical_evals.sources.words import title_key

S = TypeVar("S", bound=Source)

_OF_ONE_PAPER = ("pmid:", "pmcid:", "doi:")
_MOST_MARKERS = 1000  # on one source, which keeps merging linear
_MOST_WORKS_UNDER_A_KEY = 5
_LONGEST_COMPARED = 1000
_WORDS_IN_A_TELLING_TITLE = 4


def same_work(one: Source, other: Source) -> bool:
    """Whether two sources, from any answers, runs or files, are the same work."""
    one, other = as_citation(one), as_citation(other)
    if _has_record(one) and _has_record(other):
        return _is_same_record(one, other)
    shares_a_key = not set(work_keys(one)).isdisjoint(work_keys(other))
    return (shares_a_key or _repeats_entry(one, other)) and not conflict(one, other)


def conflict(one: Source, other: Source) -> bool:
    """Whether two sources name different works, even if they share a number or an identifier."""
    one, other = as_citation(one), as_citation(other)
    ours, theirs = _known_ids(one), _known_ids(other)
    if not ids_agree(ours, theirs):
        return True
    shared = ours.keys() & theirs
    if shared == {"url"}:
        addresses = {identifier_key("url", ids["url"].lower()) for ids in (ours, theirs)}
        # The documents of a corpus can share an address. An answer's words for a link vary.
        are_documents = not (one.in_text or other.in_text)
        return len(addresses) > 1 or (are_documents and _are_titled_apart(one, other))
    if shared == {"nct"} and set(one.markers).isdisjoint(other.markers):
        # One trial can have several papers, which a list may give beside its registration.
        are_listed_apart = one.markers and other.markers and ours.keys() != theirs.keys()
        return bool(are_listed_apart) or _are_titled_apart(one, other)
    if one.reference and other.reference and _share_no_title_word(one, other):
        return True
    shares = (_share_of_title(one, other), _share_of_title(other, one))
    return all(share is not None and share < 0.5 for share in shares)


def work_keys(source: Source) -> list[str]:
    """The keys under which to find a work: its identifiers, titles and entry, or else its text."""
    source = as_citation(source)
    keys = [identifier_key(*named).lower() for named in _known_ids(source).items()]
    # One paper is listed again for each passage: "(ng2020 pages 1-2): Ng A. Gout. Gut, 2020."
    entry = re.sub(r"pages? [\d–-]+\)", "", (source.reference or "")[: 2 * _LONGEST_COMPARED])
    # A short title that was picked out of an entry, or a link's text, may be any work's.
    is_given = not source.in_text and not source.reference
    named = [(source.title, is_given), (entry, not keys), (_real_title(source), True)]
    keys += [
        f"name:{title_key(name[:_LONGEST_COMPARED]) or name}"
        for name, may_be_short in named
        if name and (may_be_short or len(_words(name)) >= _WORDS_IN_A_TELLING_TITLE)
    ]
    return keys or ([f"text:{source.text}"] if source.text else [])


def merge_sources(sources: Iterable[S]) -> list[S]:
    """One source for each work, in the order of their first mentions."""
    works = WorkList[S]()
    for source in dict.fromkeys(sources):
        works.add(source)
    return works.sources


def combine_sources(one: S, other: Source) -> S:
    """One source with the fields, passages and markers of both. In a clash the first wins."""
    fields = other.model_dump(exclude_defaults=True) | one.model_dump(exclude_defaults=True)
    if one.text and other.text and other.text not in one.text:
        fields["text"] = f"{one.text}\n{other.text}"
    if isinstance(one, Citation) and isinstance(other, Citation):
        fields["markers"] = tuple(dict.fromkeys(one.markers + other.markers))
        # "Ng et al., Gut 2020" gives way to the entry that has the title.
        if one.reference and other.reference and {*_words(one.title)} < {*_words(other.title)}:
            fields |= {"reference": other.reference, "title": other.title}
    return type(one).model_validate(fields)


class WorkList(Generic[S]):
    """A list of sources in which `same_work` is found in constant time.

    It starts with the given sources in their places, even if some are the same work.
    """

    def __init__(self, sources: Iterable[S] = ()) -> None:
        self.sources = list(sources)
        self._places: dict[str, list[int]] = {}
        for place, source in reversed(list(enumerate(self.sources))):
            self._index(source, place)

    def find(self, source: Source) -> int | None:
        """The place in `sources` of the same work, if it is there."""
        places = (place for key in _index_keys(source) for place in self._places.get(key, ()))
        return next((n for n in dict.fromkeys(places) if same_work(self.sources[n], source)), None)

    def add(self, source: S) -> int:
        """Combine the source with the same work, or else append it. Returns its place."""
        place = self.find(source)
        if place is None:
            place = len(self.sources)
            self.sources.append(source)
        elif len(as_citation(self.sources[place]).markers) < _MOST_MARKERS:
            self.sources[place] = combine_sources(self.sources[place], source)
        self._index(source, place)
        return place

    def _index(self, source: Source, place: int) -> None:
        for key in _index_keys(source):
            # One identifier can be given to several works. The latest few are compared.
            places = dict.fromkeys([place, *self._places.get(key, ())])
            self._places[key] = list(places)[:_MOST_WORKS_UNDER_A_KEY]


def _index_keys(source: Source) -> list[str]:
    source = as_citation(source)
    return work_keys(source) + [f"marker:{label}" for label in source.markers]


def _known_ids(source: Citation) -> dict[str, str]:
    """The identifiers that it was cited by, corrected and completed by its record's."""
    recorded = source.real_identifiers if source.status == "verified" else ()
    own = source.identifiers()
    real = {kind: value for kind, _, value in (key.partition(":") for key in recorded)}
    return own | real | ({"url": own["url"]} if "url" in own else {})


def _real_title(source: Citation) -> str | None:
    return source.real_title if source.status == "verified" else None


def _has_record(source: Citation) -> bool:
    return source.status == "verified" and bool(source.real_identifiers or source.document_hash)


def _is_same_record(one: Citation, other: Citation) -> bool:
    """Whether two look-ups found one record. Documents may share an address, a trial or a title."""
    shared = set(one.real_identifiers).intersection(other.real_identifiers)
    if any(key.startswith(_OF_ONE_PAPER) for key in shared):
        return True
    is_one_document = one.document_hash == other.document_hash
    return is_one_document and one.real_identifiers == other.real_identifiers


def _repeats_entry(one: Citation, other: Citation) -> bool:
    """Whether both have one marker, and the second holds nearly all of the first's title."""
    shares_marker = not set(one.markers).isdisjoint(other.markers)
    return shares_marker and (_share_of_title(other, one) or 0) >= 0.9


def _are_titled_apart(one: Citation, other: Citation) -> bool:
    """Whether each has a title with a word that the other lacks. A link's text is no title."""
    if any(source.in_text and not source.reference for source in (one, other)):
        return False
    ours, theirs = ({*_words(source.title or source.reference)} for source in (one, other))
    return bool(ours - theirs and theirs - ours)


def _share_no_title_word(one: Citation, other: Citation) -> bool:
    """Whether neither title has a word in the other's entry, which catches even short titles."""
    pairs = ((one.title, other.reference), (other.title, one.reference))
    return all(title and set(_words(title)).isdisjoint(_words(entry)) for title, entry in pairs)


def _share_of_title(one: Citation, other: Citation) -> float | None:
    """The share of the other's title words that this citation has. None for a short title."""
    if len(title := set(_words(other.title))) < 5:
        return None
    said = {*_words(one.title), *_words(one.reference), *_words(_real_title(one))}
    return len(title & said) / len(title)


def _words(text: str | None) -> list[str]:
    return re.findall(r"\w+", (text or "")[:_LONGEST_COMPARED].lower())
