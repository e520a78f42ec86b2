"""The sources that a solver attaches to a sample, and the numbers that its answer marks them by."""

import threading
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

from inspect_ai.agent import AgentState
from inspect_ai.log import EvalSample
from inspect_ai.solver import TaskState
from inspect_ai.util import Store, store

from clinical_evals.answers.source_fields import parse_source
from clinical_evals.answers.source_lists import listed_sources, numbered_entries
from clinical_evals.problems import InputError
from clinical_evals.sources.same_work import WorkList, combine_sources, merge_sources, same_work
from clinical_evals.sources.source import Citation, ListedSource, Source, is_gap

# Keys of the sample's store.
_CITED = "clinical_evals:sources"
_FIRST_MARKER = "clinical_evals:first_marker"
_RETRIEVED = "clinical_evals:retrieved"
_ADDING = threading.Lock()  # an agent framework may run its tools in threads


class Attached(NamedTuple):
    by_number: Mapping[int, Source]
    retrieved: Set[int] = frozenset()
    """The numbers of retrieved sources, which count as cited only if the answer points to them."""
    unnumbered: tuple[Source, ...] = ()
    """Retrieved sources that no marker can point to, since the cited ones have the numbers."""
    searched: tuple[Citation, ...] = ()
    """All that a provider's search found. Each counts only if the answer marks or links it."""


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
    entries = enumerate(numbered_entries("add_sources", sources), 1)
    added = [parse_source(f"add_sources, source {n}", entry) for n, (_, entry) in entries]
    if empty := [n for n, source in enumerate(added, 1) if is_gap(source)]:
        raise InputError(f"add_sources, source {empty[0]} is empty. Leave it out.")
    with _ADDING:
        by_number = attached_in(store()).by_number
        works, numbers = WorkList(by_number.values()), list(by_number)
        given = []
        for source in added:
            if (place := works.add(source)) == len(numbers):
                numbers.append(max(numbers, default=0) + 1)
            given.append(numbers[place])
        attach_retrieved(store(), zip(given, added, strict=True))
    return given


def attach_retrieved(sample_store: Store, sources: Iterable[tuple[int | None, Source]]) -> None:
    """Record what was retrieved, each source after the number that marks it, if one does."""
    earlier = sample_store.get(_RETRIEVED) or []
    records = [{"number": n, "source": s.model_dump(exclude_none=True)} for n, s in sources]
    if new := [record for record in records if record["source"] and record not in earlier]:
        sample_store.set(_RETRIEVED, [*earlier, *new])


def attached_in(sample_store: Store | Mapping[str, Any]) -> Attached:
    """What `cite` and `add_sources` left in a sample's store. On a clash, `cite` wins."""
    stored = dict(sample_store.items())
    cited = map(ListedSource.model_validate, stored.get(_CITED, []))
    works: dict[int, Source] = dict(enumerate(cited, stored.get(_FIRST_MARKER, 1)))
    retrieved, unnumbered = set(), []
    for record in stored.get(_RETRIEVED, []):
        number, source = record.get("number"), ListedSource.model_validate(record["source"])
        if number in retrieved or (number in works and same_work(works[number], source)):
            works[number] = combine_sources(works[number], source)
        elif number is None or number in works:
            unnumbered.append(source)
        else:
            works[number] = source
            retrieved.add(number)
    return Attached(works, retrieved, tuple(unnumbered))


def attached_sources(state: TaskState | EvalSample) -> list[Source]:
    """Each work that was retrieved or attached, cited or not, in the order of their numbers."""
    attached = attached_in(state.store)
    numbered = [source for _, source in sorted(attached.by_number.items())]
    return merge_sources(s for s in (*numbered, *attached.unnumbered) if not is_gap(s))
