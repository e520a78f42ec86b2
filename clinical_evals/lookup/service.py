"""An HTTP client for one registry, with a rate limit, retries and a circuit breaker."""

import os
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio
import httpx
import tenacity

from clinical_evals.lookup import cache
from clinical_evals.lookup.clients import Client, through_httpx
from clinical_evals.lookup.work import Unreachable, refuse_if_private
from clinical_evals.records import encodable
from clinical_evals.retry_after import retry_after

T = TypeVar("T")

BAD_REQUEST = (400, 414)
_ATTEMPTS = 3
REQUEST_SECONDS = 20.0
BACKOFF_SECONDS = 1.0
_LONGEST_RETRY_AFTER = 60
_FAILURES_UNTIL_PAUSE = 3
_PAUSE_SECONDS = 30
_CHECK_HOLDS_SECONDS = 900
_MARGIN = 1.1  # requests do not arrive as evenly as they leave


def contact() -> str:
    return os.environ.get("CLINICAL_EVALS_CONTACT", "")


class Refused(Unreachable):
    """The registry answered "bad request", so the identifier or query may be at fault."""


class _Failed(Exception):
    """One attempt failed. The message never holds an address or a body: both can hold the key."""


class _BadRequest(_Failed):
    pass


class Throttle:
    """A rate limit: the gap between requests, and the time at which the next may be sent."""

    def __init__(self, per_second: float) -> None:
        self.gap = _MARGIN / per_second
        self.next_request = 0.0


class Service:
    def __init__(
        self,
        name: str,
        setting: str,
        url: str,
        per_second: float,
        at_once: int,
        client: Client = through_httpx,
    ) -> None:
        self.name = name
        self.url = (os.environ.get(setting) or url).rstrip("/")
        self._client = client
        self._throttle = Throttle(per_second)
        self._slots = anyio.Semaphore(at_once)
        self._failures = 0
        self._paused_until = 0.0

    async def check(self, ask: Callable[[], Awaitable[object]]) -> None:
        """Raise Unreachable unless `ask` gets an answer, or got one a few minutes ago."""
        key = f"{self.url} {self.name} check"
        try:
            cache.read(key)
        except KeyError:
            await ask()
            cache.write(key, None, _CHECK_HOLDS_SECONDS)

    async def request(
        self,
        path: str,
        read: Callable[[httpx.Response], T],
        *,
        query: dict[str, str] | None = None,
        form: dict[str, str] | None = None,
        throttle: Throttle | None = None,
    ) -> T:
        """Send a request, and parse a 200, 400, 404 or 414 reply with `read`.

        Other replies, and those on which `read` raises, are retried. `throttle` adds a stricter
        rate limit for this kind of request.
        """
        refuse_if_private()
        throttles = [self._throttle, throttle] if throttle else [self._throttle]
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_Failed),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=tenacity.wait_exponential(BACKOFF_SECONDS),
            reraise=True,
        )
        async with self._slots:
            try:
                result: T = await retrying(self._attempt, path, read, query, form, throttles)
            except _BadRequest as failure:
                raise Refused(f"{self.name} {failure}") from None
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
        throttles: list[Throttle],
    ) -> T:
        if time.monotonic() < self._paused_until:
            raise Unreachable(f"{self.name} keeps failing, or asked for a long pause")
        while (wait := max(throttle.next_request for throttle in throttles) - time.monotonic()) > 0:
            await anyio.sleep(wait)
        for throttle in throttles:
            throttle.next_request = time.monotonic() + throttle.gap
        agent = f"clinical-evals (mailto:{contact()})" if contact() else "clinical-evals"
        try:
            request = httpx.Request(
                "POST" if form else "GET",
                f"{self.url}/{path}",
                params=_sendable(query),
                data=_sendable(form),
                headers={"User-Agent": agent},
            )
            with anyio.fail_after(REQUEST_SECONDS):
                response = await self._client(request, REQUEST_SECONDS)
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            raise _Failed(f"did not answer ({type(error).__name__})") from None
        if response.status_code not in (200, 404, *BAD_REQUEST):
            self._back_off(retry_after(response.headers) or 0)
            raise _Failed(f"answered with HTTP {response.status_code}")
        try:
            return read(response)
        except (AttributeError, LookupError, SyntaxError, TypeError, ValueError):
            failure = _BadRequest if response.status_code in BAD_REQUEST else _Failed
            raise failure(f"sent an unreadable reply (HTTP {response.status_code})") from None

    def _back_off(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        if seconds > _LONGEST_RETRY_AFTER:
            self._paused_until = until
        else:
            self._throttle.next_request = max(self._throttle.next_request, until)


def _sendable(fields: dict[str, str] | None) -> dict[str, str] | None:
    return fields and {name: encodable(value) for name, value in fields.items()}
