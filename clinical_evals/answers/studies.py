"""Splitting a reference that holds several studies, so that none hides behind another."""

import itertools
import re
from collections.abc import Sequence

from clinical_evals.answers.entries import citation_of
from clinical_evals.answers.references import Entry
from clinical_evals.sources.authors import OPENS_WITH_AUTHORS, PERSONAL_NAME
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import (
    MASK,
    has_identifier,
    ids_agree,
    ids_in_url,
    mentions,
    without_identifiers,
)
from clinical_evals.sources.reference import YEAR, parse_reference

# A semicolon, or the end of an identifier, with any "see also" that follows.
_BOUNDARY = re.compile(
    rf"(?:([;；])|(?<={MASK})(?!{MASK})[.,)\] |]{{1,4}}+) *+"
    r"(?i:(?:and|see|also|cf)\b[.:]? ){0,3}+(?=[*_\"“]{0,2}[^\W\d])"
)
# PubMed's own citations end with the paper's errata and comments.
_NOTICES = re.compile(r"\b(?:Erratum|Comment|Update) in:.*")
_LONGEST_STUDY = 600
_MOST_BOUNDARIES = 50


def split_studies(sources: Sequence[Citation]) -> list[Citation]:
    """The sources, and then each further study or identifier in them, with the same markers."""
    firsts, further = [], []
    for source in sources:
        first, *others = _studies_in(source)
        others += [other for study in (first, *others) for other in _second_identifiers(study)]
        inherited = {"markers": source.markers, "in_text": source.in_text}
        firsts.append(first)
        further += [other.model_copy(update=inherited) for other in others]
    return firsts + further


def _studies_in(source: Citation) -> list[Citation]:
    if len(texts := _cut(source.reference or "")) == 1:
        return [source]
    first, *others = (citation_of(Entry("", text)) for text in texts)
    theirs = {item for other in others for item in other.identifiers().items()}
    own = {
        kind: getattr(first, kind) for kind, _ in theirs.intersection(source.identifiers().items())
    }
    return [source.model_copy(update=own | {"reference": first.reference}), *others]


def _cut(reference: str) -> list[str]:
    """The reference, cut wherever one whole study ends and another begins."""
    studies, start = [], 0
    boundaries = _BOUNDARY.finditer(without_identifiers(reference))
    for boundary in itertools.islice(boundaries, _MOST_BOUNDARIES):
        before = reference[start : boundary.start()]
        after = reference[boundary.end() : boundary.end() + _LONGEST_STUDY]
        if _are_two_studies(before[-_LONGEST_STUDY:], after, at_semicolon=bool(boundary[1])):
            studies.append(before)
            start = boundary.end()
    return [*studies, reference[start:]]


def _are_two_studies(before: str, after: str, at_semicolon: bool) -> bool:
    has_authors = OPENS_WITH_AUTHORS.match(after) or PERSONAL_NAME.match(after)
    opens_with_title = at_semicolon and not after[0].islower() and has_identifier(after)
    if not (has_authors or opens_with_title) or not parse_reference(after).title:
        return False
    if has_authors and at_semicolon and has_identifier(before):
        return True
    return _is_dated(before) and _is_dated(after) and bool(parse_reference(before).title)


def _is_dated(text: str) -> bool:
    """A year in an address, or in a citation key such as "ng2020gout", does not count."""
    return bool(YEAR.search(re.sub(r"[A-Za-z]\d{4}", "", without_identifiers(text))))


def notices_in(sources: Sequence[Citation]) -> list[Citation]:
    """The errata and comments at the end of entries. They are looked up, but count as uncited."""
    found = (_NOTICES.search(source.reference or "") for source in sources)
    named = (mention.ids for notices in found if notices for mention in mentions(notices[0]))
    return [Citation.model_validate(ids | {"in_text": True}) for ids in named]


def _second_identifiers(study: Citation) -> list[Citation]:
    """The further works in "PMID 1; PMID 2", or in a link that is attached beside PMID 1."""
    named = [found.ids for found in mentions(_NOTICES.sub("", study.reference or ""))]
    if study.url and not study.reference:
        named.append(ids_in_url(study.url))
    return [
        Citation.model_validate(ids)
        for ids in named
        if not (ids_agree(study.identifiers(), ids) or _is_same_doi(study, ids))
    ]


def _is_same_doi(study: Citation, ids: dict[str, str]) -> bool:
    """A publisher's address may add to a DOI, as in "10.1000/a/12345"."""
    if not (study.doi and "doi" in ids):
        return False
    written = [(study.doi, study.url), (ids["doi"], ids.get("url"))]
    (short, _), (long, url) = sorted(written, key=lambda pair: len(pair[0]))
    short, long = short.lower().rstrip("."), long.lower().rstrip(".")
    return long == short or bool(url and "doi.org" not in url and long.startswith(f"{short}/"))
