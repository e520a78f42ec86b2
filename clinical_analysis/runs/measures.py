"""What the analyses need to know about a main scorer's values."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from clinical_evals.judging.panel import Role
from clinical_evals.judging.verdicts import Verdict
from clinical_scorers.arithmetic import PICO_ITEMS
from clinical_scorers.jury import ITEM_LABELS, RATING_LABELS, top_rating_bounds
from clinical_scorers.rubric import rubric_bounds


class Headline(NamedTuple):
    key: str
    label: str
    proportion: bool
    """Whether a question's value is 0 or 1, and not from 0 to 100."""

    @property
    def scale(self) -> int:
        """What turns a value into points out of 100."""
        return 100 if self.proportion else 1

    @property
    def top(self) -> int:
        """The highest value that a question can have."""
        return 1 if self.proportion else 100


class Measure(NamedTuple):
    scorer_name: str
    role: Role
    headline: Headline
    bounds: Callable[[Sequence[Verdict]], tuple[float, float]]
    """The worst and the best headline value that an answer's verdicts leave possible."""
    items: Mapping[str, str] = {}
    """Labels by id, if every question has the same items."""
    shares: Sequence[str] = ()
    """The score keys that are reported as shares beside the headline."""
    ratings: Mapping[int, str] = {}
    """Labels of the `rating` key's values, best first, if there is one."""


CONFIRMED = Headline("confirmed_top_rating", "Confirmed top rating", proportion=True)
RUBRIC = Measure(
    "pancan_rubric", "grader", Headline("score", "Score", proportion=False), rubric_bounds
)
JURY = Measure(
    "pico_jury",
    "jurors",
    Headline("top_rating", "Top rating", proportion=True),
    top_rating_bounds,
    items=ITEM_LABELS,
    shares=(*PICO_ITEMS, "has_citations"),
    ratings=RATING_LABELS,
)
