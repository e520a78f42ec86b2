"""One judge: a model whose calls are bounded, and that is left alone once it has died."""

import functools
import logging
from collections.abc import Callable

import anyio
from inspect_ai.model import BatchConfig, GenerateConfig, Model, ModelConfig, ModelOutput, get_model

from clinical_evals.judging.call import Call
from clinical_evals.judging.failures import (
    Failure,
    JudgeFailed,
    TooLong,
    asked_wait,
    describe,
    failure_of,
)
from clinical_evals.judging.models import own_search, unbatched, with_defaults
from clinical_evals.judging.pace import PATIENCE_SECONDS, Pace
from clinical_evals.judging.prompt import response_schema
from clinical_evals.judging.settings import reply_settings
from clinical_evals.keys import without_keys

logger = logging.getLogger(__name__)

# A role's own settings, and the command line's, win over these.
_BOUNDS = GenerateConfig(max_retries=4, timeout=600, attempt_timeout=300)
_BATCH = BatchConfig(size=10_000, send_delay=60)
_ANSWERS_AT_ONCE = 100
_CALLS_AT_ONCE = 100  # the most that Inspect opens, unless it is told otherwise
# How many answers in a row may fail, with no reply in between. A 400 is usually about one prompt.
_ANSWERS_UNTIL_DEAD = {Failure.OTHER: 3, Failure.BAD_REQUEST: 12}
_NOT_FOR_INSPECT_TO_RETRY = (Failure.RATE_LIMIT, Failure.NO_CREDIT, Failure.TOO_LONG)


class Judge:
    def __init__(self, name: str, model: ModelConfig, load: Callable[[], Model]) -> None:
        self.name = name
        self.settings = reply_settings(model.config)
        self.cause_of_death: str | None = None
        # With few answers open at once, each one's cached prefix is reused before it expires.
        self.open_answers = anyio.Semaphore(_ANSWERS_AT_ONCE)
        self._config, self._load, self._search = model.config, load, own_search(model)
        self._model: Model | None = None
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

    async def reply(self, call: Call) -> ModelOutput:
        model = self._loaded()
        replies_before = self._replies
        with anyio.CancelScope() as scope:
            if not self.batches(call):  # a batch is paid for already, so wait for it
                self._in_flight.add(scope)
            try:
                output = await self._with_room_that_fits(model, call)
            except JudgeFailed:
                raise
            except Exception as error:  # each SDK has its own exceptions
                if self._replies == replies_before and failure_of(error) in _ANSWERS_UNTIL_DEAD:
                    self._failed_on.add(call.prefix)
                raise self._failed(error) from None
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
                self._die(describe(error))
        if self._model is None or self.cause_of_death:
            raise JudgeFailed(self.cause_of_death)
        return self._model

    def _failed(self, error: Exception) -> JudgeFailed:
        failure, reason = failure_of(error), describe(error)
        if failure is Failure.NO_CREDIT:
            reason = f"its account is out of credit, or its plan lacks this model ({reason})"
            self._die(reason)
        elif failure is Failure.RATE_LIMIT:
            reason = f"its rate limit lasts over {PATIENCE_SECONDS // 60} minutes ({reason})"
            self._die(reason)
        elif failure is Failure.MODERATED:
            reason = f"its provider's moderation refused this prompt ({reason})"
        elif failure is Failure.NO_ACCESS or len(self._failed_on) >= _ANSWERS_UNTIL_DEAD[failure]:
            self._die(reason)
        return JudgeFailed(reason)

    def _die(self, reason: str) -> None:
        if not self.cause_of_death:
            self.cause_of_death = reason
            if self._replies:
                logger.warning(f"{self.name} gets no more calls in this run: {reason}")
            for scope in self._in_flight:
                scope.cancel()

    async def _with_room_that_fits(self, model: Model, call: Call) -> ModelOutput:
        refusal = "by Inspect's model information"
        for room in call.rooms(model):
            try:
                output = await self._with_schema_if_taken(call, room)
            except Exception as error:
                if failure_of(error) is not Failure.TOO_LONG:
                    raise
                refusal = describe(error)
                continue
            if output.empty or output.stop_reason != "model_length":
                return output
            refusal = without_keys(output.completion)[:300]
        raise TooLong(f"the material is too long for its context window ({refusal})")

    async def _with_schema_if_taken(self, call: Call, room: int) -> ModelOutput:
        if not self._takes_schema:
            return await self._in_its_turn(call, room, with_schema=False)
        try:
            return await self._in_its_turn(call, room, with_schema=True)
        except Exception as error:
            if failure_of(error) is not Failure.BAD_REQUEST:
                raise
        output = await self._in_its_turn(call, room, with_schema=False)
        self._takes_schema = False
        return output

    async def _in_its_turn(self, call: Call, room: int, with_schema: bool) -> ModelOutput:
        while True:
            async with self._pace.turn(self.batches(call)):
                try:
                    output = await self._generate(call, room, with_schema)
                except Exception as error:
                    is_limited = failure_of(error) is Failure.RATE_LIMIT
                    if is_limited and self._pace.waits_out(asked_wait(error)):
                        continue
                    raise
                self._pace.replied()
                return output

    async def _generate(self, call: Call, room: int, with_schema: bool) -> ModelOutput:
        batch = self.batches(call)
        config = GenerateConfig(
            max_tokens=room,
            response_schema=response_schema(call.shape) if with_schema else None,
            batch=None if batch else False,
            # Left unset, Inspect spends a call on finding out whether OpenAI gives summaries.
            reasoning_summary=self._config.reasoning_summary or "none",
            cache=False if call.fresh else None,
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
    def _pace(self) -> Pace:
        asked = _command_line().max_connections or self._config.max_connections
        return Pace(self.name, asked or _CALLS_AT_ONCE)


def _command_line() -> GenerateConfig:
    try:
        return get_model().config
    except Exception:  # outside a run there is no model under test to read it from
        return GenerateConfig()
