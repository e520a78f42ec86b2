"""The citation reader: one numbered list from an answer's text and the sources given with it."""

import itertools
from collections.abc import Sequence, Set
from typing import NamedTuple

from clinical_evals.answers import entries
from clinical_evals.answers.attached import Attached
from clinical_evals.answers.markers import (
    GEMINI_MARKER,
    inline_citations,
    marked_in,
    names_in,
    names_of,
)
from clinical_evals.answers.references import parse_answer
from clinical_evals.sources.citation import Citation, as_citation
from clinical_evals.sources.same_work import (
    WorkList,
    combine_sources,
    conflict,
    merge_sources,
    work_keys,
)


class Cited(NamedTuple):
    sources: tuple[Citation, ...]
    uncited: tuple[Citation, ...]
    """Entries of the answer's own list that no marker points to."""
    dangling: tuple[str, ...]
    """Markers that point to no source."""


def read_citations(answer: str, attached: Attached) -> Cited:
    """What an answer's visible text cites, of its own sources and of those attached to it."""
    parsed = parse_answer(answer)
    prose, is_geminis = parsed.prose, bool(GEMINI_MARKER.search(parsed.prose))
    own = entries.split_studies(entries.read_entries(parsed.entries, markers_cite_links=is_geminis))
    inline = entries.split_studies([entries.parse_citation(p.reference) for p in parsed.unlisted])
    inline += map(entries.drop_block_page_title, inline_citations(prose))
    given = entries.split_studies(
        [entries.with_markers(as_citation(s), str(n)) for n, s in attached.by_number.items()]
    )
    listed = _with_attached(_with_numbered_links(own, inline), given)
    taken = _labels(listed)
    results = [result for result in attached.searched if taken.isdisjoint(result.markers)]

    labels, retrieved = taken | _labels(results), set(map(str, attached.retrieved))
    marked = marked_in(prose, labels)
    named = names_in(prose).union(*map(work_keys, inline))
    names_attached = any(named.intersection(work_keys(source)) for source in given)
    # Once the prose points to some sources, only those count. Until then the whole list does,
    # even beside a product's tokens, such as citeturn0search2.
    points_to_some = bool(marked & labels or _numbers(marked) or names_attached)
    cited, unmarked = [], []
    for source in listed:
        may_be_unused = not source.in_text and (marked or retrieved.intersection(source.markers))
        pointed_to = marked.intersection(source.markers) or named.intersection(names_of(source))
        if pointed_to or not (points_to_some or may_be_unused):
            cited.append(source)
        elif source.in_text:
            unmarked.append(source)
    cited += [result for result in results if marked.intersection(result.markers)]
    cited += [source for source in inline if not source.markers]
    sources, uncited = _each_work_once(cited, unmarked + entries.notices_in(own))

    dangling = marked - labels
    sources = _numbered(_with_search_details(sources, attached.searched), _numbers(dangling))
    uncited = _numbered(uncited, _numbers(marked) | {source.number for source in sources})
    in_order = sorted(dangling, key=lambda label: (len(label), label))
    return Cited(tuple(sources), tuple(uncited), tuple(in_order))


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
        if match := next((m for m in matches if m and not conflict(entry, m)), None):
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
    free = itertools.count(max(_numbers(_labels(sources)), default=0) + 1)
    numbered: dict[int, Citation] = {}
    for source in sources:
        own = (int(label) for label in source.markers if label.isdecimal())
        number = next(n for n in itertools.chain(own, free) if n not in numbered and n not in taken)
        numbered[number] = source.model_copy(update={"number": number})
    return [numbered[number] for number in sorted(numbered)]


def _labels(sources: Sequence[Citation]) -> set[str]:
    return {label for source in sources for label in source.markers}


def _numbers(labels: Set[str]) -> set[int]:
    return {int(label) for label in labels if label.isdecimal()}
