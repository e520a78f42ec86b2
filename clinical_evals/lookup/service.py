"""A polite client for one registry: paced, with bounded retries, and no key in any message."""

import functools
import os
import ssl
import time
from collections.abc import Awaitable, Callable
from email.utils import parsedate_to_datetime
from typing import TypeVar

import anyio
import httpx
import tenacity

from clinical_evals.lookup import cache
from clinical_evals.lookup.work import Unreachable

T = TypeVar("T")

ATTEMPTS = 3
REQUEST_SECONDS = 20.0
BACKOFF_SECONDS = 1.0
_LONGEST_RETRY_AFTER = 60
_FAILURES_UNTIL_PAUSE = 3
_PAUSE_SECONDS = 30
_CHECK_HOLDS_SECONDS = 900
_MARGIN = 1.1  # requests do not arrive as evenly as they leave


def contact() -> str:
    return os.environ.get("CLINICAL_EVALS_CONTACT", "")


@functools.cache
def tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class _Failed(Exception):
    """One attempt failed. The message never holds an address or a body: both can hold the key."""


class Service:
    def __init__(self, name: str, setting: str, url: str, per_second: float, at_once: int) -> None:
        self.name = name
        self.url = (os.environ.get(setting) or url).rstrip("/")
        self._gap = _MARGIN / per_second
        self._slots = anyio.Semaphore(at_once)
        self._next_request = 0.0
        self._failures = 0
        self._paused_until = 0.0

    async def check(self, ask: Callable[[], Awaitable[object]]) -> None:
        """Raise Unreachable unless `ask` gets an answer, or got one a few minutes ago."""
        key = f"{self.url} {self.name} check"
        try:
            cache.recall(key)
        except KeyError:
            await ask()
            cache.keep(key, None, _CHECK_HOLDS_SECONDS)

    async def request(
        self,
        path: str,
        read: Callable[[httpx.Response], T],
        *,
        query: dict[str, str] | None = None,
        form: dict[str, str] | None = None,
    ) -> T:
        """What `read` makes of a 200, 400 or 404. Where it raises, the reply was garbage."""
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_Failed),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=tenacity.wait_exponential(BACKOFF_SECONDS),
            reraise=True,
        )
        async with self._slots:
            try:
                result: T = await retrying(self._attempt, path, read, query, form)
            except _Failed as failure:
                self._failures += 1
                if self._failures >= _FAILURES_UNTIL_PAUSE:
                    self._paused_until = time.monotonic() + _PAUSE_SECONDS
                raise Unreachable(f"{self.name} {failure}") from None
        self._failures = 0
        return result

    async def _attempt(
        self,
        path: str,
        read: Callable[[httpx.Response], T],
        query: dict[str, str] | None,
        form: dict[str, str] | None,
    ) -> T:
        if time.monotonic() < self._paused_until:
            raise Unreachable(f"{self.name} keeps failing, or asked for a long pause")
        while (wait := self._next_request - time.monotonic()) > 0:
            await anyio.sleep(wait)
        self._next_request = time.monotonic() + self._gap
        agent = f"clinical-evals (mailto:{contact()})" if contact() else "clinical-evals"
        try:
            with anyio.fail_after(REQUEST_SECONDS):
                async with httpx.AsyncClient(verify=tls(), timeout=None) as client:
                    response = await client.request(
                        "POST" if form else "GET",
                        f"{self.url}/{path}",
                        params=query,
                        data=form,
                        headers={"User-Agent": agent},
                        follow_redirects=True,
                    )
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            raise _Failed(f"did not answer ({type(error).__name__})") from None
        if response.status_code not in (200, 400, 404):
            self._hold_back(_retry_after(response))
            raise _Failed(f"answered with HTTP {response.status_code}")
        try:
            return read(response)
        except (AttributeError, LookupError, SyntaxError, TypeError, ValueError):
            raise _Failed(f"sent an unreadable reply (HTTP {response.status_code})") from None

    def _hold_back(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        if seconds > _LONGEST_RETRY_AFTER:
            self._paused_until = until
        else:
            self._next_request = max(self._next_request, until)


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("Retry-After", "0")
    try:
        return float(value)
    except ValueError:
        try:
            return parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            return 0
