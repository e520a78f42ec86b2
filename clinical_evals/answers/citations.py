"""One numbered list of what an answer cites, from its text and the sources given with it."""

import itertools
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from clinical_evals.answers.identifiers import in_url, mentions
from clinical_evals.answers.references import split_references
from clinical_evals.citation import Citation
from clinical_evals.source import Source

_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_MARKER = re.compile(r"[\[【]\^?([\w ,;.:†–-]{1,300}+)[\]】]")
_AROUND_NUMBERS = re.compile(
    r"\b(?:source|ref|reference|doc)s?\.?:? ?|†.*|, pp?\..*", re.IGNORECASE
)
# GPT-5 writes hyphens and spaces that do not break, even inside a DOI.
_PLAIN = re.compile("[\u2010-\u2012]|([\u00a0\u202f])")
_RANGE = re.compile(r"([1-9]\d{0,2})(?: ?[-–] ?([1-9]\d{0,2}))?")


class Cited(NamedTuple):
    sources: list[Citation]
    dangling: list[str]
    """Markers that point to no source."""


def read_citations(answer: str, attached: Mapping[int, Source]) -> Cited:
    """What the answer cites. `attached` holds the solver's and provider's sources by number."""
    plain = _PLAIN.sub(lambda match: " " if match[1] else "-", _ESCAPE.sub(r"\1", answer))
    prose, entries = split_references(plain)
    inline = _inline(prose)
    given = {str(number): _as_citation(source, number) for number, source in attached.items()}
    listed = _with_attached(entries, given)
    labels = {label for source in (*listed, *inline) for label in source.markers}
    marked = _marked(prose, labels)
    named = {key for source in inline for key in _keys(source)}
    if marked & labels or any(named.intersection(_keys(source)) for source in given.values()):
        listed = [
            source
            for source in listed
            if marked.intersection(source.markers) or named.intersection(_keys(source))
        ]
    return Cited(_numbered(_merged([*listed, *inline])), sorted(marked - labels, key=int))


def _as_citation(source: Source, number: int) -> Citation:
    ids = in_url(source.url) if source.url else {}
    fields = source.model_dump(exclude_none=True, exclude={"url"})
    return Citation.model_validate(ids | fields | {"markers": (str(number),)})


def _inline(prose: str) -> list[Citation]:
    """The links and identifiers in the prose. `PMID 1, doi:...` is one source."""
    found: list[dict[str, object]] = []
    end = 0
    for mention in mentions(prose):
        number = re.fullmatch(r"\[?\^?([1-9]\d{0,2})\]?", mention.label)
        title = None if number or any(mentions(mention.label)) else mention.label or None
        fields = {**mention.ids, "title": title, "markers": (number[1],) if number else ()}
        adjacent = found and re.fullmatch(r"[ ,;.(|]{1,4}", prose[end : mention.start])
        # A trial's registration is another document than its paper.
        apart = adjacent and ("nct" in found[-1] | mention.ids or found[-1].keys() & mention.ids)
        if adjacent and not (number or title or apart):
            found[-1].update(mention.ids)
        else:
            found.append({**fields, "in_text": True})
        end = mention.end
    return [Citation.model_validate(fields) for fields in found]


def _marked(prose: str, labels: set[str]) -> set[str]:
    marked = set()
    for inside in {marker[1] for marker in _MARKER.finditer(prose)}:
        if inside in labels:
            marked.add(inside)
            continue
        parts = re.split("[,;]| and ", _AROUND_NUMBERS.sub("", inside))
        spans = [_RANGE.fullmatch(part.strip()) for part in parts]
        numbers = {
            str(number)
            for span in spans
            if span
            for number in range(int(span[1]), int(span[2] or span[1]) + 1)
        }
        # "15 days [13-18]" is an interval unless the answer has such sources.
        is_range = any(span and span[2] for span in spans)
        known = numbers <= labels if is_range else bool(numbers & labels)
        if all(spans) and (known or len(numbers) == 1):
            marked |= numbers
    return marked


def _with_attached(entries: list[Citation], attached: dict[str, Citation]) -> list[Citation]:
    """Pair the answer's own list with attached sources: by what they name, else by number.

    Where the two disagree the answer's list wins, because that is what its reader sees.
    """
    by_key = {key: source for source in attached.values() for key in _keys(source)}
    listed = []
    for entry in entries:
        twins = [by_key.get(key) for key in _keys(entry)]
        twins += [attached.get(label) for label in entry.markers]
        twin = next((twin for twin in twins if twin and not _differ(entry, twin)), None)
        if twin:
            kept = {"markers": entry.markers, "title": twin.title or entry.title}
            entry = _joined(entry, twin).model_copy(update=kept)
        listed.append(entry)
    taken = {label for entry in entries for label in entry.markers}
    return listed + [source for label, source in attached.items() if label not in taken]


def _keys(source: Citation) -> list[str]:
    ids = source.identifiers()
    if url := ids.get("url"):
        ids["url"] = re.sub(r"^https?://(www\.)?", "", url).rstrip("/")
    if len(_words(source)) >= 4:
        ids["title"] = " ".join(_words(source))
    return [f"{kind}:{value.lower()}" for kind, value in ids.items()]


def _words(source: Citation) -> list[str]:
    return re.findall(r"\w+", (source.title or "")[:500].lower())


def _differ(one: Citation, other: Citation) -> bool:
    """Whether two citations name different works, even if they share an identifier."""
    ours, theirs = one.identifiers(), other.identifiers()
    shared = {kind: ours[kind].lower() == theirs[kind].lower() for kind in ours.keys() & theirs}
    if not all(same for kind, same in shared.items() if kind != "url"):
        return True
    if shared.keys() == {"nct"} and one.markers and other.markers:
        return one.markers != other.markers  # one trial can have several papers
    if shared.keys() == {"url"}:
        return not any(key.startswith("url:") for key in set(_keys(one)) & set(_keys(other)))
    a, b = set(_words(one)), set(_words(other))
    shorter = min(len(a), len(b))
    return shorter >= 5 and len(a & b) < shorter / 2


def _joined(one: Citation, other: Citation) -> Citation:
    fields = other.model_dump(exclude_defaults=True) | one.model_dump(exclude_defaults=True)
    if one.text and other.text and other.text not in one.text:
        fields["text"] = f"{one.text}\n{other.text}"
    fields["markers"] = tuple(dict.fromkeys(one.markers + other.markers))
    return Citation.model_validate(fields)


def _merged(sources: Iterable[Citation]) -> list[Citation]:
    merged: list[Citation] = []
    places: dict[str, int] = {}
    for source in sources:
        keys = _keys(source) + [f"marker:{label}" for label in source.markers]
        known = (places[key] for key in keys if key in places)
        place = next((n for n in known if not _differ(merged[n], source)), len(merged))
        if place == len(merged):
            merged.append(source)
        elif len(merged[place].markers) < 1000:  # keeps the work linear
            merged[place] = _joined(merged[place], source)
        places.update(dict.fromkeys(keys, place))
    return merged


def _numbered(sources: list[Citation]) -> list[Citation]:
    """Each source keeps the answer's number for it, so that markers need no rewriting."""
    used = {int(label) for source in sources for label in source.markers if label.isdecimal()}
    free = itertools.count(max(used, default=0) + 1)
    numbered: dict[int, Citation] = {}
    for source in sources:
        own = (int(label) for label in source.markers if label.isdecimal())
        number = next((n for n in own if n and n not in numbered), None) or next(free)
        numbered[number] = source.model_copy(update={"number": number})
    return [numbered[number] for number in sorted(numbered)]
