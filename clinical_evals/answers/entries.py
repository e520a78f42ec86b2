"""Parsing a reference list into one citation for each study, so that none hides behind another."""

import itertools
import re
from collections.abc import Sequence

from clinical_evals.answers.markers import GEMINI_MARKER
from clinical_evals.answers.paragraphs import Paragraph
from clinical_evals.sources.authors import OPENS_WITH_AUTHORS, PERSONAL_NAME
from clinical_evals.sources.block_pages import is_block_page
from clinical_evals.sources.identifiers import (
    MASK,
    has_identifier,
    ids_agree,
    ids_in_url,
    mask_identifiers,
    mentions,
)
from clinical_evals.sources.reference import YEAR, parse_reference
from clinical_evals.sources.same_work import combine_sources, conflict
from clinical_evals.sources.source import Citation

# A semicolon, or the end of an identifier, with any "see also" that follows.
_BOUNDARY = re.compile(
    rf"(?:([;；])|(?<={MASK})(?!{MASK})[.,)\] |]{{1,4}}+) *+"
    r"(?i:(?:and|see|also|cf)\b[.:]? ){0,3}+(?=[*_\"“]{0,2}[^\W\d])"
)
# PubMed's own citations end with the paper's errata and comments.
_NOTICES = re.compile(r"\b(?:Erratum|Comment|Update) in:.*")
_LONGEST_STUDY = 600
_MOST_BOUNDARIES = 50


def parse_citation(text: str, label: str = "") -> Citation:
    """A reference with its title and first identifier of each kind. `split_studies` finds more."""
    parsed = parse_reference(GEMINI_MARKER.sub("", text).removeprefix("****").strip())
    fields = {"title": parsed.title, "reference": text.replace("\n", " "), "in_text": True}
    return Citation.model_validate(parsed.ids | fields | {"markers": (label,) if label else ()})


def read_entries(entries: list[Paragraph], markers_cite_links: bool) -> list[Citation]:
    """A citation for each entry.

    A product may add its own list of links below the list that its model wrote. An entry and a
    link become one citation if the entry's marker points to the link, and never by position.
    """
    citations = _drop_borrowed_ids([parse_citation(e.reference, e.label) for e in entries])
    read = dict(zip(entries, citations, strict=True))
    with_address = (entry for entry in entries if entry.label and read[entry].url)
    links = {entry.label: entry for entry in with_address if _is_link(entry, markers_cite_links)}
    # Of two lists, a marker "[1]" refers to the one that is labelled "[1]" rather than "1.".
    cited = {label for label, e in links.items() if markers_cite_links or e.kind == "bracketed"}
    unpaired = dict(links)
    for entry in (entry for entry in entries if links.get(entry.label) is not entry):
        labels = _labels_in(entry)
        candidates = filter(None, map(unpaired.get, labels))
        if link := next((c for c in candidates if not conflict(read[entry], read[c])), None):
            del unpaired[link.label]
            read[link] = combine_sources(with_markers(read.pop(entry)), read[link])
        elif entry.kind != "bracketed" and cited.intersection(labels or [entry.label]):
            read[entry] = with_markers(read[entry])
        elif labels:
            read[entry] = with_markers(read[entry], *labels)
    return list(read.values())


def _labels_in(entry: Paragraph) -> list[str]:
    """The markers that an entry carries. In "[cite: 9] Ng A. [cite: 3]" the last one wins."""
    if markers := GEMINI_MARKER.findall(entry.reference):
        return re.findall(r"\d+", markers[-1])
    return [entry.label] if entry.kind == "bracketed" else []


def _is_link(entry: Paragraph, markers_cite_links: bool) -> bool:
    """Whether an entry with an address may be in the product's list: "[nih.gov](https://...)"."""
    text = entry.reference
    if markers_cite_links or entry.kind == "bracketed":
        return not GEMINI_MARKER.search(text)
    link = next(mentions(text), None)
    return bool(link and not re.search(r"\w", text[: link.start] + text[link.end :]))


def _drop_borrowed_ids(citations: list[Citation]) -> list[Citation]:
    """If two works share a link, the later one does not take the identifiers in that link."""
    owners: dict[str, Citation] = {}
    kept = []
    for citation in citations:
        if citation.url and conflict(owners.setdefault(citation.url, citation), citation):
            linked = ids_in_url(citation.url)
            if citation.identifiers().keys() - linked:
                borrowed = [k for k, value in linked.items() if getattr(citation, k) == value]
                citation = citation.model_copy(update=dict.fromkeys(borrowed))
        kept.append(citation)
    return kept


def with_markers(citation: Citation, *labels: str) -> Citation:
    return citation.model_copy(update={"markers": labels})


def split_studies(sources: Sequence[Citation]) -> list[Citation]:
    """The sources, and then each further study or identifier in them, with the same markers."""
    firsts, further = [], []
    for source in sources:
        first, *others = _studies_in(source)
        others += [other for study in (first, *others) for other in _second_identifiers(study)]
        inherited = {"markers": source.markers, "in_text": source.in_text}
        firsts.append(first)
        further += [other.model_copy(update=inherited) for other in others]
    return [drop_block_page_title(study) for study in firsts + further]


def drop_block_page_title(source: Citation) -> Citation:
    """Drop a title such as "Checking your browser", which a crawler got in place of the page's."""
    if not (source.title and is_block_page(source.title) and source.identifiers()):
        return source
    # "Just a moment. Yoga cures gout." has a title after the block page's.
    following = (source.reference or "").partition(f"{source.title}. ")[2]
    if title := parse_reference(following.partition("http")[0]).title:
        return source.model_copy(update={"title": title})
    return source.model_copy(update={"title": None, "reference": None, "link_title": source.title})


def _studies_in(source: Citation) -> list[Citation]:
    if len(texts := _cut(source.reference or "")) == 1:
        return [source]
    first, *others = (parse_citation(text) for text in texts)
    theirs = {item for other in others for item in other.identifiers().items()}
    own = {kind: getattr(first, kind) for kind, _ in theirs & source.identifiers().items()}
    return [source.model_copy(update=own | {"reference": first.reference}), *others]


def _cut(reference: str) -> list[str]:
    """The reference, cut wherever one whole study ends and another begins."""
    studies, start = [], 0
    boundaries = _BOUNDARY.finditer(mask_identifiers(reference))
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
    """Whether it has a year, other than in an address or a citation key such as "ng2020gout"."""
    return bool(YEAR.search(re.sub(r"[A-Za-z]\d{4}", "", mask_identifiers(text))))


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
    """Whether the DOIs differ only by what a publisher's address adds: "10.1000/a/12345"."""
    if not (study.doi and "doi" in ids):
        return False
    written = [(study.doi, study.url), (ids["doi"], ids.get("url"))]
    (short, _), (long, url) = sorted(written, key=lambda pair: len(pair[0]))
    short, long = short.lower().rstrip("."), long.lower().rstrip(".")
    return long == short or bool(url and "doi.org" not in url and long.startswith(f"{short}/"))
