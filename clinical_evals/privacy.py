"""Private mode, in which text goes only to the models that the user named."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from typing import Literal

PRIVATE = "CLINICAL_EVALS_PRIVATE"
PRIVACY = "privacy"
"""The key of a sample's metadata that holds its `Privacy`, which so travels with every log."""

Privacy = Literal["public", "own", "private"]
"""A benchmark's or the sample's question; the user's own; or one asked in private mode."""

_NO = ("0", "false", "no", "off")
_in_private_sample = ContextVar("in_private_sample", default=False)


def is_private() -> bool:
    """Whether private mode is on. Any value but a plain no counts, so a slip sends nothing out."""
    return _in_private_sample.get() or _setting() not in ("", *_NO)


def has_consent() -> bool:
    """Whether the user allows default judges and look-ups for their own questions."""
    return _setting() in _NO


def is_public(metadata: Mapping[str, object]) -> bool:
    return metadata.get(PRIVACY) == "public"


@contextlib.contextmanager
def privacy_of(metadata: Mapping[str, object]) -> Iterator[None]:
    """Keep private mode on for a sample that was asked in it, whatever the environment says."""
    token = _in_private_sample.set(_in_private_sample.get() or metadata.get(PRIVACY) == "private")
    try:
        yield
    finally:
        _in_private_sample.reset(token)


def _setting() -> str:
    return os.environ.get(PRIVATE, "").strip().lower()
