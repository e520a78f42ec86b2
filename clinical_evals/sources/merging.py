"""Merging citations of the same work, as far as that can be told before a look-up."""

import re
from collections.abc import Iterable

from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import identifier_key, identifier_keys, ids_agree
from clinical_evals.sources.source import combined

_MOST_MARKERS = 1000  # on one source, which keeps merging linear
_LONGEST_COMPARED = 1000


def merged(sources: Iterable[Citation]) -> list[Citation]:
    """One citation for each work, in the order of their first mentions."""
    works: list[Citation] = []
    places: dict[str, list[int]] = {}
    for source in sources:
        names = keys(source)
        labels = [f"marker:{label}" for label in source.markers]
        known = [place for key in names for place in places.get(key, ())]
        same_marker = (place for label in labels for place in places.get(label, ()))
        known += [place for place in same_marker if _has_title(source, works[place])]
        place = next((n for n in known if not differ(works[n], source)), len(works))
        if place == len(works):
            works.append(source)
        elif len(works[place].markers) < _MOST_MARKERS:
            works[place] = joined(works[place], source)
        for key in names + labels:
            # One identifier can be given to several works. The latest few are compared.
            places[key] = list(dict.fromkeys([place, *places.get(key, ())]))[:5]
    return works


def keys(source: Citation) -> list[str]:
    """Keys under which to find duplicates: its identifiers, a long title, and its whole entry."""
    found = [key.lower() for key in identifier_keys(source.identifiers())]
    if len(title := _words(source.title)) >= 4:
        found.append(f"title:{' '.join(title)}")
    # One paper is listed again for each passage: "(ng2020 pages 1-2): Ng A. Gout. Gut, 2020."
    if len(entry := _words(re.sub(r"pages? [\d–-]+\)", "", source.reference or ""))) >= 4:
        found.append(f"entry:{' '.join(entry)}")
    return found


def differ(one: Citation, other: Citation) -> bool:
    """Whether two citations name different works, even if they share an identifier."""
    ours, theirs = one.identifiers(), other.identifiers()
    shared = ours.keys() & theirs
    if not ids_agree(ours, theirs):
        return True
    if shared == {"nct"} and one.markers and other.markers:
        return one.markers != other.markers  # one trial can have several papers
    if shared == {"url"}:
        return identifier_key("url", ours["url"].lower()) != identifier_key(
            "url", theirs["url"].lower()
        )
    if one.reference and other.reference and _share_no_title_word(one, other):
        return True
    return _lacks_title(one, other) and _lacks_title(other, one)


def joined(one: Citation, other: Citation) -> Citation:
    """As `combined`, with the markers of both."""
    fields: dict[str, object] = {"markers": tuple(dict.fromkeys(one.markers + other.markers))}
    # "Ng et al., Gut 2020" gives way to the entry that has the title.
    if one.reference and other.reference and set(_words(one.title)) < set(_words(other.title)):
        fields |= {"reference": other.reference, "title": other.title}
    return combined(one, other).model_copy(update=fields)


def _share_no_title_word(one: Citation, other: Citation) -> bool:
    """Whether neither title has a word in the other's entry, which catches even short titles."""
    pairs = ((one.title, other.reference), (other.title, one.reference))
    return all(title and set(_words(title)).isdisjoint(_words(entry)) for title, entry in pairs)


def _has_title(one: Citation, other: Citation) -> bool:
    share = _share_of_title(one, other)
    return share is not None and share >= 0.9


def _lacks_title(one: Citation, other: Citation) -> bool:
    share = _share_of_title(one, other)
    return share is not None and share < 0.5


def _share_of_title(one: Citation, other: Citation) -> float | None:
    """The share of the other's title words that this citation has. None for a short title."""
    if not other.title or len(title := set(_words(other.title))) < 5:
        return None
    return len(title & {*_words(one.title), *_words(one.reference)}) / len(title)


def _words(text: str | None) -> list[str]:
    return re.findall(r"\w+", (text or "")[:_LONGEST_COMPARED].lower())
