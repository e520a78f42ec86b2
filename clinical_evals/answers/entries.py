"""Parsing the entries of an answer's reference lists into citations."""

import re

from clinical_evals.answers.citation import Citation
from clinical_evals.answers.identifiers import (
    IDENTIFIER_END,
    grouped_by_work,
    ids_in_url,
    mentions,
    with_labels_only,
)
from clinical_evals.answers.markers import gemini_markers, without_gemini_markers
from clinical_evals.answers.merging import differ, joined
from clinical_evals.answers.references import Entry
from clinical_evals.answers.titles import ACCESS_DATE, title_in

# "(okafor2021early pages 1-2): " or "**okafor-2021-walking**: ", by which the prose cites it.
_KEY = re.compile(
    r"\((\S{1,150}+) pages? [\d–-]{1,12}+\):? *+|\*\*(\w{1,60}+(?:-\w{1,60}+){2,12}+)\*\*: *+"
)
_LONGEST_READ = 2000


def read_entries(entries: list[Entry], counts_links: bool) -> list[Citation]:
    """A citation for each entry, with a written entry and the link that it points to as one.

    A product may add its list of links below the list that its model wrote. The two are never
    paired by position. `counts_links` is true if the answer's markers refer to the links.
    """
    read = _without_borrowed_links([citation_of(entry) for entry in entries])
    places = {
        entry.label: place
        for place, entry in enumerate(entries)
        if entry.label and read[place].url and _is_link(entry, counts_links)
    }
    links = {label: read[place] for label, place in places.items()}
    # Of two lists, a marker "[1]" refers to the one that is labelled "[1]" rather than "1.".
    counted = {label for label, n in places.items() if counts_links or entries[n].bracketed}
    unclaimed, written = set(links), {}
    for place, (entry, citation) in enumerate(zip(entries, read, strict=True)):
        if places.get(entry.label) == place:
            continue
        targets = _points_to(entry)
        fitting = (t for t in targets if t in unclaimed and not differ(citation, links[t]))
        if target := next(fitting, None):
            unclaimed.remove(target)
            links[target] = joined(_labelled(citation), links[target])
        elif not entry.bracketed and counted.intersection(targets or [entry.label]):
            written[place] = _labelled(citation)
        else:
            written[place] = _labelled(citation, *(targets or citation.markers))
    by_place = written | {places[label]: link for label, link in links.items()}
    return [by_place[place] for place in sorted(by_place)]


def key_of(source: Citation) -> str | None:
    """The citation key that its entry opens with, such as "okafor2021early"."""
    key = _KEY.match(source.reference or "")
    return key and (key[1] or key[2])


def _points_to(entry: Entry) -> list[str]:
    """The numbers that an entry gives as markers. In "[cite: 9] Ng A. [cite: 3]" the last holds."""
    if markers := gemini_markers(entry.text):
        return markers[-1]
    return [entry.label] if entry.bracketed else []


def _is_link(entry: Entry, counts_links: bool) -> bool:
    """Whether an entry with an address may be of the product's list: "[nih.gov](https://...)"."""
    if counts_links or entry.bracketed:
        return not gemini_markers(entry.text)
    link = next(mentions(entry.text), None)
    return bool(link and not re.search(r"\w", entry.text[: link.start] + entry.text[link.end :]))


def _without_borrowed_links(citations: list[Citation]) -> list[Citation]:
    """If two works share a link, the later one does not take the identifiers in that link."""
    owners: dict[str, Citation] = {}
    kept = []
    for citation in citations:
        if citation.url and differ(owners.setdefault(citation.url, citation), citation):
            linked = ids_in_url(citation.url)
            if citation.identifiers().keys() - linked:
                borrowed = [k for k, value in linked.items() if getattr(citation, k) == value]
                citation = citation.model_copy(update=dict.fromkeys(borrowed))
        kept.append(citation)
    return kept


def _labelled(citation: Citation, *labels: str) -> Citation:
    return citation.model_copy(update={"markers": labels})


def citation_of(entry: Entry) -> Citation:
    """The entry's title, and its first identifier of each kind. studies.py finds any others."""
    text = without_gemini_markers(entry.text).removeprefix("****").strip()
    text = ACCESS_DATE.sub(". ", text)
    text = text[key.end() :] if (key := _KEY.match(text)) else text
    ids, *_ = grouped_by_work(mention.ids for mention in mentions(text))
    words = with_labels_only(text)
    # What follows the first identifier is a remark, unless next to nothing stands before it.
    opening, end, _ = words.partition(IDENTIFIER_END)
    words = opening + end if len(re.findall(r"\w+", opening)) >= 5 else words
    fields = {
        "title": title_in(words[:_LONGEST_READ].replace(IDENTIFIER_END, "|")),
        "reference": entry.text.replace("\n", " "),
        "markers": (entry.label,) if entry.label else (),
        "in_text": True,
    }
    return Citation.model_validate(ids | fields)
