"""Giving each of an answer's sources its status and its real text."""

import contextlib
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import anyio

from clinical_evals.lookup.find import add_more_text, find
from clinical_evals.lookup.library import Library, document_hash
from clinical_evals.lookup.matching import matching_work
from clinical_evals.lookup.mismatch import has_another_title, is_mismatched
from clinical_evals.lookup.work import (
    NotFound,
    PageDown,
    Uncheckable,
    Unreachable,
    Work,
    says_retracted,
)
from clinical_evals.sources.identifiers import identifier_key, ids_in_url
from clinical_evals.sources.same_work import WorkList, combine_sources
from clinical_evals.sources.source import Citation, Status
from clinical_evals.sources.words import keywords

_SPLIT_OFFSET = 1000  # an identifier split off source 3 becomes source 1003
_KEYWORDS_TO_COMPARE = 3
_READ_FROM_A_RECORD = {
    *("real_title", "real_authors", "real_other_names", "real_text", "full_text"),
    *("note", "from_library", "document_hash", "was_down"),
}


class _LookedUp(NamedTuple):
    source: Citation
    work: Work | None
    """The record that was found, if any."""


async def resolve(
    sources: Sequence[Citation], library: Library | None = None
) -> tuple[Citation, ...]:
    """One answer's sources with their statuses, and with each work once.

    `real_text` is the abstract and `full_text` the rest, both uncut. A source that already has a
    status is looked up again only if a registry or its page was down.
    """
    if not any(map(_needs_look_up, sources)):
        return tuple(sources)
    results = await anyio.gather(*(_resolve_one(source, library) for source in sources))
    numbered = [result[0] for result in results]
    for source in (split for result in results for split in result[1:]):
        taken = {other.number for other in numbered}
        number = next(n for n in itertools.count(source.number, _SPLIT_OFFSET) if n not in taken)
        numbered.append(source.model_copy(update={"number": number}))
    return _merge_verified(numbered)


def _needs_look_up(source: Citation) -> bool:
    return source.status in (None, "unreachable") or source.was_down


async def _resolve_one(source: Citation, library: Library | None) -> list[Citation]:
    if not _needs_look_up(source):
        return [source]
    try:
        return await _check_identifiers(source.not_looked_up(), library)
    except Unreachable as outage:
        return [_mark_without_record(source.not_looked_up(), "unreachable", outage).source]


async def _check_identifiers(cited: Citation, library: Library | None) -> list[Citation]:
    """The source, and then a new source for each of its identifiers that is not the work's own."""
    source, work = await _look_up(cited, library)
    split_off = []
    for extra in _extra_identifiers(source, work):
        other = await _look_up(extra, library)
        if work and other.work and _is_same_study(work, other.work):
            retracted = source.retracted or other.source.retracted
            source = source.model_copy(update={"retracted": retracted})
        # If neither can be checked, splitting them would count one unverified work twice.
        elif not (source.status == other.source.status == "unverified"):
            named = _add_reference(extra, source)
            if other.work and is_mismatched(named, other.work, lenient=not other.work.is_paper):
                other = _mark_mismatched(named, other.work, other.source.from_library)
            source = source.model_copy(update=dict.fromkeys(extra.identifiers()))
            split_off.append(other.source)
    return [source, *split_off]


def _extra_identifiers(source: Citation, work: Work | None) -> Iterator[Citation]:
    """A bare citation for each identifier that neither the look-up used nor the record lists."""
    ids = [(kind, value) for kind, value in source.identifiers().items() if kind != "url"]
    linked = ids_in_url(source.url)
    place = source.model_dump(include={"number", "markers", "in_text"})
    # Registries are asked for the first identifier. The library may have matched by title.
    for kind, value in ids if source.from_library else ids[1:]:
        if not (work and _is_listed(kind, value, work)):
            url = source.url if linked.get(kind) == value else None
            yield Citation.model_validate(place | {kind: value, "url": url})


def _add_reference(extra: Citation, source: Citation) -> Citation:
    """The extra identifier with the source's title and reference, to test it for a mismatch."""
    if source.status == "verified" and extra.url and not re.search("doi.org/|NCT", extra.url):
        return extra  # products often link to a review in which they read of the paper
    return extra.model_copy(update={"title": source.title, "reference": source.reference})


def _is_same_study(work: Work, other: Work) -> bool:
    """Whether `other` is the same paper, another version of it, or its trial's registration."""
    if any(_is_listed(k, v, work) for k, v in other.identifiers().items() if k != "url"):
        return True
    if other.nct and not other.authors:
        # Registrations are titled quite unlike their papers, so any word in common will do.
        named = keywords(f"{other.title} {other.other_names}")
        shared = named & keywords(f"{work.title} {work.text or work.full_text}")
        return bool(shared) or len(named) < _KEYWORDS_TO_COMPARE
    if matching_work(other.title, [work]) or matching_work(work.title, [other]):
        return True
    # PubMed translates titles and may lack the DOI, while Crossref keeps the original title.
    same_authors = bool(work.authors) and work.authors == other.authors
    return same_authors and work.year == other.year and not (work.doi or other.pmid)


def _is_listed(kind: str, value: str, work: Work) -> bool:
    is_own_trial = kind == "nct" and value.upper() in f"{work.title} {work.other_names} {work.text}"
    return is_own_trial or identifier_key(kind, value) in work.identifier_keys()


async def _look_up(cited: Citation, library: Library | None) -> _LookedUp:
    document = library.find(cited) if library else None
    try:
        work = await (_find_original(document, cited) if document else find(cited))
    except NotFound as error:
        return _mark_without_record(cited, "not_found", error)
    except Uncheckable as error:
        return _mark_without_record(cited, "unverified", error)
    # A library's paper may be cited by the user's title for it, or by its registry's.
    titled = [named for named in (document, work) if named and named.title]
    lenient = not (document or work.is_paper)
    if titled and all(is_mismatched(cited, named, lenient) for named in titled):
        return _mark_mismatched(cited, titled[0], bool(document))
    if library and not document:
        document = library.copy_of(work)
    was_down = False
    try:
        work = work if document and document.has_text else await add_more_text(work, cited)
    except PageDown:
        was_down = True
    read = document or work
    if not read.has_text:
        read = read.model_copy(update={"text": work.text, "full_text": work.full_text})
    identified = read.model_copy(update=work.identifiers() | read.identifiers())
    titles = (read.title, work.title, cited.title or "", cited.link_title or "")
    found = {
        "status": "verified",
        "real_identifiers": tuple(identified.identifier_keys()),
        "note": None if read.has_text else "the record has no abstract",
        "retracted": read.retracted or work.retracted or any(map(says_retracted, titles)),
        "real_title": read.title,
        "real_authors": work.authors or read.authors,
        "real_other_names": work.other_names or read.other_names,
        "real_text": read.text or None,
        "full_text": read.full_text or None,
        "from_library": bool(document),
        "document_hash": document and document_hash(document),
        "was_down": was_down,
    }
    return _LookedUp(cited.model_copy(update=found), identified)


async def _find_original(document: Work, cited: Citation) -> Work:
    """The registry's record of a library's document, or else the document itself.

    The record has the text that a row may lack, and alone knows of a later retraction.
    """
    if not document.has_text:
        asked = [Citation.model_validate(document.identifiers()), cited]
    elif document.pmid or document.pmcid or document.doi:
        asked = [Citation(pmid=document.pmid, pmcid=document.pmcid, doi=document.doi)]
    else:
        # Only a row that names a journal is searched for, since any other may be internal.
        written = f"{''.join(document.authors[:1])}. {document.title}. {document.year or ''}"
        asked = [Citation(reference=written.strip(". "))] if document.other_names else []
    for citation in asked:
        with contextlib.suppress(NotFound, Uncheckable):
            record = await find(citation)
            # Another title must not hide a retraction, but no other work may lend its text.
            suffices = citation is not cited and (document.has_text or record.retracted)
            if suffices or not has_another_title(record, document.title):
                return record
    return document


def _mark_without_record(cited: Citation, status: Status, reason: Exception) -> _LookedUp:
    found = {"status": status, "note": str(reason), "was_down": isinstance(reason, PageDown)}
    return _LookedUp(cited.model_copy(update=found), None)


def _mark_mismatched(cited: Citation, work: Work, from_library: bool) -> _LookedUp:
    found = {"real_title": work.title, "real_text": work.text or None, "from_library": from_library}
    if (work.url or cited.identifiers().keys() == {"url"}) and not from_library:
        found |= {"status": "unverified", "note": "the page does not look like the work named"}
    else:
        found |= {"status": "mismatched", "note": "the identifier belongs to another work"}
    return _LookedUp(cited.model_copy(update=found), work)


def _merge_verified(sources: list[Citation]) -> tuple[Citation, ...]:
    """Merge verified sources that are one work. Others are never merged, so that none hides."""
    works = WorkList[Citation]()
    groups: defaultdict[tuple[str, int], list[Citation]] = defaultdict(list)
    for index, source in enumerate(sources):
        key = ("work", works.add(source)) if source.status == "verified" else ("alone", index)
        groups[key].append(source)
    return tuple(map(_combine_verified, groups.values()))


def _combine_verified(same: list[Citation]) -> Citation:
    """One source with the lowest number, and the text of the library or the fullest record."""
    combined = functools.reduce(combine_sources, sorted(same, key=lambda source: source.number))
    fullest = max(same, key=lambda s: (s.from_library, bool(s.real_text), bool(s.full_text)))
    return combined.model_copy(update=fullest.model_dump(include=_READ_FROM_A_RECORD))
