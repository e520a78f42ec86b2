"""One judge: a model, the one loop that retries its calls, and a circuit breaker.

Inspect's and the SDKs' retries are off, because they ignore Retry-After or wait in silence, and
take an empty account for a rate limit. Only batches keep them: the same setting covers fetching a
batch's results, which are paid for already.
"""

import contextlib
import functools
import logging
import math
import random

import anyio
from inspect_ai.model import BatchConfig, GenerateConfig, Model, ModelConfig, ModelOutput

from clinical_evals.judging.failures import PATIENCE_SECONDS, Failure, JudgeFailed, diagnose
from clinical_evals.judging.models import config_of, connect, own_search, reply_settings, run_config
from clinical_evals.judging.prompt import Call
from clinical_evals.keys import remember_keys_of, without_keys
from clinical_evals.privacy import is_private

logger = logging.getLogger(__name__)

# The command line's settings win over these, and a role's own win over both.
_BOUNDS = GenerateConfig(max_retries=4, timeout=900, attempt_timeout=600, max_connections=100)
_BATCH = BatchConfig(size=10_000, send_delay=60)
_CALLS_IN_BATCHES = 10_000
_ANSWERS_AT_ONCE = 100
# How many answers in a row may fail, with no reply in between. A 400 is usually about one prompt.
_ANSWERS_UNTIL_DISABLED = {Failure.OTHER: 3, Failure.BAD_REQUEST: 12}

_STATES = {Failure.RATE_LIMIT: "at its rate limit (HTTP 429)", Failure.OVERLOAD: "overloaded"}
_FIRST_WAIT = 1  # where the provider names none
_FIRST_RETRY_WAIT = 3
_LONGEST_OWN_WAIT = 60
_SECONDS_BETWEEN_WARNINGS = 60


class _Backoff:
    """Waits out a rate limit or an overload. All calls wait together, then resume one by one."""

    def __init__(self, judge: str, most_at_once: int) -> None:
        self.slots = anyio.CapacityLimiter(most_at_once)
        """One for each call that may be open now."""
        self._judge, self._most_at_once = judge, most_at_once
        self._failing_since: dict[Failure, float] = {}
        self._resumes_at = self._warned_at = -math.inf

    async def wait(self) -> None:
        while anyio.current_time() < self._resumes_at:
            await anyio.sleep_until(self._resumes_at)

    def record_reply(self) -> None:
        self._failing_since.clear()
        if self.slots.total_tokens < self._most_at_once:
            self.slots.total_tokens += 1

    def hold_back(self, failed: JudgeFailed) -> bool:
        """Hold back all calls. False if waiting cannot mend the failure, or would take too long."""
        failure, asked = failed.kind, failed.asked_wait
        if not (patience := PATIENCE_SECONDS.get(failure)):
            return False
        now = anyio.current_time()
        waited = now - self._failing_since.setdefault(failure, now)
        # Our own wait grows, so that "retry in 1 ms" is not obeyed for half an hour.
        wait = max(_FIRST_WAIT if asked is None else asked, min(waited / 2, _LONGEST_OWN_WAIT))
        if waited + wait > patience:
            return False
        self.slots.total_tokens = 1
        self._resumes_at = max(self._resumes_at, now + wait)
        if now - self._warned_at >= _SECONDS_BETWEEN_WARNINGS:
            self._warned_at = now
            logger.warning(
                f"{self._judge} is {_STATES[failure]}. Waiting {math.ceil(wait)} s, and for up to "
                f"{patience // 60} minutes if that lasts."
            )
        return True


class Judge:
    """One seat on a panel. It needs no key until it is connected or asked."""

    def __init__(self, name: str, model: ModelConfig | Model, role: str) -> None:
        self.name, self.role, self.config = name, role, config_of(model)
        self.settings = reply_settings(model.config)
        # With few answers open at once, each one's cached prefix is reused before it expires.
        self.open_answers = anyio.Semaphore(_ANSWERS_AT_ONCE)
        self._model = model
        self._search = own_search(self.config) if role == "fact_checkers" else None
        self._clients: dict[bool, Model] = {}
        self._takes_schema: dict[type, bool] = {}
        self._has_refused_schema = False
        self._disabled_because: str | None = None
        self._replies = 0
        self._failed_on: set[str] = set()
        self._in_flight: set[anyio.CancelScope] = set()

    @property
    def searches(self) -> bool:
        """Whether it has web search. Only a fact checker does, and not for a private sample."""
        return self._search is not None and not is_private()

    def in_batch_run(self, batch: bool) -> bool:
        """Whether it uses batches at all. The role's own setting wins over the task's `batch`."""
        own = self.config.config.batch
        return bool(batch if own is None else own)

    def batches(self, call: Call) -> bool:
        """Whether this call goes into a batch. OpenAI's batches refuse web search."""
        return self.in_batch_run(call.batch) and not (call.urgent or self.searches)

    def model_behind(self, output: ModelOutput | None) -> str:
        """This judge's name, or that of the fallback model that replied for it."""
        if not (output and output.fallback):
            return self.name
        return f"{self.name.rpartition('/')[0]}/{output.fallback.fallback_model}"

    def client(self, for_batches: bool = False) -> Model:
        """The model to call. Raises JudgeFailed if it lacks its key, or has been disabled."""
        if for_batches not in self._clients and not self._disabled_because:
            try:
                self._clients[for_batches] = connect(self._model, self.role, for_batches)
                remember_keys_of(self._clients[for_batches])
            except Exception as error:  # Inspect's error for a missing key is private
                self._disable(diagnose(error).said)
        if self._disabled_because:
            raise JudgeFailed(self._disabled_because)
        return self._clients[for_batches]

    async def reply(self, call: Call) -> ModelOutput:
        """Make the call. Raises JudgeFailed if it brings no reply, even after retries."""
        batch, replies_before = self.batches(call), self._replies
        model = self.client(batch)
        with anyio.CancelScope() as scope:
            if not batch:  # a batch is paid for already, so wait for it
                self._in_flight.add(scope)
            try:
                output = await self._retry_until_reply(model, call, batch)
            except Exception as error:  # each SDK has its own exceptions
                failed = diagnose(error)
                if self._trips_breaker(failed.kind, call, self._replies == replies_before):
                    self._disable(str(failed))
                raise failed from None
            finally:
                self._in_flight.discard(scope)
            self._replies += 1
            self._failed_on.clear()
            return output
        raise JudgeFailed(str(self._disabled_because))

    async def _retry_until_reply(self, model: Model, call: Call, batch: bool) -> ModelOutput:
        """Try until there is a reply, with the remedy that suits each failure."""
        if not (limits := call.token_limits(model, by_grader=self.role == "grader")):
            raise JudgeFailed("by Inspect's model information", Failure.TOO_LONG)
        with_schema, schema_refusal = self._takes_schema.get(call.shape, True), None
        retries, most_retries = 0, self._bounds.max_retries or 0
        deadline = anyio.current_time() + (self._bounds.timeout or math.inf)
        while True:
            try:
                output = await self._send(model, call, batch, limits[0], with_schema)
            except Exception as error:
                failed = diagnose(error, batch)
            else:
                self._record_schema(call, schema_refusal)
                return output
            if failed.kind is Failure.TOO_LONG and limits[1:]:
                limits.pop(0)
            elif self._backoff.hold_back(failed):
                pass  # the next attempt waits its turn
            elif failed.may_pass and retries < most_retries and anyio.current_time() < deadline:
                wait = failed.asked_wait or _FIRST_RETRY_WAIT * (2**retries + random.random())
                retries += 1
                await anyio.sleep(min(wait, _LONGEST_OWN_WAIT))
                if failed.kind is Failure.NO_ACCESS:  # a hook may have a new key
                    await model.api.refresh_credentials()
            elif failed.kind is Failure.BAD_REQUEST and with_schema:
                with_schema, schema_refusal = False, failed.said
            else:
                raise failed

    async def _send(
        self, model: Model, call: Call, batch: bool, max_tokens: int, with_schema: bool
    ) -> ModelOutput:
        """Make one attempt."""
        own = self.config.config
        config = GenerateConfig(
            max_tokens=max_tokens,
            response_schema=call.schema(self.name) if with_schema else None,
            batch=batch and (own.batch or _BATCH),
            max_retries=self._bounds.max_retries if batch else 0,
            attempt_timeout=None if batch else self._bounds.attempt_timeout,
            # A model's first call fixes how many Inspect keeps open, and so how large a batch is.
            max_connections=_CALLS_IN_BATCHES if self.in_batch_run(call.batch) else None,
            # Left unset, Inspect spends a call on finding out whether OpenAI gives summaries.
            reasoning_summary=own.reasoning_summary or "none",
            cache=call.cache,
            # Anthropic charges extra for writing a cache, so write none that nobody will read.
            cache_prompt=None if call.shares_prefix else False,
        )
        tools = [self._search] if self._search and self.searches else []
        # A batch holds only the calls that are open together, so those do not queue.
        async with contextlib.nullcontext() if batch else self._backoff.slots:
            await self._backoff.wait()
            output = await model.generate(call.messages(self.name), tools, config=config)
            self._backoff.record_reply()
        if not output.empty and output.stop_reason == "model_length":
            raise JudgeFailed(without_keys(output.completion)[:300], Failure.TOO_LONG)
        return output

    def _record_schema(self, call: Call, refusal: str | None) -> None:
        """Note that a call got its reply. A schema is given up only if it has never been taken."""
        takes_it = self._takes_schema.setdefault(call.shape, not refusal)
        if refusal and not self._has_refused_schema:
            self._has_refused_schema = True
            logger.warning(
                f"{self.name} refused the reply's schema ({refusal}), so it is asked without one "
                f"{'where that happens' if takes_it else 'from now on'}. Replies are still checked."
            )

    def _trips_breaker(self, failure: Failure, call: Call, none_replied: bool) -> bool:
        """Count a failed call. True if the failure will last, or too many answers have failed."""
        if failure not in _ANSWERS_UNTIL_DISABLED:
            return failure not in (Failure.TOO_LONG, Failure.MODERATED, Failure.BATCH_REJECTED)
        if none_replied:
            self._failed_on.add(call.prefix)
        return len(self._failed_on) >= _ANSWERS_UNTIL_DISABLED[failure]

    def _disable(self, reason: str) -> None:
        if not self._disabled_because:
            self._disabled_because = reason
            if self._replies:
                logger.warning(f"{self.name} gets no more calls in this run: {reason}")
            for scope in self._in_flight:
                scope.cancel()

    @functools.cached_property
    def _bounds(self) -> GenerateConfig:
        return _BOUNDS.merge(run_config()).merge(self.config.config)

    @functools.cached_property
    def _backoff(self) -> _Backoff:
        return _Backoff(self.name, self._bounds.max_connections or 1)
