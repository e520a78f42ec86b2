"""A run's event loop: state that lasts as long as it, and waiting for one from plain code."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from anyio.from_thread import start_blocking_portal
from anyio.lowlevel import RunVar

T = TypeVar("T")


def per_run(make: Callable[[], T]) -> Callable[[], T]:
    """Make one object for each event loop, so that all samples and tasks of a run share it."""
    made = RunVar[T](make.__name__)

    def get() -> T:
        if made.get(None) is None:
            made.set(make())
        return made.get()

    return get


def wait_for(work: Callable[[], Awaitable[T]]) -> T:
    """Do the work on a loop of its own. Ctrl-C cancels it, and is raised once it has tidied up."""
    with start_blocking_portal() as portal:
        return portal.call(work)
