"""One call to a judge: its messages, its reply's schema and its reply's token limit."""

import dataclasses
import functools
from dataclasses import dataclass

from inspect_ai.model import (
    CachePolicy,
    ChatMessage,
    ChatMessageUser,
    Content,
    ContentText,
    Model,
    ModelInfo,
    ModelOutput,
    ResponseSchema,
    get_model_info,
)
from inspect_ai.util import JSONSchema, json_schema

from clinical_evals.judging.models import thinking_budget
from clinical_evals.judging.prompt_caching import cache_rule, caches_whole_messages
from clinical_evals.judging.replies import YesNoReply, refusal_category
from clinical_evals.records import Record

_ATTEMPTS = 3
CHARACTERS_PER_TOKEN = 4

# Tokens to allow beyond what the reply itself is expected to need.
_SPARE_FOR_REASONING = 8000
_SPARE = 4000
_LEAST_SPARE = 400


@dataclass(frozen=True)
class Call:
    prefix: str = ""
    tail: str = ""
    shape: type[Record] = YesNoReply
    ids: tuple[str, ...] = ()
    """Of the criteria in the tail."""
    reply_tokens: int = 0
    """What the reply is expected to need, without reasoning."""
    shares_prefix: bool = False
    batch: bool | None = None
    """None leaves it to the role's own configuration."""
    search: bool = False
    cache: CachePolicy | bool | None = None
    """For Inspect's cache. None leaves it to `--cache`."""
    attempt: int = 1
    limit_factor: int = 1
    """A multiple of the usual token limit."""

    def may_retry_after(self, output: ModelOutput) -> bool:
        return self.attempt < _ATTEMPTS and not refusal_category(output)

    def retry_after(self, output: ModelOutput) -> "Call":
        """The call to make after an unusable reply.

        Inspect's cache keeps the second attempt apart, so that a rerun pays for neither. The last
        goes past the cache, so that a rerun is not bound to fail again.
        """
        cut_off = not output.empty and output.stop_reason == "max_tokens"
        return dataclasses.replace(
            self,
            attempt=self.attempt + 1,
            cache=self.cache if self.attempt + 1 < _ATTEMPTS else False,
            limit_factor=self.limit_factor * (2 if cut_off else 1),
        )

    def schema(self, judge: str) -> ResponseSchema:
        """Small local models copy the prompt's example id unless the schema lists the real ones.

        The large providers' models get no list: a schema that varies would spoil their caching.
        """
        return _schema(self.shape, () if cache_rule(judge) else self.ids)

    def messages(self, judge: str) -> list[ChatMessage]:
        prefix = ContentText(text=self.prefix, cache_breakpoint=self.shares_prefix or None)
        parts: list[Content] = [prefix, ContentText(text=self.tail)] if self.tail else [prefix]
        contents = [[part] for part in parts] if caches_whole_messages(judge) else [parts]
        # This is not sent. It keeps seats of one model, and attempts, apart in Inspect's cache.
        metadata = {"judge": judge, "attempt": self.attempt}
        return [ChatMessageUser(content=content, metadata=metadata) for content in contents]

    def token_limits(self, model: Model) -> list[int]:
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
        most = usual * self.limit_factor
        least = min(usual, self.reply_tokens + _LEAST_SPARE) * self.limit_factor
        if info.output_tokens:
            most = min(most, max(info.output_tokens - budget, 1))
            least = min(least, most)
        if info.context_length:
            most = min(most, info.context_length - prompt - budget)
        if most < least:
            return []
        limits = [most]
        while limits[-1] > least:
            limits.append(max(limits[-1] // 2, least))
        return [budget + limit for limit in limits]


@functools.lru_cache(maxsize=256)
def _schema(shape: type[Record], ids: tuple[str, ...]) -> ResponseSchema:
    schema = json_schema(shape).model_dump(exclude_none=True)
    if ids:
        schema["properties"]["verdicts"]["items"]["properties"]["id"]["enum"] = list(ids)
    return ResponseSchema(
        name=next(iter(shape.model_fields)), json_schema=JSONSchema(**schema), strict=True
    )
