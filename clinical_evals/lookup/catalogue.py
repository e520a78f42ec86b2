"""Works by identifier: cached, asked for once however many answers cite them, and in batches."""

import contextlib
from collections import defaultdict
from collections.abc import Awaitable, Callable

import anyio

from clinical_evals.lookup import cache
from clinical_evals.lookup.work import Down, Uncheckable, Unreachable, Work

Fetch = Callable[[list[str]], Awaitable[dict[str, Work | None]]]

_GATHER_SECONDS = 0.1


class Catalogue:
    """`fetch` leaves out, or maps to None, each identifier that does not exist."""

    def __init__(self, address: str, fetch: Fetch, batch: int = 1) -> None:
        self._address, self._fetch, self._batch = address, fetch, batch
        self._known: dict[str, Work | Uncheckable | None] = {}
        self._waiting: dict[str, None] = {}
        self._alone: set[str] = set()
        self._turns: defaultdict[str, anyio.Lock] = defaultdict(anyio.Lock)

    async def get(self, identifier: str) -> Work | None:
        # Those who waited for a page share its failure. Whoever comes later tries again.
        if isinstance(self._known.get(identifier), Down) and not self._turn(identifier).locked():
            del self._known[identifier]
        if not self._recalled(identifier):
            self._waiting[identifier] = None
            async with self._turn(identifier):
                while identifier not in self._known:
                    await self._fetch_with_others(identifier)
        if isinstance(known := self._known[identifier], Uncheckable):
            raise type(known)(str(known))
        return known

    async def get_all(self, identifiers: list[str]) -> list[Work | None]:
        self._waiting.update({i: None for i in identifiers if not self._recalled(i)})
        return [await self.get(identifier) for identifier in identifiers]

    def _turn(self, identifier: str) -> anyio.Lock:
        return self._turns[identifier if self._batch == 1 else ""]

    def _recalled(self, identifier: str) -> bool:
        if identifier not in self._known:
            with contextlib.suppress(KeyError):
                self._known[identifier] = cache.recall(self._key(identifier))
        return identifier in self._known

    async def _fetch_with_others(self, identifier: str) -> None:
        batch = [identifier]
        if self._batch > 1 and identifier not in self._alone:
            await anyio.sleep(_GATHER_SECONDS)
            others = [i for i in self._waiting if i not in self._alone and i not in self._known]
            batch = list(dict.fromkeys([identifier, *others]))[: self._batch]
        for taken in batch:
            self._waiting.pop(taken, None)
        try:
            found = await self._fetch(batch)
        except (Uncheckable, Unreachable) as failure:
            # One identifier that a registry chokes on must not cost other answers their grades.
            self._alone.update(batch)
            if len(batch) == 1:
                if isinstance(failure, Unreachable):
                    raise
                self._known[identifier] = failure
            return
        for taken in batch:
            self._known[taken] = found.get(taken)
            cache.keep(self._key(taken), found.get(taken))

    def _key(self, identifier: str) -> str:
        # With the address in it, what a test server said is never taken for the registry's word.
        return f"{self._address} {identifier}"
