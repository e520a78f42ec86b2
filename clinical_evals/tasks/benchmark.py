"""What the rest of the suite knows about a benchmark. Nothing else switches on its name."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from inspect_ai.dataset import Sample

from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.scoring.description import MainScorer
from clinical_evals.tasks.provenance import Data


class Published(NamedTuple):
    """The authors' own results, and how they got them."""

    release: str
    judge: str
    grading: GradingMode
    scores: Mapping[str, tuple[float, float]]
    """Each model's mean and standard error."""


class Benchmark(NamedTuple):
    name: str
    credit: str
    """As a paper would cite it."""
    scorer: type[MainScorer]
    licence: str = ""
    """The line that goes with its questions wherever they are shown."""
    audience: Literal["patient", "clinician"] = "patient"
    published: Published | None = None
    topics: Mapping[str, str] = {}
    """By question id, in a known release."""
    topic_of: Callable[[str], str | None] | None = None
    """By a question's text, for a user's data that has some of the benchmark's questions."""


class Questions(NamedTuple):
    """A benchmark's data, as it was loaded."""

    samples: Sequence[Sample]
    data: Data
    subset: str = "all"
    subset_ids: Collection[object] | None = None

    @property
    def asked(self) -> list[Sample]:
        return [s for s in self.samples if self.subset_ids is None or s.id in self.subset_ids]

    @property
    def texts(self) -> dict[str, str]:
        """Every question by its id, whatever the subset."""
        return {str(sample.id): str(sample.input) for sample in self.samples}
