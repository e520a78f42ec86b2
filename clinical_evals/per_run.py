"""State that a whole run shares, and that the next run in the same process does not inherit."""

from collections.abc import Callable
from typing import TypeVar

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
