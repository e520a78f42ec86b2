"""Loading works by key, with a cache, batching, and one request however many answers ask."""

import contextlib
from collections import defaultdict
from collections.abc import Awaitable, Callable

import anyio

from clinical_evals.lookup import cache
from clinical_evals.lookup.work import PageDown, Uncheckable, Unreachable, Work, refuse_if_private

Fetch = Callable[[list[str]], Awaitable[dict[str, Work | None]]]
"""Takes a batch of keys. It leaves out, or maps to None, each that does not exist."""

_GATHER_SECONDS = 0.1


def one_by_one(fetch: Callable[[str], Awaitable[Work | None]]) -> Fetch:
    """A `Fetch` for a service that takes one key in each request."""

    async def fetch_each(keys: list[str]) -> dict[str, Work | None]:
        return {key: await fetch(key) for key in keys}

    return fetch_each


class Loader:
    """Gets works from memory, else from the disk cache, else from `fetch`.

    `namespace` prefixes the cache keys. It holds the service's address, so that a mirror's or a
    test server's replies are cached apart.
    """

    def __init__(self, namespace: str, fetch: Fetch, batch: int = 1) -> None:
        self._namespace, self._fetch, self._batch = namespace, fetch, batch
        self._known: dict[str, Work | Uncheckable | None] = {}
        self._waiting: dict[str, None] = {}
        self._unbatched: set[str] = set()
        self._locks: defaultdict[str, anyio.Lock] = defaultdict(anyio.Lock)

    async def get(self, key: str) -> Work | None:
        refuse_if_private()
        # Concurrent callers share a page's temporary failure. A later caller tries again.
        if isinstance(self._known.get(key), PageDown) and not self._lock(key).locked():
            del self._known[key]
        if not self._is_loaded(key):
            self._waiting[key] = None
            async with self._lock(key):
                while key not in self._known:
                    await self._fetch_batch(key)
        if isinstance(known := self._known[key], Uncheckable):
            raise type(known)(str(known))
        return known

    async def get_all(self, keys: list[str]) -> list[Work | None]:
        self._waiting.update({i: None for i in keys if not self._is_loaded(i)})
        return [await self.get(key) for key in keys]

    def _lock(self, key: str) -> anyio.Lock:
        return self._locks[key if self._batch == 1 else ""]

    def _is_loaded(self, key: str) -> bool:
        if key not in self._known:
            with contextlib.suppress(KeyError):
                self._known[key] = cache.read(self._cache_key(key))
        return key in self._known

    async def _fetch_batch(self, key: str) -> None:
        batch = [key]
        if self._batch > 1 and key not in self._unbatched:
            await anyio.sleep(_GATHER_SECONDS)
            others = [i for i in self._waiting if i not in self._unbatched and i not in self._known]
            batch = list(dict.fromkeys([key, *others]))[: self._batch]
        for taken in batch:
            self._waiting.pop(taken, None)
        try:
            found = await self._fetch(batch)
        except (Uncheckable, Unreachable) as failure:
            # Retry one by one, so that a single bad key does not fail the whole batch.
            self._unbatched.update(batch)
            if len(batch) == 1:
                if isinstance(failure, Unreachable):
                    raise
                self._known[key] = failure
            return
        for taken in batch:
            self._known[taken] = found.get(taken)
            cache.write(self._cache_key(taken), found.get(taken))

    def _cache_key(self, key: str) -> str:
        return f"{self._namespace} {key}"
