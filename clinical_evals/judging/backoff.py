"""Waiting out a judge's rate limit or overload. Its calls wait together, then resume one by one."""

import logging
import math

import anyio

from clinical_evals.judging.failures import Failure

logger = logging.getLogger(__name__)

# A server that is down for good also answers 503, so an overload gets less time.
PATIENCE_SECONDS = {Failure.RATE_LIMIT: 30 * 60, Failure.OVERLOAD: 5 * 60}
_STATES = {Failure.RATE_LIMIT: "at its rate limit (HTTP 429)", Failure.OVERLOAD: "overloaded"}
_FIRST_WAIT = 1  # where the provider names none
_LONGEST_OWN_WAIT = 60
_SECONDS_BETWEEN_WARNINGS = 60


class Backoff:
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

    def back_off(self, failure: Failure, asked: float | None) -> bool:
        """Hold back all calls. False if waiting cannot mend the failure, or would take too long."""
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
