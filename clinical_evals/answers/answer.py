"""From a solver's final output to an `Answer`: the visible text and the sources that it cites."""

from collections.abc import Sequence

from inspect_ai.model import ChatMessageAssistant, ContentReasoning, ModelOutput
from inspect_ai.solver import TaskState

from clinical_evals.answers.attached import Attached, attached_in
from clinical_evals.answers.citation_reader import read_citations
from clinical_evals.answers.hidden import strip_hidden
from clinical_evals.answers.native_citations import with_native_markers
from clinical_evals.limits import ANSWER_CHARACTERS, SOURCES_PER_ANSWER
from clinical_evals.problems import Cause, Problem
from clinical_evals.records import Record
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.source import Source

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
    sources, uncited, dangling = read_citations(text, attached)
    if len(sources) > SOURCES_PER_ANSWER:
        return _over_limit(answer, f"cites {len(sources):,} sources", SOURCES_PER_ANSWER)
    uncited = uncited[:SOURCES_PER_ANSWER]
    return Answer(text=text, sources=sources, uncited=uncited, dangling=dangling, removed=removed)


def _stopped(detail: str) -> Answer:
    return Answer(problem=Problem(kind=Cause.STOPPED, detail=detail))


def _over_limit(answer: Answer, size: str, limit: int) -> Answer:
    problem = Problem(kind=Cause.OVER_LIMIT, detail=f"the answer {size}; the limit is {limit:,}")
    return answer.model_copy(update={"problem": problem})


def _used_reasoning(message: ChatMessageAssistant, output: ModelOutput) -> bool:
    shown = any(isinstance(content, ContentReasoning) for content in message.content)
    return shown or bool(output.usage and output.usage.reasoning_tokens)
