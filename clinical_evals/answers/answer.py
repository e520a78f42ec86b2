"""From a solver's final output to an `Answer`: the visible text and the sources that it cites."""

import itertools
from collections.abc import Sequence, Set

from inspect_ai.model import ChatMessageAssistant, ContentReasoning, ModelOutput
from inspect_ai.solver import TaskState

from clinical_evals.answers import entries
from clinical_evals.answers.attached import Attached, attached_in
from clinical_evals.answers.hidden import strip_hidden
from clinical_evals.answers.markers import (
    GEMINI_MARKER,
    inline_citations,
    marked_in,
    names_in,
    names_of,
)
from clinical_evals.answers.native_citations import with_native_markers
from clinical_evals.answers.references import parse_answer
from clinical_evals.limits import ANSWER_CHARACTERS, SOURCES_PER_ANSWER
from clinical_evals.problems import Cause, Problem
from clinical_evals.records import Record
from clinical_evals.sources.same_work import (
    WorkList,
    combine_sources,
    conflict,
    merge_sources,
    work_keys,
)
from clinical_evals.sources.source import Citation, Source, as_citation

READER_VERSION = 3
"""Recorded in each log. Raise it when a change to the citation reader or to the look-ups changes
which sources are found for the same answer, or their status or text."""

# Includes what R, pandas and spreadsheets write for a missing value.
_NO_ANSWER = {"", "NO RESPONSE GENERATED", "NA", "N/A", "#N/A", "NAN", "NULL", "NONE"}
_EMPTY = Problem(kind=Cause.EMPTY, detail="the answer is empty")
_STILL_THINKING = Problem(
    kind=Cause.STOPPED, detail="the reply was cut off while thinking; consider raising --max-tokens"
)


class Answer(Record):
    text: str = ""
    """Empty if the question is unanswered."""
    sources: tuple[Citation, ...] = ()
    uncited: tuple[Citation, ...] = ()
    """Entries of the answer's own reference list that no marker points to."""
    dangling: tuple[str, ...] = ()
    """Markers that point to no source."""
    removed: tuple[str, ...] = ()
    """A note on each kind of text that was taken out because no reader would see it."""
    copied: bool = False
    """The citation check found it long and nearly all copied from its sources: a search result."""
    cut_off: bool = False
    """The model stopped at a token limit or a content filter. What it wrote is still graded."""
    problem: Problem | None = None
    """Why there is no answer, or why this one cannot be graded."""

    @property
    def listed(self) -> tuple[Citation, ...]:
        """The cited sources, then the other entries of the reference list."""
        return (*self.sources, *self.uncited)

    def with_problem(self, kind: Cause, detail: str) -> "Answer":
        return self.model_copy(update={"problem": Problem(kind=kind, detail=detail)})

    def written_out(self) -> str:
        """The text, then a list of the attached sources that it cites, as a product would show."""
        unwritten = [f"[{s.number}] {s.as_cited()}" for s in self.sources if not s.in_text]
        return "\n".join([self.text, "", "Sources:", *unwritten]) if unwritten else self.text


def answer_in(state: TaskState) -> Answer:
    """The sample's answer, or an `Answer` whose `problem` says why there is none."""
    output, attached = state.output, attached_in(state.store)
    message = next(reversed(state.messages), None) if output.empty else output.message
    if not isinstance(message, ChatMessageAssistant) or output.completion not in ("", message.text):
        # The solver set the completion itself, as agents with a submit tool do.
        return read_answer(output.completion, attached)
    # An agent's submit call stays in its output, but is taken out of the conversation.
    said = [m for m in state.messages if isinstance(m, ChatMessageAssistant)]
    if message.tool_calls and (not said or said[-1].tool_calls):
        return _stopped("the solver stopped in the middle of a tool call")
    blocked = not output.empty and output.stop_reason in ("content_filter", "model_length")
    if blocked and not (output.usage and output.usage.output_tokens):
        # The text is then the provider's error message, not the model's words.
        return _stopped(f"the provider refused the question ({output.stop_reason})")
    text, attached = with_native_markers(message, output, attached)
    cut_off = blocked or (not output.empty and output.stop_reason == "max_tokens")
    if cut_off and not text.strip() and _used_reasoning(message, output):
        return Answer(problem=_STILL_THINKING)
    answer = read_answer(text, attached)
    return answer.model_copy(update={"cut_off": cut_off and bool(answer.text)})


def read_answer(text: str, attached: Sequence[Source] | Attached = ()) -> Answer:
    """The visible text and what it cites. In a plain list of sources, the first is [1]."""
    if not isinstance(attached, Attached):
        attached = Attached(dict(enumerate(attached, 1)))
    text, removed, still_thinking = strip_hidden(text)
    if still_thinking or text.strip("[]. ").upper() in _NO_ANSWER:
        return Answer(removed=removed, problem=_STILL_THINKING if still_thinking else _EMPTY)
    answer = Answer(text=text, removed=removed)
    if len(text) > ANSWER_CHARACTERS:
        return _over_limit(answer, f"has {len(text):,} characters", ANSWER_CHARACTERS)
    return _with_citations(answer, attached)


def _stopped(detail: str) -> Answer:
    return Answer().with_problem(Cause.STOPPED, detail)


def _over_limit(answer: Answer, size: str, limit: int) -> Answer:
    return answer.with_problem(Cause.OVER_LIMIT, f"the answer {size}; the limit is {limit:,}")


def _used_reasoning(message: ChatMessageAssistant, output: ModelOutput) -> bool:
    shown = any(isinstance(content, ContentReasoning) for content in message.content)
    return shown or bool(output.usage and output.usage.reasoning_tokens)


def _with_citations(answer: Answer, attached: Attached) -> Answer:
    """The answer with one numbered list of what it cites, of its own sources and those attached."""
    parsed = parse_answer(answer.text)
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
    named = names_in(prose).union(*map(work_keys, inline)) if listed else set()
    names_attached = any(named.intersection(work_keys(source)) for source in given)
    # Once the prose points to some sources, only those count. Until then the whole list does,
    # even beside a product's tokens, such as citeturn0search2.
    points_to_some = bool(marked & labels or _numbers(marked) or names_attached)
    cited, unmarked = [], []
    for source in listed:
        may_be_unused = not source.in_text and (marked or retrieved.intersection(source.markers))
        counts_anyway = not (points_to_some or may_be_unused)
        if counts_anyway or marked & set(source.markers) or named & set(names_of(source)):
            cited.append(source)
        elif source.in_text:
            unmarked.append(source)
    cited += [result for result in results if marked.intersection(result.markers)]
    cited += [source for source in inline if not source.markers]
    sources, uncited = _merge_duplicates(cited, unmarked + entries.notices_in(own))
    if len(sources) > SOURCES_PER_ANSWER:
        return _over_limit(answer, f"cites {len(sources):,} sources", SOURCES_PER_ANSWER)

    dangling = marked - labels
    sources = _with_search_details(sources, attached.searched)
    sources = _assign_numbers(sources, _numbers(dangling))
    uncited = _assign_numbers(uncited, _numbers(marked) | {source.number for source in sources})
    lists = {"sources": tuple(sources), "uncited": tuple(uncited[:SOURCES_PER_ANSWER])}
    in_order = tuple(sorted(dangling, key=lambda label: (len(label), label)))
    return answer.model_copy(update={**lists, "dangling": in_order})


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
    if not attached:
        return own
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


def _merge_duplicates(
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


def _assign_numbers(sources: list[Citation], taken: Set[int]) -> list[Citation]:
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
