"""The benchmarks that a log may name, and the measures by which they are ranked."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import clinical_scorers
from clinical_evals.judging.seating import Role
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.problems import InputError
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.tasks.benchmark import Benchmark
from clinical_evals.tasks.provenance import Provenance
from clinical_scorers.arithmetic import PICO_ITEMS
from clinical_scorers.jury import ITEM_LABELS, RATING_LABELS, top_rating_bounds
from clinical_scorers.rubric import rubric_bounds
from pancanbench_task.task import PANCANBENCH
from precision_evidence_task.task import PRECISION

_SHIPPED = {benchmark.name: benchmark for benchmark in (PANCANBENCH, PRECISION)}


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


def benchmark_of(provenance: Provenance) -> Benchmark:
    """A shipped benchmark, or a third party's as its log describes it."""
    return _SHIPPED.get(provenance.benchmark) or Benchmark(
        provenance.benchmark,
        provenance.credit,
        measure_of(provenance).headline.key,
        provenance.licence,
    )


def measure_of(provenance: Provenance) -> Measure:
    for measure in (RUBRIC, JURY):
        if measure.scorer_name == provenance.scorer:
            return measure
    raise InputError(
        f"{provenance.benchmark} is scored by {provenance.scorer}, which this release does "
        "not have. Upgrade clinical-evals."
    )


def scorer_named(name: str, **options: object) -> JudgeScorer | None:
    """Make one of our scorers. A user's own scorer gives None."""
    if name not in clinical_scorers.__all__:
        return None
    scorer: JudgeScorer = getattr(clinical_scorers, name)(**options)
    return scorer


@functools.cache
def default_scorer(name: str) -> JudgeScorer | None:
    """One of our scorers with no options, for its role and its `outcome`."""
    return scorer_named(name)
