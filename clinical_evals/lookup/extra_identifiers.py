"""A citation's further identifiers, such as a DOI beside its PMID, which may be another work's."""

import re
from collections.abc import Iterator

from clinical_evals.lookup.matching import matching_work
from clinical_evals.lookup.work import Work
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import identifier_key, ids_in_url
from clinical_evals.sources.words import keywords

_KEYWORDS_TO_COMPARE = 3


def extra_identifiers(source: Citation, work: Work | None) -> Iterator[Citation]:
    """A bare citation for each identifier that neither the look-up used nor the record lists."""
    ids = [(kind, value) for kind, value in source.identifiers().items() if kind != "url"]
    linked = ids_in_url(source.url)
    place = source.model_dump(include={"number", "markers", "in_text"})
    # Registries are asked for the first identifier. The library may have matched by title.
    for kind, value in ids if source.from_library else ids[1:]:
        if not (work and _is_listed(kind, value, work)):
            url = source.url if linked.get(kind) == value else None
            yield Citation.model_validate(place | {kind: value, "url": url})


def with_reference(extra: Citation, source: Citation) -> Citation:
    """The extra identifier with the source's title and reference, to test it for a mismatch."""
    if source.status == "verified" and extra.url and not re.search("doi.org/|NCT", extra.url):
        return extra  # products often link to a review in which they read of the paper
    return extra.model_copy(update={"title": source.title, "reference": source.reference})


def is_same_study(work: Work, other: Work) -> bool:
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
