"""Parsing a list of sources, or a table cell that holds one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from clinical_evals.answers.markers import marked_in
from clinical_evals.answers.paragraphs import BULLET, REFERENCE_HEADING
from clinical_evals.answers.references import parse_answer
from clinical_evals.answers.source_fields import has_words_beside_identifiers, parse_source
from clinical_evals.files.grids import Hyperlink
from clinical_evals.files.tables import Row
from clinical_evals.files.text import parse_literal
from clinical_evals.problems import InputError
from clinical_evals.sources.identifiers import group_by_work, has_identifier, ids_in_url, mentions
from clinical_evals.sources.source import IDENTIFIERS, ListedSource, is_gap

_Entry = tuple[int | None, Any]

# "[2] ", "[^2]: ", "2. " or "(2) ", but not the "10." of a DOI or the "[2](" of a link.
_NUMBER = re.compile(r"\s*+(?:\[\^?(\d{1,3})\](?!\()[:.]?|\(?(\d{1,3})[.):](?!\S))\s*+")
_LINK_NUMBER = re.compile(r"\s*+\[(\d{1,3})\]\(")
_NUMBER_FIELDS = ("number", "citation_number", "marker")
_ID_FIELDS = ("citation_id", "id", "index")  # which may also be a database's keys
_OPENS_AS_CODE = re.compile(r"""\{|[\[(]\s*+(?:["'{]|\(?\w++\(|None|null|nan)""")
_BARE_PMID = re.compile(r"(?<![^\s,;|\[])\d{4,9}(?![^\s,;|\]])")


def listed_sources(
    place: str, listed: object, first: int = 1, answer: str = ""
) -> list[ListedSource]:
    """The sources in a list, or in a cell that holds one, in the order of their markers.

    The list begins at the marker `first`, and has a gap for each number that is skipped. The
    entries' ids are their numbers only if the `answer`'s markers show that.
    """
    by_number: dict[int, ListedSource] = {}
    number = first - 1
    for own, entry in _numbered_by_id(numbered_entries(place, listed), first, answer):
        number = number + 1 if own is None else own
        if number in by_number:
            raise InputError(f"{place}: two sources have the number {number}. Give each its own.")
        if own is not None and not first <= own < 1000:
            raise InputError(
                f"{place}: a source has the number {own}. Number them as markers, from {first}."
            )
        by_number[number] = parse_source(f"{place}, source {number}", entry)
    last = max((n for n, source in by_number.items() if not is_gap(source)), default=-1)
    return [by_number.get(number) or ListedSource() for number in range(first, last + 1)]


def _numbered_by_id(entries: list[_Entry], first: int, answer: str) -> list[_Entry]:
    """Take ids for numbers if they fit the markers where places do not, or only reorder those."""
    objects = [entry for own, entry in entries if own is None and isinstance(entry, Mapping)]
    places = {str(first + place) for place in range(len(entries))}
    for field in _ID_FIELDS:
        ids = [str(entry.get(field)) for entry in objects]
        labels = {id for id in ids if id.isdecimal() and first <= int(id) < 1000}
        if labels and len(labels) == len(entries):
            marked = set(filter(str.isdecimal, marked_in(parse_answer(answer).prose, labels)))
            if marked and (labels == places or (marked <= labels and marked - places)):
                return list(zip(map(int, ids), objects, strict=True))
    return entries


def expected_sources(row: Row) -> list[str]:
    """The studies that answer the row's question, such as "PMID 12345678 doi:10.1000/abc".

    There is one string for each work, and `identifiers.mentions` reads it back.
    """
    place = f"{row.place}, expected_sources"
    works = []
    for number, source in enumerate(listed_sources(place, row.cells.get("expected_sources")), 1):
        if ids := ids_in_url(source.url) | source.identifiers():
            named = (mention.ids for mention in mentions(source.reference or ""))
            works += group_by_work([ids, *named])
        elif not is_gap(source):
            raise InputError(
                f"{place}, source {number}: {source.reference or source.title or source.text!r:.60}"
                " holds no identifier. Give its PMID, PMCID, DOI, NCT id or link."
            )
    return list(dict.fromkeys(map(_write_identifiers, works)))


def _write_identifiers(ids: dict[str, str]) -> str:
    kinds = [kind for kind in IDENTIFIERS if kind in ids and kind != "url"] or ["url"]
    return " ".join(IDENTIFIERS[kind] + ids[kind] for kind in kinds)


def numbered_entries(place: str, listed: Any) -> list[_Entry]:
    """Each entry of a list, or of a cell that holds one, after the number written on it, if any."""
    if isinstance(listed, str):
        listed = _parse_cell(place, _spell_out_link(place, listed).strip())
    if isinstance(listed, Mapping):
        if listed and all(str(key).strip("[]").isdecimal() for key in listed):
            return [(int(str(key).strip("[]")), entry) for key, entry in listed.items()]
        is_ragflows = "chunks" in listed and not {"title", "url"} & listed.keys()
        listed = listed["chunks"] or [] if is_ragflows else [listed]
    is_one = not isinstance(listed, Iterable) or hasattr(listed, "model_dump")
    return [_with_number(entry) for entry in ([listed] if is_one else listed)]


def _spell_out_link(place: str, cell: str) -> str:
    """Add the address behind a spreadsheet's cell to its source, unless that has an identifier."""
    if not isinstance(cell, Hyperlink) or cell.address.rstrip("/") in cell:
        return cell
    entries = [str(entry) for _, entry in numbered_entries(place, str(cell))]
    if all(has_identifier(entry) or entry.isdecimal() for entry in entries):
        return cell
    if len(entries) > 1:
        raise InputError(
            f"{place}: the cell links to {cell.address}, but lists {len(entries)} sources. Type "
            "each source's address after it."
        )
    return f"{cell.strip()} {cell.address}"


def _with_number(entry: Any) -> _Entry:
    """The number that an entry gives itself, if any, and the rest of it."""
    if isinstance(entry, str) and (number := _NUMBER.match(entry)):
        return int(number[1] or number[2]), entry[number.end() :]
    if isinstance(entry, str) and (number := _LINK_NUMBER.match(entry)):
        return int(number[1]), entry
    for field in _NUMBER_FIELDS if isinstance(entry, Mapping) else ():
        # Beside a volume, as in BibTeX, the number is the journal's issue.
        if "volume" not in entry and (label := str(entry.get(field)).strip("[]")).isdecimal():
            return int(label), entry
    return None, entry


def _parse_cell(place: str, text: str) -> Any:
    if not isinstance(parsed := parse_literal(text), str):
        return parsed
    if _OPENS_AS_CODE.match(text):
        raise InputError(
            f"{place}: {text!r:.60} is not a whole JSON or Python list. Mend it, or put each "
            "source on a line of its own."
        )
    lines = [line for line in text.splitlines() if line.strip() and not _is_heading(line)]
    if lines and _NUMBER.match(lines[0]):
        return _join_continuations(lines, _NUMBER) if lines[1:] else _split_at_numbers(lines[0])
    if lines and BULLET.match(lines[0]):
        return [BULLET.sub("", entry) for entry in _join_continuations(lines, BULLET)]
    return [entry for line in lines for entry in _split_line(line.strip(), alone=len(lines) == 1)]


def _is_heading(line: str) -> bool:
    return bool(REFERENCE_HEADING.fullmatch(line.strip())) and not has_identifier(line)


def _split_at_numbers(line: str) -> list[str]:
    """A whole list on one line: "[1] A [2] B", or "1. A 2. B" as long as the numbers count up."""
    if line.lstrip().startswith("["):
        entries = re.split(r"\s(?=\[\d{1,3}\])", line)
    else:
        entries = [line]
        for number in range((_with_number(line)[0] or 0) + 1, 1000):
            # After punctuation or before a link, so not in "a trial in phase 2. Lancet".
            next_number = rf"(?<![a-z])\s(?=\(?{number}[.)] )|\s(?={number}[.)] http)"
            entries[-1:] = parts = re.split(next_number, entries[-1], maxsplit=1)
            if len(parts) == 1:
                break
    return [entry.rstrip(" ,;|") for entry in entries]


def _join_continuations(lines: list[str], opening: re.Pattern[str]) -> list[str]:
    """Join each line without a number or a bullet to the entry above it."""
    entries: list[list[str]] = []
    for line in lines:
        if opening.match(line) or not entries:
            entries.append([])
        entries[-1].append(line.strip())
    return ["\n".join(entry) for entry in entries]


def _split_line(line: str, alone: bool) -> Iterator[str]:
    """The sources on one line. `alone` says that it is the only line of its cell."""
    spelled = _BARE_PMID.sub(r"PMID \g<0>", line) if has_words_beside_identifiers(line) else line
    found = list(mentions(spelled))
    kinds = [next(iter(mention.ids)) for mention in found]
    # On one of several lines, "PMID 1234, doi:10.1000/a" is two names of one work.
    are_several = len(found) > (1 if alone else len(set(kinds)))
    if are_several and not has_words_beside_identifiers(spelled):
        for mention, kind in zip(found, kinds, strict=True):
            whole = spelled[mention.start : mention.end]
            yield f"PMID {mention.ids[kind]}" if kind == "pmid" else whole
    else:
        yield from _split_references(line)


def _split_references(line: str) -> Iterator[str]:
    """Cut "Ng A. Aspirin. PMID 1; Li B. Statins. PMID 2" in two, since a work has one PMID."""
    start, end, seen = 0, 0, set[str]()
    for mention in mentions(line):
        kind = next(iter(mention.ids))
        if kind in seen and (gap := re.match(r"[.)]? ?[;|]", line[end : end + 3])):
            yield line[start:end]
            start, seen = end + gap.end(), set()
        seen.add(kind)
        end = mention.end
    yield line[start:]
