"""One call to a judge: its messages, and the room that its reply gets."""

from dataclasses import dataclass

from inspect_ai.model import (
    ChatMessage,
    ChatMessageUser,
    Content,
    ContentText,
    Model,
    ModelInfo,
    get_model_info,
)

from clinical_evals.judging.caching import caches_whole_messages
from clinical_evals.judging.models import thinking_budget
from clinical_evals.judging.prompt import Verdicts
from clinical_evals.records import Record

CHARACTERS_PER_TOKEN = 4
VERDICT_TOKENS = 50

# Tokens of room beyond what the reply itself is expected to need.
_SPARE_FOR_REASONING = 8000
_SPARE = 4000
_LEAST_SPARE = 400


@dataclass(frozen=True)
class Call:
    prefix: str
    tail: str = ""
    shape: type[Record] = Verdicts
    reply_tokens: int = VERDICT_TOKENS
    """What the reply is expected to need, without reasoning."""
    shares_prefix: bool = False
    batch: bool | None = None
    """None leaves it to the role's own configuration."""
    search: bool = False
    attempt: int = 1
    fresh: bool = False
    """Go past Inspect's cache."""
    room: int = 1
    """A multiple of the usual token limit."""

    def messages(self, judge: str) -> list[ChatMessage]:
        prefix = ContentText(text=self.prefix, cache_breakpoint=self.shares_prefix or None)
        parts: list[Content] = [prefix, ContentText(text=self.tail)] if self.tail else [prefix]
        contents = [[part] for part in parts] if caches_whole_messages(judge) else [parts]
        # This is not sent. It keeps seats of one model, and attempts, apart in Inspect's cache.
        metadata = {"judge": judge, "attempt": self.attempt}
        return [ChatMessageUser(content=content, metadata=metadata) for content in contents]

    def rooms(self, model: Model) -> list[int]:
        """The token limits to try, largest first. There are none if the prompt cannot fit.

        A server may have less context than Inspect knows of, and tells only by refusing. Nothing
        is learned from other calls, so that a call is the same in every run, and can be cached.
        """
        config, info = model.config, get_model_info(model) or ModelInfo()
        budget = thinking_budget(model)
        reasons = info.reasoning or config.reasoning_effort
        usual = config.max_tokens or self.reply_tokens + (
            _SPARE_FOR_REASONING if reasons else _SPARE
        )
        if config.max_tokens and config.max_tokens > budget:
            usual -= budget  # the user's limit has the thinking in it
        prompt = len(self.prefix + self.tail) // CHARACTERS_PER_TOKEN
        most = usual * self.room
        least = min(usual, self.reply_tokens + _LEAST_SPARE) * self.room
        if info.output_tokens:
            most = min(most, max(info.output_tokens - budget, 1))
            least = min(least, most)
        if info.context_length:
            most = min(most, info.context_length - prompt - budget)
        if most < least:
            return []
        rooms = [most]
        while rooms[-1] > least:
            rooms.append(max(rooms[-1] // 2, least))
        return [budget + room for room in rooms]
