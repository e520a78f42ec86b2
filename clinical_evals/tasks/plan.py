"""A task's settings, for whatever needs to know what a run will do."""

from collections.abc import Sequence
from typing import NamedTuple

from clinical_evals.answers.answer import READER_VERSION
from clinical_evals.judging.panel import Role
from clinical_evals.privacy import is_private
from clinical_evals.scoring.evaluator import Evaluator
from clinical_evals.tasks.benchmark import Benchmark, Questions
from clinical_evals.tasks.provenance import Provenance


class Plan(NamedTuple):
    benchmark: Benchmark
    questions: Questions
    evaluators: Sequence[Evaluator]
    """The main one first."""
    citations: bool
    web_search: bool
    check_judges: bool

    @property
    def main(self) -> Evaluator:
        return self.evaluators[0]

    @property
    def roles(self) -> list[Role]:
        """The main one first."""
        return list(dict.fromkeys(each.role for each in self.evaluators if each.role))

    @property
    def looks_up(self) -> bool:
        return any(evaluator.looks_up for evaluator in self.evaluators)

    def provenance(self) -> Provenance:
        metadata, data = self.questions.samples[0].metadata or {}, self.questions.data
        used = self.benchmark.as_used(data, self.questions.texts.values())
        hashes = {each.name: each.prompt_hash(metadata) for each in self.evaluators}
        return Provenance(
            benchmark=self.benchmark.name,
            credit=used.credit,
            licence=used.licence,
            scorer=self.main.name,
            data=data,
            instructions=hashes[self.main.name],
            prompt_hashes=hashes,
            reader_version=READER_VERSION,
            grading=self.main.grading,
            evidence=self.main.evidence,
            library=next((each.library.sha256 for each in self.evaluators if each.library), None),
            private=is_private(),
            citations=self.citations,
            subset=self.questions.subset,
        )
