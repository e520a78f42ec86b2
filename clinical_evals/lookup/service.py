"""An HTTP client for one registry: a rate limit, retries, a wait for outages, a circuit breaker."""

import contextlib
import functools
import http.client
import os
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

import anyio
import httpx
import tenacity
from anyio.to_thread import run_sync

from clinical_evals.lookup.cache import read_or_fetch
from clinical_evals.lookup.work import Unreachable, refuse_if_private
from clinical_evals.retry_after import retry_after

T = TypeVar("T")

BAD_REQUEST = (400, 414)
_ATTEMPTS = 3
REQUEST_SECONDS = 20.0
BACKOFF_SECONDS = 1.0
"""The wait after a first failed attempt, and the unit of the two waits below."""
_BETWEEN_PROBES = 5
_PATIENCE = 180  # for all of one registry's outages in a run
_LONGEST_RETRY_AFTER = 60
_FAILURES_UNTIL_PAUSE = 3
_PAUSE_SECONDS = 30
_CHECK_HOLDS_SECONDS = 900
_MARGIN = 1.1  # requests do not arrive as evenly as they leave


@functools.cache
def tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def contact() -> str:
    return os.environ.get("CLINICAL_EVALS_CONTACT", "")


class _Failed(Unreachable):
    """One attempt failed. The message never holds an address or a body: both can hold the key."""

    def __init__(self, message: str, may_pass: bool) -> None:
        super().__init__(message)
        self.may_pass = may_pass


class Refused(_Failed):
    """The registry answered "bad request", so the identifier or query may be at fault."""


@dataclass(frozen=True)
class Request(Generic[T]):
    path: str
    read: Callable[[httpx.Response], T]
    """Parses a 200, 400, 404 or 414 reply. If it raises, the request is sent again."""
    query: dict[str, str] | None = None
    form: dict[str, str] | None = None
    per_second: float | None = None
    """A stricter rate limit for this kind of request."""


@dataclass
class Service:
    """One registry, as a whole run shares it."""

    name: str
    url: str
    per_second: float
    at_once: int
    probe: Request[Any]
    """Asks for a known record, to tell an outage from a bad request."""

    def __post_init__(self) -> None:
        self.url = self.url.rstrip("/")
        self._slots = anyio.Semaphore(self.at_once)
        self._waiting = anyio.Lock()
        self._patience = _PATIENCE * BACKOFF_SECONDS
        self._has_answered = False
        self._failures = 0
        self._next_request = self._recovered_at = self._paused_until = 0.0

    async def check(self) -> None:
        """Raise Unreachable unless the registry answers now, or did so a few minutes ago."""

        async def ask() -> None:
            await self.request(self.probe, waits=0)

        await read_or_fetch(f"{self.url} {self.name} check", ask, _CHECK_HOLDS_SECONDS)
        self._has_answered = True

    async def request(
        self, request: Request[T], probe: Request[Any] | None = None, waits: int = 2
    ) -> T:
        """Send a request, and wait out up to `waits` outages while the run's patience lasts.

        `probe` replaces the usual one, for a part of the registry that can be down on its own.
        """
        refuse_if_private()
        async with self._slots:
            while True:
                try:
                    result: T = await retrying_on(_Failed)(self._attempt, request)
                    self._failures = 0
                    return result
                except _Failed as failure:
                    may_wait = waits > 0 and failure.may_pass
                    if not (may_wait and await self._wait_until_up(probe or self.probe)):
                        self._count_failure(failure)
                        raise
                waits -= 1

    def _count_failure(self, failure: _Failed) -> None:
        """Pause after a few failures in a row, not counting those that were the request's fault."""
        probe_was_answered = failure.may_pass and self._patience > 0
        if not (probe_was_answered or isinstance(failure, Refused)):
            self._failures += 1
        if self._failures >= _FAILURES_UNTIL_PAUSE:
            self._paused_until = time.monotonic() + _PAUSE_SECONDS

    async def _wait_until_up(self, probe: Request[Any]) -> bool:
        """Whether the registry answers before patience runs out. One caller probes for all."""
        failed_at = time.monotonic()
        async with self._waiting:
            while self._recovered_at < failed_at and self._patience > 0:
                started = time.monotonic()
                await anyio.sleep(_BETWEEN_PROBES * BACKOFF_SECONDS)
                with contextlib.suppress(_Failed):
                    await self._attempt(probe)
                    self._recovered_at = time.monotonic()
                self._patience -= time.monotonic() - started
        return self._recovered_at >= failed_at

    async def _attempt(self, request: Request[T]) -> T:
        if time.monotonic() < self._paused_until:
            raise Unreachable(f"{self.name} keeps failing, or asked for a long pause")
        while (wait := self._next_request - time.monotonic()) > 0:
            await anyio.sleep(wait)
        self._next_request = time.monotonic() + _MARGIN / (request.per_second or self.per_second)
        try:
            with anyio.fail_after(REQUEST_SECONDS):
                response = await run_sync(_send, self.url, request, abandon_on_cancel=True)
        except (http.client.HTTPException, OSError, ValueError) as error:
            # If it has never answered, this machine is more likely offline or behind a firewall.
            message = f"{self.name} did not answer ({type(error).__name__})"
            raise _Failed(message, self._has_answered) from None
        self._has_answered, status = True, response.status_code
        if status not in (200, 404, *BAD_REQUEST):
            self._back_off(retry_after(response.headers) or 0)
            raise _Failed(f"{self.name} answered with HTTP {status}", is_temporary(status))
        try:
            return request.read(response)
        except (AttributeError, LookupError, SyntaxError, TypeError, ValueError):
            message = f"{self.name} sent an unreadable reply (HTTP {status})"
            raise (Refused if status in BAD_REQUEST else _Failed)(message, status == 200) from None

    def _back_off(self, seconds: float) -> None:
        """Honour a Retry-After: by waiting while patience lasts, or else by sending nothing."""
        now = time.monotonic()
        if seconds > max(_LONGEST_RETRY_AFTER, self._patience):
            self._paused_until = now + seconds
        elif (longer := now + seconds - max(self._next_request, now)) > 0:
            self._next_request = now + seconds
            self._patience -= longer


def retrying_on(failure: type[Exception]) -> tenacity.AsyncRetrying:
    """Make a few attempts at a call, with a growing wait between them."""
    return tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception_type(failure),
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=tenacity.wait_exponential(BACKOFF_SECONDS),
        reraise=True,
    )


def is_temporary(status: int) -> bool:
    """Whether an HTTP error is of a kind that passes."""
    return status >= 500 or status in (408, 429)


def _send(url: str, request: Request[Any]) -> httpx.Response:
    """Send with urllib, because ClinicalTrials.gov is reported to answer httpx with 403."""
    query, form = (
        urlencode(fields or {}, errors="replace") for fields in (request.query, request.form)
    )
    agent = f"clinical-evals (mailto:{contact()})" if contact() else "clinical-evals"
    address = f"{url}/{request.path}?{query}".removesuffix("?")
    asked = urllib.request.Request(address, form.encode() or None, {"User-Agent": agent})
    try:
        reply = urllib.request.urlopen(asked, timeout=REQUEST_SECONDS, context=tls_context())
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        return httpx.Response(reply.status, headers=reply.headers.items(), content=reply.read())
