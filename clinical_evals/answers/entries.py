"""Parsing the entries of an answer's reference lists into citations."""

import re

from clinical_evals.answers.markers import gemini_markers, strip_gemini_markers
from clinical_evals.answers.references import Entry
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import ids_in_url, mentions
from clinical_evals.sources.reference import parse_reference
from clinical_evals.sources.same_work import combine_sources, conflict


def read_entries(entries: list[Entry], markers_cite_links: bool) -> list[Citation]:
    """A citation for each entry.

    A product may add its own list of links below the list that its model wrote. An entry and a
    link become one citation if the entry's marker points to the link, and never by position.
    """
    read = _drop_borrowed_ids([citation_of(entry) for entry in entries])
    places = {
        entry.label: place
        for place, entry in enumerate(entries)
        if entry.label and read[place].url and _is_link(entry, markers_cite_links)
    }
    links = {label: read[place] for label, place in places.items()}
    # Of two lists, a marker "[1]" refers to the one that is labelled "[1]" rather than "1.".
    cited_links = {
        label for label, n in places.items() if markers_cite_links or entries[n].bracketed
    }
    unpaired, written = set(links), {}
    for place, (entry, citation) in enumerate(zip(entries, read, strict=True)):
        if places.get(entry.label) == place:
            continue
        targets = _cited_labels(entry)
        fitting = (t for t in targets if t in unpaired and not conflict(citation, links[t]))
        if target := next(fitting, None):
            unpaired.remove(target)
            links[target] = combine_sources(_set_markers(citation), links[target])
        elif not entry.bracketed and cited_links.intersection(targets or [entry.label]):
            written[place] = _set_markers(citation)
        else:
            written[place] = _set_markers(citation, *(targets or citation.markers))
    by_place = written | {places[label]: link for label, link in links.items()}
    return [by_place[place] for place in sorted(by_place)]


def _cited_labels(entry: Entry) -> list[str]:
    """The markers that an entry carries. In "[cite: 9] Ng A. [cite: 3]" the last one wins."""
    if markers := gemini_markers(entry.text):
        return markers[-1]
    return [entry.label] if entry.bracketed else []


def _is_link(entry: Entry, markers_cite_links: bool) -> bool:
    """Whether an entry with an address may be in the product's list: "[nih.gov](https://...)"."""
    if markers_cite_links or entry.bracketed:
        return not gemini_markers(entry.text)
    link = next(mentions(entry.text), None)
    return bool(link and not re.search(r"\w", entry.text[: link.start] + entry.text[link.end :]))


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


def _set_markers(citation: Citation, *labels: str) -> Citation:
    return citation.model_copy(update={"markers": labels})


def citation_of(entry: Entry) -> Citation:
    """The entry's title, and its first identifier of each kind. studies.py finds any others."""
    parsed = parse_reference(strip_gemini_markers(entry.text).removeprefix("****").strip())
    fields = {
        "title": parsed.title,
        "reference": entry.text.replace("\n", " "),
        "markers": (entry.label,) if entry.label else (),
        "in_text": True,
    }
    return Citation.model_validate(parsed.ids | fields)
