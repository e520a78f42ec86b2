"""The sources that a solver attaches to a sample, and the numbers that its answer marks them by."""

import itertools
import threading
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

from inspect_ai.agent import AgentState
from inspect_ai.log import EvalSample
from inspect_ai.solver import TaskState
from inspect_ai.util import Store, store

from clinical_evals.answers.source_lists import listed_sources, unnumbered_sources
from clinical_evals.sources.identifiers import identifier_key, ids_agree
from clinical_evals.sources.source import ListedSource, Source, combined

# Keys of the sample's store.
_CITED = "clinical_evals:sources"
_FIRST_MARKER = "clinical_evals:first_marker"
_RETRIEVED = "clinical_evals:retrieved"
_ADDING = threading.Lock()  # an agent framework may run its tools in threads


class Attached(NamedTuple):
    by_number: Mapping[int, Source]
    retrieved: Set[int] = frozenset()
    """The numbers from `add_sources`, which count as cited only if the answer points to them."""
    displaced: tuple[Source, ...] = ()
    """Retrieved sources whose numbers a later `cite` gave to other works."""


def cite(state: TaskState | AgentState, sources: Iterable[object]) -> None:
    """Attach the answer's sources, in place of those of an earlier `cite`. The first is [1].

    Each is a `Source` or a dict of its fields, a link, an identifier, a reference, or a LangChain
    or LlamaIndex document.
    """
    attach(state, listed_sources("cite", sources))


def attach(state: TaskState | AgentState, sources: Iterable[Source], first_marker: int = 1) -> None:
    """As `cite`, for sources that are already parsed, and whose markers may count from 0."""
    sample_store = state.store if isinstance(state, TaskState) else store()
    sample_store.set(_CITED, [source.model_dump(exclude_none=True) for source in sources])
    if first_marker != 1 or _FIRST_MARKER in sample_store:
        sample_store.set(_FIRST_MARKER, first_marker)


def add_sources(sources: Iterable[object]) -> list[int]:
    """Attach retrieved sources to the running sample, and give the number to show for each.

    Call it from any tool, solver or agent, with sources in any form that `cite` takes. A work that
    is added again keeps its number. It counts as cited only where the answer points to it.
    """
    added = unnumbered_sources("add_sources", sources)
    with _ADDING:
        works = dict(attached_in(store()).by_number)
        free = itertools.count(max(works, default=0) + 1)
        by_key = {key: n for n in reversed(works) for key in _keys(works[n])}
        records, numbers = list(store().get(_RETRIEVED) or []), []
        for source in added:
            candidates = (by_key[key] for key in _keys(source) if key in by_key)
            number = next((n for n in candidates if _is_same_work(works[n], source)), None)
            number = next(free) if number is None else number
            work = combined(works.get(number, source), source)
            if work != works.get(number) or not any(r["number"] == number for r in records):
                records.append({"number": number, "source": source.model_dump(exclude_none=True)})
            works[number] = work
            by_key.update(dict.fromkeys(_keys(work) - by_key.keys(), number))
            numbers.append(number)
        store().set(_RETRIEVED, records)
    return numbers


def attached_in(sample_store: Store | Mapping[str, Any]) -> Attached:
    """What `cite` and `add_sources` left in a sample's store. On a clash, `cite` wins."""
    stored = dict(sample_store.items())
    cited = map(ListedSource.model_validate, stored.get(_CITED, []))
    works: dict[int, Source] = dict(enumerate(cited, stored.get(_FIRST_MARKER, 1)))
    retrieved, displaced = set(), []
    for record in stored.get(_RETRIEVED, []):
        number, source = record["number"], ListedSource.model_validate(record["source"])
        if number not in works:
            works[number] = source
            retrieved.add(number)
        elif _is_same_work(works[number], source):
            works[number] = combined(works[number], source)
        else:
            displaced.append(source)
    return Attached(works, retrieved, tuple(displaced))


def attached_sources(state: TaskState | EvalSample) -> list[Source]:
    """All that was attached, cited or not, in the order of their numbers."""
    attached = attached_in(state.store)
    sources = [source for _, source in sorted(attached.by_number.items())]
    keys = {key for source in sources for key in _keys(source)}
    return sources + [source for source in attached.displaced if keys.isdisjoint(_keys(source))]


def _keys(source: Source) -> set[str]:
    """Its PMID, PMCID and DOI, or else all its fields, since works can share a link or a trial."""
    ids = source.identifiers()
    keys = {identifier_key(kind, ids[kind]) for kind in ("pmid", "pmcid", "doi") if kind in ids}
    return keys or {str(source.model_dump(exclude={"text"} if ids else None, exclude_none=True))}


def _is_same_work(one: Source, other: Source) -> bool:
    return bool(_keys(one) & _keys(other)) and ids_agree(one.identifiers(), other.identifiers())
