"""Making each look-up once: for a run in memory, and on disk, where concurrent runs share it."""

import contextlib
import json
import logging
import os
import time
import uuid
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any

import anyio
from inspect_ai.util import warn_once
from platformdirs import user_cache_path

from clinical_evals.lookup.work import PageDown, Uncheckable, Work, refuse_if_private
from clinical_evals.records import fingerprint

logger = logging.getLogger(__name__)

Fetch = Callable[[str], Coroutine[Any, Any, Work | None]]
"""Gets the work with a key, or None if there is no such work."""

DAY = 24 * 3600


def cache_folder() -> Path:
    chosen = os.environ.get("CLINICAL_EVALS_CACHE_DIR")
    return Path(chosen).expanduser() if chosen else user_cache_path("clinical-evals")


def cached(namespace: str, fetch: Fetch) -> Fetch:
    """Call `fetch` once for each key that is not on disk, however many answers ask for it.

    `namespace` holds the service's address, so that a mirror's replies are cached apart.
    """
    known: dict[str, Work | Uncheckable | None] = {}
    locks: defaultdict[str, anyio.Lock] = defaultdict(anyio.Lock)

    async def get(key: str) -> Work | None:
        refuse_if_private()
        # Concurrent callers share a page's temporary failure. A later caller tries again.
        if isinstance(known.get(key), PageDown) and not locks[key].locked():
            del known[key]
        async with locks[key]:
            if key not in known:
                try:
                    known[key] = await read_or_fetch(f"{namespace} {key}", lambda: fetch(key))
                except Uncheckable as failure:
                    known[key] = failure
        if isinstance(found := known[key], Uncheckable):
            raise type(found)(str(found))
        return found

    return get


async def read_or_fetch(
    key: str, fetch: Callable[[], Awaitable[Work | None]], miss_seconds: float = DAY
) -> Work | None:
    """The work on disk, or else a new one. A miss soon expires: a paper takes days to index."""
    file = cache_folder() / "sources-v1" / f"{fingerprint(key)}.json"
    with contextlib.suppress(KeyError, OSError, TypeError, ValueError):  # absent or damaged
        entry = json.loads(file.read_bytes())
        if entry["expires"] > time.time():
            return None if entry["work"] is None else Work.model_validate(entry["work"])
    work = await fetch()
    expires = time.time() + (30 * DAY if work else miss_seconds)
    # It is written under another name first, so that another process never reads half a file.
    unfinished = file.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_text(json.dumps({"expires": expires, "work": work and work.model_dump()}))
        unfinished.replace(file)
    except OSError as error:
        warn_once(
            logger,
            f"Sources cannot be cached in {cache_folder()} ({error.strerror}). "
            "Set CLINICAL_EVALS_CACHE_DIR to a folder that can be written.",
        )
    return work
