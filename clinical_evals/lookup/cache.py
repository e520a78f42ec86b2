"""The disk cache of look-ups: one JSON file for each, which concurrent runs can share."""

import contextlib
import json
import logging
import os
import time
import uuid
from pathlib import Path

from inspect_ai.util import warn_once
from platformdirs import user_cache_path

from clinical_evals.lookup.work import Work
from clinical_evals.records import fingerprint

logger = logging.getLogger(__name__)

DAY = 24 * 3600
_FOUND_SECONDS = 30 * DAY
_MISSING_SECONDS = DAY  # a new paper takes a few days to be indexed


def cache_folder() -> Path:
    chosen = os.environ.get("CLINICAL_EVALS_CACHE_DIR")
    return Path(chosen).expanduser() if chosen else user_cache_path("clinical-evals")


def read(key: str) -> Work | None:
    """The cached work, or None if it is known not to exist. Raises KeyError on a cache miss."""
    with contextlib.suppress(OSError, TypeError, ValueError):  # absent or damaged
        entry = json.loads(_file(key).read_bytes())
        if entry["expires"] > time.time():
            return None if entry["work"] is None else Work.model_validate(entry["work"])
    raise KeyError(key)


def write(key: str, work: Work | None, seconds: float | None = None) -> None:
    seconds = seconds or (_FOUND_SECONDS if work else _MISSING_SECONDS)
    entry = {"expires": time.time() + seconds, "work": work.model_dump() if work else None}
    # It is written under another name first, so that another process never reads half a file.
    partial = _file(key).with_name(f"{uuid.uuid4().hex}.partial")
    try:
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(json.dumps(entry))
        partial.replace(_file(key))
    except OSError as error:
        warn_once(
            logger,
            f"Sources cannot be cached in {cache_folder()} ({error.strerror}). "
            "Set CLINICAL_EVALS_CACHE_DIR to a folder that can be written.",
        )


def _file(key: str) -> Path:
    return cache_folder() / "sources-v1" / f"{fingerprint(key)}.json"
