"""One judge: a model whose calls are bounded, and that is left alone once it has died."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import anyio
import tenacity
from inspect_ai.model import (
    BatchConfig,
    ChatMessageUser,
    Content,
    ContentText,
    GenerateConfig,
    Model,
    ModelConfig,
    ModelOutput,
    get_model,
)

from clinical_evals.errors import without_keys
from clinical_evals.records import Record
from clinical_evals.undocumented.models import own_search, with_defaults
from clinical_scorers.judging.prompt import Verdicts, response_schema
from clinical_scorers.judging.settings import reply_settings

logger = logging.getLogger(__name__)

# A role's own settings, and the command line's, win over these.
_BOUNDS = GenerateConfig(max_retries=4, timeout=600, attempt_timeout=300)
_BATCH = BatchConfig(size=10_000, send_delay=60)
_REPLY_TOKENS = 8000
_ANSWERS_UNTIL_DEAD = 3
_ANSWERS_AT_ONCE = 100


class JudgeFailed(Exception):
    """A call brought no reply, even after Inspect's retries."""


@dataclass(frozen=True)
class Call:
    prefix: str
    tail: str = ""
    shape: type[Record] = Verdicts
    shares_prefix: bool = False
    batch: bool | None = None
    """None leaves it to the role's own configuration."""
    search: bool = False
    fresh: bool = False
    """Go past Inspect's cache, which would replay a bad reply."""
    room: int = 1
    """A multiple of the usual token limit."""


class Judge:
    def __init__(self, name: str, model: ModelConfig, load: Callable[[], Model]) -> None:
        self.name = name
        self.settings = reply_settings(model.config)
        self._search = own_search(model)
        self.cause_of_death: str | None = None
        # With few answers open at once, each one's cached prefix is reused before it expires.
        self.open_answers = anyio.Semaphore(_ANSWERS_AT_ONCE)
        self._load = load
        self._model: Model | None = None
        self._takes_schema = True
        self._replies = 0
        self._failed_on: set[str] = set()
        self._in_flight: set[anyio.CancelScope] = set()

    @property
    def searches(self) -> bool:
        """Whether it gets web search when a call asks for that."""
        return self._search is not None

    def batches(self, asked: bool | None) -> bool:
        try:
            return bool(self._loaded().config.batch if asked is None else asked)
        except JudgeFailed:
            return False

    async def reply(self, call: Call) -> ModelOutput:
        model = self._loaded()
        replies_before = self._replies
        with anyio.CancelScope() as scope:
            if not self.batches(call.batch):  # a batch is paid for already, so wait for it
                self._in_flight.add(scope)
            try:
                output = await self._with_schema_if_taken(model, call)
            except Exception as error:  # each SDK has its own exceptions
                reason, status = describe(error)
                if self._replies == replies_before:
                    self._failed_on.add(call.prefix)
                # A 400 is usually about one prompt, but it is also how credit runs out.
                patience = _ANSWERS_UNTIL_DEAD * (4 if status in (400, 413, 422) else 1)
                if status in (401, 403, 404) or len(self._failed_on) >= patience:
                    self._die(reason)
                raise JudgeFailed(reason) from None
            finally:
                self._in_flight.discard(scope)
            self._replies += 1
            self._failed_on.clear()
            return output
        raise JudgeFailed(self.cause_of_death)

    def _loaded(self) -> Model:
        if self._model is None and not self.cause_of_death:
            try:
                self._model = self._load()
            except Exception as error:  # Inspect's error for a missing key is private
                self._die(describe(error)[0])
        if self._model is None or self.cause_of_death:
            raise JudgeFailed(self.cause_of_death)
        return self._model

    def _die(self, reason: str) -> None:
        if not self.cause_of_death:
            self.cause_of_death = reason
            if self._replies:
                logger.warning(f"{self.name} gets no more calls in this run: {reason}")
            for scope in self._in_flight:
                scope.cancel()

    async def _with_schema_if_taken(self, model: Model, call: Call) -> ModelOutput:
        if not self._takes_schema:
            return await self._generate(model, call, with_schema=False)
        try:
            return await self._generate(model, call, with_schema=True)
        except Exception as error:
            if describe(error)[1] not in (400, 422):
                raise
        output = await self._generate(model, call, with_schema=False)
        self._takes_schema = False
        return output

    async def _generate(self, model: Model, call: Call, with_schema: bool) -> ModelOutput:
        if batch := self.batches(call.batch):
            defaults = GenerateConfig(max_retries=_BOUNDS.max_retries, batch=_BATCH)
        else:
            defaults = _BOUNDS.merge({"attempt_timeout": _command_line_timeout()})
        bounded = with_defaults(model, defaults)
        config = GenerateConfig(
            max_tokens=(model.config.max_tokens or _REPLY_TOKENS) * call.room,
            response_schema=response_schema(call.shape) if with_schema else None,
            batch=None if batch else False,
            # Left unset, Inspect spends a call on finding out whether OpenAI gives summaries.
            reasoning_summary=model.config.reasoning_summary or "none",
            cache=False if call.fresh else None,
            # Anthropic charges extra for writing a cache, so write none that nobody will read.
            cache_prompt=None if call.shares_prefix else False,
        )
        content: list[Content] = [
            ContentText(text=call.prefix, cache_breakpoint=call.shares_prefix or None)
        ]
        content += [ContentText(text=call.tail)] if call.tail else []
        # The metadata is not sent, but it keeps two seats of one model apart in Inspect's cache.
        message = ChatMessageUser(content=content, metadata={"judge": self.name})
        tools = [self._search] if call.search and self._search else []
        return await bounded.generate([message], tools, config=config)


def _command_line_timeout() -> int | None:
    """Judges inherit --max-retries from the command line, but not --attempt-timeout."""
    try:
        return get_model().config.attempt_timeout
    except Exception:  # outside a run there is no model under test to read it from
        return None


def describe(error: BaseException) -> tuple[str, int | None]:
    """A short reason with no key in it, and the HTTP status if there is one."""
    if isinstance(error, tenacity.RetryError):
        error = error.last_attempt.exception() or error
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    status = status if isinstance(status, int) else None
    said = getattr(error, "provider_message", None) or getattr(error, "message", None) or error
    text = " ".join(without_keys(str(said)).replace("[bold]", "").replace("[/bold]", "").split())
    return f"{f'HTTP {status}' if status else type(error).__name__}: {text[:300]}", status
