"""One judge: a model with bounded retries, and a circuit breaker for when it keeps failing."""

import contextlib
import functools
import logging
from collections.abc import Callable

import anyio
from inspect_ai.model import BatchConfig, GenerateConfig, Model, ModelConfig, ModelOutput, get_model

from clinical_evals.judging.backoff import PATIENCE_SECONDS, Backoff
from clinical_evals.judging.call import Call
from clinical_evals.judging.failures import (
    TOO_LONG,
    Failure,
    JudgeFailed,
    TooLong,
    asked_wait,
    describe,
    failure_of,
    refused,
)
from clinical_evals.judging.models import own_search, unbatched, with_defaults
from clinical_evals.judging.settings import reply_settings
from clinical_evals.keys import remember_keys_of, without_keys
from clinical_evals.privacy import is_private

logger = logging.getLogger(__name__)

# A role's own settings, and the command line's, win over these.
_BOUNDS = GenerateConfig(max_retries=4, timeout=600, attempt_timeout=300)
_BATCH = BatchConfig(size=10_000, send_delay=60)
_ANSWERS_AT_ONCE = 100
_CALLS_AT_ONCE = 100  # the most that Inspect opens, unless it is told otherwise
# How many answers in a row may fail, with no reply in between. A 400 is usually about one prompt.
_ANSWERS_UNTIL_DISABLED = {Failure.OTHER: 3, Failure.BAD_REQUEST: 12}
# These disable a judge at once.
_LASTING = {
    Failure.NO_ACCESS: "{}",
    Failure.NO_CREDIT: "its account is out of credit, or its plan lacks this model ({})",
    Failure.SPENDING_CAP: "its account has reached its spending cap ({})",
    Failure.RATE_LIMIT: (
        f"its rate limit lasts over {PATIENCE_SECONDS[Failure.RATE_LIMIT] // 60} minutes ({{}})"
    ),
    Failure.OVERLOAD: (
        f"it is overloaded or down for over {PATIENCE_SECONDS[Failure.OVERLOAD] // 60} minutes "
        "({})"
    ),
}
# Inspect does retry NO_ACCESS, after a hook has renewed the key.
_NOT_FOR_INSPECT_TO_RETRY = {*_LASTING, Failure.TOO_LONG} - {Failure.NO_ACCESS}
_BATCH_REJECTED = (
    "its batch was rejected, most likely for being over the account's queue limit ({}). Send "
    "fewer calls at a time, with --max-samples 50, or leave out -T batch=true"
)


class Judge:
    def __init__(self, name: str, model: ModelConfig, load: Callable[[], Model]) -> None:
        self.name = name
        self.settings = reply_settings(model.config)
        # With few answers open at once, each one's cached prefix is reused before it expires.
        self.open_answers = anyio.Semaphore(_ANSWERS_AT_ONCE)
        self._config, self._load = model.config, load
        self._search = None if is_private() else own_search(model)
        self._model: Model | None = None
        self._disabled_because: str | None = None
        self._takes_schema = True
        self._replies = 0
        self._failed_on: set[str] = set()
        self._in_flight: set[anyio.CancelScope] = set()

    @property
    def searches(self) -> bool:
        """Whether it gets web search when a call asks for that."""
        return self._search is not None

    def batches(self, call: Call) -> bool:
        if call.search and self.searches:
            return False  # OpenAI's batches refuse web search
        return bool(self._config.batch if call.batch is None else call.batch)

    def model_behind(self, output: ModelOutput) -> str:
        """This judge's name, or that of the fallback model that replied for it."""
        if not output.fallback:
            return self.name
        return f"{self.name.rpartition('/')[0]}/{output.fallback.fallback_model}"

    async def reply(self, call: Call) -> ModelOutput:
        """Raises JudgeFailed if there is none, even after retries."""
        model = self._loaded()
        replies_before = self._replies
        with anyio.CancelScope() as scope:
            if not self.batches(call):  # a batch is paid for already, so wait for it
                self._in_flight.add(scope)
            try:
                output = await self._generate_within_context(model, call)
            except JudgeFailed:
                raise
            except Exception as error:  # each SDK has its own exceptions
                if self._replies == replies_before and failure_of(error) in _ANSWERS_UNTIL_DISABLED:
                    self._failed_on.add(call.prefix)
                raise self._failed(error) from None
            finally:
                self._in_flight.discard(scope)
            self._replies += 1
            self._failed_on.clear()
            return output
        raise JudgeFailed(self._disabled_because)

    def _loaded(self) -> Model:
        if self._model is None and not self._disabled_because:
            try:
                self._model = self._load()
                remember_keys_of(self._model)
            except Exception as error:  # Inspect's error for a missing key is private
                self._disable(describe(error))
        if self._model is None or self._disabled_because:
            raise JudgeFailed(self._disabled_because)
        return self._model

    def _failed(self, error: Exception) -> JudgeFailed:
        failure, reason = failure_of(error), describe(error)
        if failure is Failure.MODERATED:
            reason = refused(reason)
        elif failure is Failure.BATCH_REJECTED:
            reason = _BATCH_REJECTED.format(reason)
        elif failure in _LASTING:
            reason = _LASTING[failure].format(reason)
            self._disable(reason)
        elif len(self._failed_on) >= _ANSWERS_UNTIL_DISABLED[failure]:
            self._disable(reason)
        return JudgeFailed(reason)

    def _disable(self, reason: str) -> None:
        if not self._disabled_because:
            self._disabled_because = reason
            if self._replies:
                logger.warning(f"{self.name} gets no more calls in this run: {reason}")
            for scope in self._in_flight:
                scope.cancel()

    async def _generate_within_context(self, model: Model, call: Call) -> ModelOutput:
        """With a lower token limit each time that the server finds the call too long."""
        refusal = "by Inspect's model information"
        for max_tokens in call.token_limits(model):
            try:
                output = await self._generate_with_schema_if_taken(call, max_tokens)
            except Exception as error:
                if failure_of(error) is not Failure.TOO_LONG:
                    raise
                refusal = describe(error)
                continue
            if output.empty or output.stop_reason != "model_length":
                return output
            refusal = without_keys(output.completion)[:300]
        raise TooLong(f"{TOO_LONG} ({refusal})")

    async def _generate_with_schema_if_taken(self, call: Call, max_tokens: int) -> ModelOutput:
        if self._takes_schema:
            try:
                return await self._generate_rate_limited(call, max_tokens, with_schema=True)
            except Exception as error:
                if failure_of(error) is not Failure.BAD_REQUEST:
                    raise
        output = await self._generate_rate_limited(call, max_tokens, with_schema=False)
        self._takes_schema = False
        return output

    async def _generate_rate_limited(
        self, call: Call, max_tokens: int, with_schema: bool
    ) -> ModelOutput:
        backoff = self._backoff
        while True:
            # A batch holds only the calls that are open together, so those do not queue.
            async with contextlib.nullcontext() if self.batches(call) else backoff.slots:
                await backoff.wait()
                try:
                    output = await self._generate(call, max_tokens, with_schema)
                except Exception as error:
                    if backoff.back_off(failure_of(error), asked_wait(error)):
                        continue
                    raise
                backoff.record_reply()
                return output

    async def _generate(self, call: Call, max_tokens: int, with_schema: bool) -> ModelOutput:
        batch = self.batches(call)
        config = GenerateConfig(
            max_tokens=max_tokens,
            response_schema=call.schema(self.name) if with_schema else None,
            batch=None if batch else False,
            # Left unset, Inspect spends a call on finding out whether OpenAI gives summaries.
            reasoning_summary=self._config.reasoning_summary or "none",
            cache=call.cache,
            # Anthropic charges extra for writing a cache, so write none that nobody will read.
            cache_prompt=None if call.shares_prefix else False,
        )
        tools = [self._search] if call.search and self._search else []
        model = self._for_batches if batch else self._for_single_calls
        return await model.generate(call.messages(self.name), tools, config=config)

    @functools.cached_property
    def _for_batches(self) -> Model:
        defaults = GenerateConfig(max_retries=_BOUNDS.max_retries, batch=_BATCH)
        return with_defaults(self._loaded(), defaults)

    @functools.cached_property
    def _for_single_calls(self) -> Model:
        # Judges inherit --max-retries from the command line, but not --attempt-timeout.
        defaults = _BOUNDS.merge({"attempt_timeout": _command_line().attempt_timeout})
        return unbatched(
            with_defaults(self._loaded(), defaults),
            raises_at_once=lambda error: failure_of(error) in _NOT_FOR_INSPECT_TO_RETRY,
        )

    @functools.cached_property
    def _backoff(self) -> Backoff:
        asked = _command_line().max_connections or self._config.max_connections
        return Backoff(self.name, asked or _CALLS_AT_ONCE)


def _command_line() -> GenerateConfig:
    try:
        return get_model().config
    except Exception:  # outside a run there is no model under test to read it from
        return GenerateConfig()
