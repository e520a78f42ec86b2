"""A task's settings, for whatever needs to know what a run will do."""

from collections.abc import Sequence
from typing import NamedTuple

from clinical_evals.answers.answer import READER_VERSION
from clinical_evals.judging.panel import Role
from clinical_evals.privacy import is_private
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.tasks.benchmark import Benchmark, Questions
from clinical_evals.tasks.provenance import Provenance


class Plan(NamedTuple):
    benchmark: Benchmark
    questions: Questions
    scorers: Sequence[JudgeScorer]
    """The main one first."""
    citations: bool
    web_search: bool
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
