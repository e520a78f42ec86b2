"""How long a judge's calls wait before they are tried again."""

import logging
import math
import random
from collections.abc import Iterator

import anyio
from inspect_ai.model import GenerateConfig

from clinical_evals.judging.failures import PATIENCE_SECONDS, Failure, asked_wait, failure_of

logger = logging.getLogger(__name__)

_STATES = {Failure.RATE_LIMIT: "at its rate limit (HTTP 429)", Failure.OVERLOAD: "overloaded"}
_FIRST_WAIT = 1  # where the provider names none
_FIRST_RETRY_WAIT = 3
LONGEST_OWN_WAIT = 60
_SECONDS_BETWEEN_WARNINGS = 60


def retry_waits(bounds: GenerateConfig, began: float) -> Iterator[float]:
    """The seconds to wait before each retry of one call, while retries and time are left."""
    for retry in range(bounds.max_retries or 0):
        if bounds.timeout and anyio.current_time() - began >= bounds.timeout:
            return
        yield _FIRST_RETRY_WAIT * (2**retry + random.random())


class Backoff:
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

    def hold_back(self, error: Exception) -> bool:
        """Hold back all calls. False if waiting cannot mend the failure, or would take too long."""
        failure, asked = failure_of(error), asked_wait(error)
        if not (patience := PATIENCE_SECONDS.get(failure)):
            return False
        now = anyio.current_time()
        waited = now - self._failing_since.setdefault(failure, now)
        # Our own wait grows, so that "retry in 1 ms" is not obeyed for half an hour.
        wait = max(_FIRST_WAIT if asked is None else asked, min(waited / 2, LONGEST_OWN_WAIT))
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
