"""Waiting for async work from plain code, also in a notebook, where a loop is running already."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from anyio.from_thread import start_blocking_portal

T = TypeVar("T")


def wait_for(work: Callable[[], Awaitable[T]]) -> T:
    """Do the work on a loop of its own. Ctrl-C cancels it, and is raised once it has tidied up."""
    with start_blocking_portal() as portal:
        return portal.call(work)
