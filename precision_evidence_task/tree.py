"""Walking JSON whose shape is not known in advance."""

from collections.abc import Container, Iterator
from typing import Any

Place = tuple[str | int, ...]


def nodes(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Every value in the tree with the keys that lead to it, parents first."""
    yield place, value
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from nodes(child, (*place, key))


def is_inside(place: Place, outer: Place) -> bool:
    return place[: len(outer)] == outer


def enclosing(place: Place, among: Container[Place]) -> list[Place]:
    """The place itself and its ancestors, where they are in `among`."""
    return [outer for depth in range(len(place) + 1) if (outer := place[:depth]) in among]


def dotted(place: Place) -> str:
    return ".".join(map(str, place))
