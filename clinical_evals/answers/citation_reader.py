"""The citation reader: one numbered list from an answer's text and the sources given with it."""

import itertools
from collections.abc import Sequence, Set
from typing import NamedTuple

from clinical_evals.answers.entries import notices_in, parse_citation, read_entries, split_studies
from clinical_evals.answers.inline import inline_citations, names_in, names_of
from clinical_evals.answers.markers import gemini_markers, marked_in
from clinical_evals.answers.references import parse_answer
from clinical_evals.sources.block_pages import is_block_page
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.reference import parse_reference
from clinical_evals.sources.same_work import (
    WorkList,
    combine_sources,
    conflict,
    merge_sources,
    work_keys,
)


class Cited(NamedTuple):
    sources: list[Citation]
    uncited: list[Citation]
    """Entries of the answer's own list that no marker points to."""
    dangling: list[str]
    """Markers that point to no source."""


def read_citations(
    answer: str, attached: Sequence[Citation], searched: Sequence[Citation], retrieved: Set[str]
) -> Cited:
    """What the answer cites.

    Args:
        answer: The text that its reader sees.
        attached: The solver's and the provider's sources, with their numbers as `markers`.
        searched: What the provider's search found. Each counts only if the text points to it.
        retrieved: The markers of those attached sources that also count only then.
    """
    _, _, prose, entries, unlisted = parse_answer(answer)
    own = _studies(read_entries(entries, markers_cite_links=bool(gemini_markers(prose))))
    inline = _studies([parse_citation(entry.text) for entry in unlisted])
    inline += map(_without_block_page_title, inline_citations(prose))
    attached = _studies(attached)
    listed = _with_attached(_with_numbered_links(own, inline), attached)
    taken = _labels(listed)
    results = [result for result in searched if not taken.intersection(result.markers)]

    labels = taken | _labels(results)
    marked = marked_in(prose, labels)
    named = {key for source in inline for key in work_keys(source)}
    names_attached = any(named.intersection(work_keys(source)) for source in attached)
    # Once the prose points to some sources, only those count. Until then the whole list does,
    # even beside a product's tokens, such as citeturn0search2.
    points_to_some = bool(marked & labels or _numbers(marked) or names_attached)
    named |= names_in(prose)
    cited, not_cited = list[Citation](), list[Citation]()
    for source in listed:
        pointed_to = marked.intersection(source.markers) or named.intersection(names_of(source))
        needs_pointer = points_to_some or (
            not source.in_text and bool(marked or not retrieved.isdisjoint(source.markers))
        )
        (cited if pointed_to or not needs_pointer else not_cited).append(source)
    cited += [result for result in results if marked.intersection(result.markers)]
    cited += [source for source in inline if not source.markers]
    unmarked = [entry for entry in not_cited if entry.in_text] + notices_in(own)
    sources, uncited = _each_work_once(cited, unmarked)

    dangling = marked - labels
    sources = _numbered(_with_search_details(sources, searched), _numbers(dangling))
    uncited = _numbered(uncited, _numbers(marked) | {source.number for source in sources})
    return Cited(sources, uncited, sorted(dangling, key=lambda label: (len(label), label)))


def _studies(sources: Sequence[Citation]) -> list[Citation]:
    return [_without_block_page_title(study) for study in split_studies(sources)]


def _without_block_page_title(source: Citation) -> Citation:
    """Drop a title such as "Checking your browser", which a crawler got in place of the page's."""
    if not (source.title and is_block_page(source.title) and source.identifiers()):
        return source
    # "Just a moment. Yoga cures gout." has a title after the block page's.
    following = (source.reference or "").partition(f"{source.title}. ")[2]
    if title := parse_reference(following.partition("http")[0]).title:
        return source.model_copy(update={"title": title})
    return source.model_copy(update={"title": None, "reference": None, "link_title": source.title})


def _with_numbered_links(own: list[Citation], inline: list[Citation]) -> list[Citation]:
    """The reference list, with each link such as `[1](https://...)` merged into entry 1."""
    own = list(own)
    places = {label: n for n, entry in reversed([*enumerate(own)]) for label in entry.markers}
    for link in (link for link in inline if link.markers):
        place = places.get(link.markers[0])
        if place is None or conflict(own[place], link):
            own.append(link)
        else:
            own[place] = combine_sources(own[place], link)
    return own


def _with_attached(own: list[Citation], attached: list[Citation]) -> list[Citation]:
    """Pair the answer's own list with attached sources: by identifier or title, else by number.

    Where the two disagree the answer's text wins, because that is what its reader sees.
    """
    works = WorkList(attached)
    by_label = {label: source for source in reversed(attached) for label in source.markers}
    listed = []
    for entry in own:
        matches = [None if (place := works.find(entry)) is None else attached[place]]
        matches += [by_label.get(label) for label in entry.markers]
        if match := next(
            (match for match in matches if match and not conflict(entry, match)), None
        ):
            kept = {"markers": entry.markers, "title": match.title or entry.title}
            entry = combine_sources(entry, match).model_copy(update=kept)
        listed.append(entry)
    taken = _labels(own)
    return listed + [source for source in attached if taken.isdisjoint(source.markers)]


def _each_work_once(
    cited: list[Citation], unmarked: list[Citation]
) -> tuple[list[Citation], list[Citation]]:
    """Merge duplicates, and return the cited works and those that are only listed."""
    sources = merge_sources(cited)
    works = merge_sources([*sources, *unmarked])
    described = [
        work.model_copy(update={"markers": source.markers, "in_text": source.in_text})
        for source, work in zip(sources, works, strict=False)
    ]
    return described, works[len(sources) :]


def _with_search_details(sources: list[Citation], searched: Sequence[Citation]) -> list[Citation]:
    """Each source with what the provider's search said of the same work."""
    results, described = WorkList(searched), []
    for source in sources:
        if (place := results.find(source)) is not None:
            result = searched[place]
            found = {"link_title": result.link_title, "text": source.text or result.text}
            source = source.model_copy(update=found)
        described.append(source)
    return described


def _numbered(sources: list[Citation], taken: Set[int]) -> list[Citation]:
    """Number the sources. Each keeps the answer's number for it, so markers need no rewriting."""
    last = max(_numbers(_labels(sources)), default=0)
    free = (number for number in itertools.count(last + 1) if number not in taken)
    numbered: dict[int, Citation] = {}
    for source in sources:
        own = (int(label) for label in source.markers if label.isdecimal())
        number = next(
            itertools.chain((n for n in own if n not in numbered and n not in taken), free)
        )
        numbered[number] = source.model_copy(update={"number": number})
    return [numbered[number] for number in sorted(numbered)]


def _labels(sources: Sequence[Citation]) -> set[str]:
    return {label for source in sources for label in source.markers}


def _numbers(labels: Set[str]) -> set[int]:
    return {int(label) for label in labels if label.isdecimal()}
