"""The final answer as its reader would see it, whichever solver made it."""

import itertools
import re
from collections.abc import Sequence

from inspect_ai.model import (
    ChatMessageAssistant,
    ContentText,
    ContentToolUse,
    UrlCitation,
)
from inspect_ai.solver import TaskState

from clinical_evals.answers.citations import read_citations
from clinical_evals.answers.visible import without_hidden_html, without_thinking
from clinical_evals.citation import Citation
from clinical_evals.limits import ANSWER_CHARACTERS, SOURCES_PER_ANSWER
from clinical_evals.records import Record
from clinical_evals.source import Source, attached_sources

# With the words that R, pandas and spreadsheets write for a missing value.
_NO_ANSWER = {"", "NO RESPONSE GENERATED", "NA", "N/A", "#N/A", "NAN", "NULL", "NONE"}
_LONGEST_CHATTER = 400


class Answer(Record):
    text: str = ""
    """Empty if the question is unanswered."""
    sources: tuple[Citation, ...] = ()
    uncited: tuple[Citation, ...] = ()
    """Entries of the answer's own reference list that no marker points to."""
    dangling: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    """A note on each kind of text that was taken out because no reader would see it."""
    outage: bool = False
    """There is no answer because the system's provider was down, so asking again may give one."""
    cut_off: bool = False
    problem: str | None = None
    """Why there is no answer, or why this one cannot be graded."""

    def written_out(self) -> str:
        """The text, followed by the sources that it marks but does not spell out."""
        unwritten = [f"[{s.number}] {s.as_cited()}" for s in self.sources if not s.in_text]
        return "\n".join([self.text, "", "Sources:", *unwritten]) if unwritten else self.text


def answer_in(state: TaskState) -> Answer:
    output, attached = state.output, attached_sources(state)
    message = next(reversed(state.messages), None) if output.empty else output.message
    if not isinstance(message, ChatMessageAssistant) or output.completion not in ("", message.text):
        # The solver set the completion itself, as agents with a submit tool do.
        return read_answer(output.completion, attached)
    # An agent's submit call stays in its output, but is taken out of the conversation.
    said = [m for m in state.messages if isinstance(m, ChatMessageAssistant)]
    if message.tool_calls and (not said or said[-1].tool_calls):
        return Answer(problem="the solver stopped in the middle of a tool call")
    blocked = not output.empty and output.stop_reason in ("content_filter", "model_length")
    if blocked and not (output.usage and output.usage.output_tokens):
        # The text is then the provider's error message, not the model's words.
        return Answer(problem=f"the provider refused the question ({output.stop_reason})")
    text, native = _with_native_markers(_answer_blocks(message), len(attached))
    answer = read_answer(text, attached, native)
    cut_off = blocked or (not output.empty and output.stop_reason == "max_tokens")
    return answer.model_copy(update={"cut_off": cut_off and bool(answer.text)})


def read_answer(
    text: str, attached: Sequence[Source] = (), native: dict[int, Source] | None = None
) -> Answer:
    # Half an emoji is valid in JSON, but cannot be sent to a judge.
    text = text.encode("utf-8", "replace").decode()
    text = without_hidden_html(without_thinking(text)).strip()
    if text.strip("[]. ").upper() in _NO_ANSWER:
        return Answer(problem="the answer is empty")
    if len(text) > ANSWER_CHARACTERS:
        problem = f"the answer has {len(text):,} characters; the limit is {ANSWER_CHARACTERS:,}"
        return Answer(text=text, problem=problem)
    sources, dangling = read_citations(text, dict(enumerate(attached, 1)) | (native or {}))
    if len(sources) > SOURCES_PER_ANSWER:
        problem = f"the answer cites {len(sources):,} sources; the limit is {SOURCES_PER_ANSWER}"
        return Answer(text=text, problem=problem)
    return Answer(text=text, sources=tuple(sources), dangling=tuple(dangling))


def _answer_blocks(message: ChatMessageAssistant) -> list[ContentText]:
    """The text blocks, without the short uncited talk that comes before a provider's search."""
    if isinstance(message.content, str):
        return [ContentText(text=message.content)]
    between_tools = itertools.groupby(message.content, lambda c: isinstance(c, ContentToolUse))
    runs = [[c for c in run if isinstance(c, ContentText) and c.text] for _, run in between_tools]
    *earlier, last = [run for run in runs if run] or [[]]
    blocks: list[ContentText] = []
    for run in earlier:
        if any(c.citations for c in run) or sum(len(c.text) for c in run) > _LONGEST_CHATTER:
            blocks += [*run, ContentText(text="\n\n")]
    return blocks + last


def _with_native_markers(blocks: list[ContentText], taken: int) -> tuple[str, dict[int, Source]]:
    """The text with a marker where each of the provider's citations ends, and their sources."""
    if not any(block.citations for block in blocks):
        return "\n".join(block.text for block in blocks), {}
    own = re.findall(r"\[(\d{1,3})\]", "".join(block.text for block in blocks))
    first = max([taken, *map(int, own)]) + 1
    numbers: dict[str, int] = {}
    sources: dict[int, Source] = {}
    pieces = []
    for block in blocks:
        markers: set[tuple[int, int]] = set()
        for citation in block.citations or []:
            url = citation.url if isinstance(citation, UrlCitation) else None
            span = citation.cited_text
            title = citation.title or (None if url else "A document given to the model")
            number = numbers.setdefault(url or str(title), first + len(numbers))
            # Anthropic quotes the source; OpenAI and Gemini give a span of the answer.
            quotes = [sources[number].text if number in sources else None]
            quotes.append(span if isinstance(span, str) else None)
            quoted = "\n".join(dict.fromkeys(filter(None, quotes))) or None
            sources[number] = Source(title=title, url=url, text=quoted)
            markers.add((span[1] if isinstance(span, tuple) else len(block.text.rstrip()), number))
        start = 0
        for end, number in sorted(markers):
            pieces += [block.text[start:end], f" [{number}]"]
            start = end
        pieces.append(block.text[start:])
    return "".join(pieces), sources
