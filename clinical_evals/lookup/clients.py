"""Sending a request with httpx, or with urllib for a registry that refuses httpx."""

import functools
import http.client
import ssl
import urllib.error
import urllib.request
from collections.abc import Awaitable, Callable

import anyio
import httpx

Client = Callable[[httpx.Request, float], Awaitable[httpx.Response]]
"""Takes a request and a timeout in seconds, and returns the reply after any redirects."""


@functools.cache
def tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def through_httpx(request: httpx.Request, seconds: float) -> httpx.Response:
    async with httpx.AsyncClient(verify=tls(), timeout=seconds) as client:
        request.headers = httpx.Headers({**client.headers, **request.headers})
        return await client.send(request, follow_redirects=True)


async def through_urllib(request: httpx.Request, seconds: float) -> httpx.Response:
    """A GET for ClinicalTrials.gov, which is reported to answer httpx with 403."""

    def get() -> httpx.Response:
        agent = {"User-Agent": request.headers["User-Agent"]}
        asked = urllib.request.Request(str(request.url), headers=agent)
        try:
            reply = urllib.request.build_opener().open(asked, timeout=seconds)
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            return httpx.Response(reply.status, headers=reply.headers.items(), content=reply.read())

    try:
        return await anyio.to_thread.run_sync(get, abandon_on_cancel=True)
    except (http.client.HTTPException, ValueError) as error:
        raise ConnectionError from error
