"""Merging citations of the same work, as far as that can be told before a look-up."""

import re
from collections.abc import Iterable

from clinical_evals.answers.citation import Citation
from clinical_evals.answers.identifiers import agree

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
        namesakes = (place for label in labels for place in places.get(label, ()))
        known += [place for place in namesakes if _has_title(source, works[place])]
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
    """What a work can be known by: its identifiers, a long title, or the words of its entry."""
    names = source.identifiers()
    if url := names.get("url"):
        names["url"] = _bare(url)
    if len(title := _words(source.title)) >= 4:
        names["title"] = " ".join(title)
    # One paper is listed again for each passage: "(ng2020 pages 1-2): Ng A. Gout. Gut, 2020."
    if len(entry := _words(re.sub(r"pages? [\d–-]+\)", "", source.reference or ""))) >= 4:
        names["entry"] = " ".join(entry)
    return [f"{kind}:{value.lower()}" for kind, value in names.items()]


def differ(one: Citation, other: Citation) -> bool:
    """Whether two citations name different works, even if they share an identifier."""
    ours, theirs = one.identifiers(), other.identifiers()
    shared = ours.keys() & theirs
    if not agree(ours, theirs):
        return True
    if shared == {"nct"} and one.markers and other.markers:
        return one.markers != other.markers  # one trial can have several papers
    if shared == {"url"}:
        return _bare(ours["url"]) != _bare(theirs["url"])
    if one.reference and other.reference and _share_no_title_word(one, other):
        return True
    return _lacks_title(one, other) and _lacks_title(other, one)


def joined(one: Citation, other: Citation) -> Citation:
    """One citation with what both say. Where they disagree the first holds."""
    fields = other.model_dump(exclude_defaults=True) | one.model_dump(exclude_defaults=True)
    if one.text and other.text and other.text not in one.text:
        fields["text"] = f"{one.text}\n{other.text}"
    # "Ng et al., Gut 2020" gives way to the entry that has the title.
    if one.reference and other.reference and set(_words(one.title)) < set(_words(other.title)):
        fields |= {"reference": other.reference, "title": other.title}
    fields["markers"] = tuple(dict.fromkeys(one.markers + other.markers))
    return Citation.model_validate(fields)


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


def _bare(url: str) -> str:
    return re.sub(r"^https?://(www\.)?", "", url.lower()).rstrip("/")


def _words(text: str | None) -> list[str]:
    return re.findall(r"\w+", (text or "")[:_LONGEST_COMPARED].lower())
