"""Waiting out one judge's rate limit. All its calls wait together, and then start one by one."""

import contextlib
import logging
import math
from collections.abc import AsyncIterator

import anyio

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 30 * 60
_FIRST_WAIT = 1  # where the provider names none
_LONGEST_OWN_WAIT = 60
_SECONDS_BETWEEN_LINES = 60


class Pace:
    def __init__(self, judge: str, most_at_once: int) -> None:
        self._judge, self._most_at_once = judge, most_at_once
        self._turns = anyio.CapacityLimiter(most_at_once)
        self._limited_since: float | None = None
        self._resumes_at = self._told_at = -math.inf

    @contextlib.asynccontextmanager
    async def turn(self, in_batch: bool) -> AsyncIterator[None]:
        """A batch holds only the calls that are open together, so those do not queue."""
        async with contextlib.nullcontext() if in_batch else self._turns:
            while anyio.current_time() < self._resumes_at:
                await anyio.sleep_until(self._resumes_at)
            yield

    def replied(self) -> None:
        self._limited_since = None
        self._turns.total_tokens = min(self._turns.total_tokens + 1, self._most_at_once)

    def waits_out(self, asked: float | None) -> bool:
        """Hold back all calls after a 429. False if the limit would outlast our patience."""
        now = anyio.current_time()
        if self._limited_since is None:
            self._limited_since = now
        waited = now - self._limited_since
        # Our own wait grows with the limit, so that "retry in 1 ms" is not obeyed for half an hour.
        wait = max(_FIRST_WAIT if asked is None else asked, min(waited / 2, _LONGEST_OWN_WAIT))
        if waited + wait > PATIENCE_SECONDS:
            return False
        self._turns.total_tokens = 1
        self._resumes_at = max(self._resumes_at, now + wait)
        if now - self._told_at >= _SECONDS_BETWEEN_LINES:
            self._told_at = now
            logger.warning(
                f"{self._judge} is at its rate limit (HTTP 429). Waiting {math.ceil(wait)} s, and "
                f"for up to {PATIENCE_SECONDS // 60} minutes if the limit lasts."
            )
        return True
