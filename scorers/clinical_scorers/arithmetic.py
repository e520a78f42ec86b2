"""From votes to scores. None means undecided throughout."""

from collections.abc import Collection, Sequence

FAITHFUL = "faithful_to_sources"
FULL_MATCH = "single_source_full_pico_match"
PICO_ITEMS = (
    FAITHFUL,
    FULL_MATCH,
    "single_source_pic_match",
    "single_source_pio_match",
    "single_source_pco_match",
)


def majority(votes: Sequence[bool | None]) -> bool | None:
    """The verdict of the whole panel: a failed judge still has a seat."""
    if 2 * votes.count(True) > len(votes):
        return True
    if votes and 2 * votes.count(False) >= len(votes):
        return False
    return None


def anyone(votes: Sequence[bool | None]) -> bool | None:
    """True on a single yes, and false only if every judge says no."""
    if True in votes:
        return True
    return None if None in votes or not votes else False


def all_of(conditions: Collection[bool | None]) -> bool | None:
    """False on a single no, and true only if every condition is known to hold."""
    if False in conditions:
        return False
    return None if None in conditions else True


def known_count(found: int, is_complete: bool) -> int | None:
    """The count of faults, or None if it is zero while something is undecided."""
    return found if found or is_complete else None


def yes_share(votes: Sequence[bool | None]) -> float | None:
    cast = [vote for vote in votes if vote is not None]
    return sum(cast) / len(cast) if cast else None


def score_bounds(items: Sequence[tuple[float, bool | None]]) -> tuple[float, float]:
    """A question's worst and best possible score, from each item's signed points and verdict."""
    possible = sum(points for points, _ in items if points > 0)
    decided = sum(points for points, met in items if met)
    undecided = [points for points, met in items if met is None]
    worst = decided + sum(points for points in undecided if points < 0)
    best = decided + sum(points for points in undecided if points > 0)
    return 100 * max(0, worst) / possible, 100 * max(0, best) / possible


def rating(faithful: bool, full: bool, *partial: bool) -> int:
    """The rating of the five items, given in the order of `PICO_ITEMS`."""
    if not faithful:
        return 1
    if full:
        return 5
    return 2 + min(sum(partial), 2)


def settled_rating(items: Sequence[bool | None]) -> tuple[int | None, bool | None]:
    """The rating and whether it is the top one, each unless an undecided item could change it."""
    worst = rating(*(met is True for met in items))
    best = rating(*(met is not False for met in items))
    return worst if worst == best else None, all_of(items[:2])
