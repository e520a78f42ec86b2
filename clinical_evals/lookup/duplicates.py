"""Merging the verified sources that turn out to be one work."""

from collections.abc import Sequence
from typing import NamedTuple

from clinical_evals.lookup.work import Work
from clinical_evals.records import fingerprint
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.identifiers import identifier_keys

_RECORD_FIELDS = {"real_title", "real_text", "full_text", "from_library", "note"}


class LookedUp(NamedTuple):
    source: Citation
    work: Work | None
    """The record that was found. None if there is none, or if an earlier run resolved it."""


def without_duplicates(results: Sequence[LookedUp]) -> tuple[Citation, ...]:
    """Only verified sources are without_duplicates, so that no bad citation hides in a good one."""
    groups: list[tuple[set[str], list[int]]] = []
    for index, result in enumerate(results):
        keys, members = _keys(result, results), [index]
        for overlapping in [group for group in groups if group[0] & keys]:
            if not any(results[member].work for member in members + overlapping[1]):
                continue  # an earlier run has already told these apart
            groups.remove(overlapping)
            keys, members = keys | overlapping[0], members + overlapping[1]
        groups.append((keys, members))
    in_order = sorted(sorted(members) for _, members in groups)
    return tuple(_as_one([results[index].source for index in members]) for members in in_order)


def _keys(result: LookedUp, everything: Sequence[LookedUp]) -> set[str]:
    source, work = result
    if source.status != "verified":
        return set()
    if work is None:
        # For a source from an earlier run, only its first identifier and its title are known.
        first = [] if source.from_library else identifier_keys(source.identifiers())[:1]
        return set(first) or {f"title:{source.real_title}"}
    keys = set(work.identifier_keys())
    if source.from_library:
        # Documents may share an address or a trial, and need have no identifier.
        keys = {key for key in keys if not key.startswith(("url:", "nct:"))}
        keys.add(fingerprint(work.title, work.text, work.full_text))
    if any(other.work is None and other.source.real_title == work.title for other in everything):
        keys.add(f"title:{work.title}")
    return keys


def _as_one(same: list[Citation]) -> Citation:
    same = sorted(same, key=lambda source: source.number)
    fields: dict[str, object] = {}
    for source in reversed(same):
        fields |= source.model_dump(exclude_none=True)
    fullest = max(same, key=lambda s: (s.from_library, bool(s.real_text), bool(s.full_text)))
    passages = dict.fromkeys(source.text for source in same if source.text)
    fields |= fullest.model_dump(include=_RECORD_FIELDS) | {
        "markers": tuple(dict.fromkeys(label for source in same for label in source.markers)),
        "text": "\n".join(passages) or None,
        "in_text": any(source.in_text for source in same),
        "retracted": any(source.retracted for source in same),
    }
    return Citation.model_validate(fields)
