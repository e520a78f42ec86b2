"""A task's settings, for all that needs to know what a run will do."""

from collections.abc import Sequence
from typing import NamedTuple

from clinical_evals.judging.panel import Role
from clinical_evals.scoring.description import Description, MainScorer
from clinical_evals.tasks.benchmark import Benchmark, Questions
from clinical_evals.tasks.provenance import Provenance


class Plan(NamedTuple):
    benchmark: Benchmark
    questions: Questions
    main: MainScorer
    extras: Sequence[Description]
    citations: bool
    check_judges: bool

    @property
    def scorers(self) -> list[Description]:
        return [self.main, *self.extras]

    @property
    def roles(self) -> list[Role]:
        return list(dict.fromkeys(scorer.role for scorer in self.scorers if scorer.role))

    @property
    def looks_up(self) -> bool:
        return any(scorer.looks_up for scorer in self.scorers)

    def provenance(self) -> Provenance:
        return Provenance(
            benchmark=self.benchmark.name,
            credit=self.benchmark.credit,
            licence=self.benchmark.licence,
            scorer=self.main.name,
            data=self.questions.data,
            instructions=self.main.wording(self.questions.samples[0].metadata or {}),
            grading=self.main.grading,
            evidence=self.main.evidence,
            library=next((s.library.sha256 for s in self.scorers if s.library), None),
            citations=self.citations,
            subset=self.questions.subset,
        )
