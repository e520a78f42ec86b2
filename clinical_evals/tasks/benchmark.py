"""What a task is made of: a benchmark's facts, its questions, and the plan of a run."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from inspect_ai.dataset import Sample

from clinical_evals.answers.answer import READER_VERSION
from clinical_evals.judging.seating import Role
from clinical_evals.judging.verdicts import GradingMode
from clinical_evals.privacy import Privacy, is_private
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.tasks.provenance import Data, Provenance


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
    headline: str
    """The main scorer's key that the benchmark is known by."""
    licence: str = ""
    """The line that goes with its questions wherever they are shown."""
    rubric_licence: str = ""
    """The line for its rubric, where that is used with other questions."""
    has_releases: bool = False
    """Whether its loader tells the authors' data from a user's own."""
    audience: Literal["patient", "clinician"] = "patient"
    published: Published | None = None
    topics: Mapping[str, str] = {}
    """By question id, in a known release."""
    topic_of: Callable[[str], str | None] | None = None
    """By a question's text, for a user's data that has some of the benchmark's questions."""

    def as_used(self, data: Data, questions: Iterable[str]) -> "Benchmark":
        """The benchmark, named after a user's own file and crediting only what was used."""
        if data.is_known_release or not self.has_releases:
            return self
        if data.kind == "sample":
            return self._replace(licence="")
        if self.topic_of and any(map(self.topic_of, questions)):
            licence = self.licence
        else:
            licence = self.rubric_licence if data.kind == "own_questions" else ""
        credit = self.credit if licence else ""
        return self._replace(name=Path(data.origin).name, credit=credit, licence=licence)

    def privacy(self, data: Data, question: str) -> Privacy:
        """Who may see a question. The benchmark's own are public, whichever file they are in."""
        if is_private():
            return "private"
        is_known = self.topic_of and self.topic_of(question)
        is_published = data.kind in ("release", "unknown_release", "sample")
        return "public" if is_published or is_known else "own"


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


class Plan(NamedTuple):
    """A task's settings, for whatever needs to know what a run will do."""

    benchmark: Benchmark
    questions: Questions
    scorers: Sequence[JudgeScorer]
    """The main one first."""
    citations: bool
    check_judges: bool

    @property
    def main(self) -> JudgeScorer:
        return self.scorers[0]

    @property
    def roles(self) -> list[Role]:
        """The judges' roles, with the main scorer's first."""
        return list(dict.fromkeys(scorer.role for scorer in self.scorers if scorer.role))

    @property
    def looks_up(self) -> bool:
        return any(scorer.looks_up for scorer in self.scorers)

    def provenance(self) -> Provenance:
        metadata, data = self.questions.samples[0].metadata or {}, self.questions.data
        used = self.benchmark.as_used(data, self.questions.texts.values())
        return Provenance(
            benchmark=self.benchmark.name,
            credit=used.credit,
            licence=used.licence,
            data=data,
            scorer=self.main.name,
            settings={scorer.name: scorer.settings(metadata) for scorer in self.scorers},
            reader_version=READER_VERSION,
            private=is_private(),
            citations=self.citations,
            subset=self.questions.subset,
        )
