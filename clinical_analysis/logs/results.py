"""A run and its answers, as the analyses need them."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from inspect_ai.log import EvalLog

from clinical_analysis.logs.judges import described_settings
from clinical_analysis.logs.measures import Headline, Measure
from clinical_evals.answers.citation import Citation
from clinical_evals.answers.source import Source
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.scoring.gaps import is_graded
from clinical_evals.scoring.stored import Grading, Scored
from clinical_evals.tasks.benchmark import Benchmark
from clinical_evals.tasks.provenance import Provenance, is_benchmark_result, is_whole, maker


@dataclass(frozen=True)
class Result:
    """One answer: a question in one epoch."""

    id: str
    epoch: int
    question: str
    answer: str
    """As the main scorer's judges read it. Empty if the question is unanswered."""
    main: Scored
    scores: Mapping[str, Scored]
    bounds: tuple[float, float]
    """The worst and the best headline value that it could have."""
    columns: Mapping[str, str]
    """The question's topic, and the extra columns of the user's files."""
    attached: Sequence[Source]
    """What the solver gave with the answer, whether or not the answer cites it."""

    @property
    def value(self) -> float | None:
        """The exact headline value, if it is known."""
        worst, best = self.bounds
        return worst if worst == best else None

    @property
    def words(self) -> int:
        return len(self.answer.split())

    def having(self, key: str) -> Scored | None:
        """The score that has this key, from whichever scorer gives it."""
        return next((s for s in (self.main, *self.scores.values()) if key in s.values), None)

    @property
    def sources(self) -> Sequence[Citation]:
        """Those that it cites, and then those that only its reference list has."""
        answer = (self.having("cited") or self.main).grading.answer
        return (*answer.sources, *answer.uncited)

    @property
    def wrong_claims(self) -> list[Verdict]:
        checked = self.having("wrong_claims")
        claims = checked.grading.verdicts if checked else ()
        return [claim for claim in claims if claim.met is False]

    @property
    def is_ungraded(self) -> bool:
        return bool(self.answer) and not all(map(is_graded, self.scores.values()))


@dataclass(frozen=True)
class Run:
    header: EvalLog
    provenance: Provenance
    benchmark: Benchmark
    """Named after the user's file if the data is theirs, and crediting only what was used."""
    measure: Measure
    system: str
    results: Sequence[Result]
    preamble: str
    """The instructions that stand above the items in Precision's rubric."""
    asked: Mapping[str, Mapping[str, str]]
    """The columns of each question by its id, also of those that the run never got to."""
    whole_run: "Run | None" = None
    """The run of which this is some of the questions."""

    @property
    def _grading(self) -> Grading:
        return (self.whole_run or self).results[0].main.grading

    @property
    def headline(self) -> Headline:
        return self.measure.headline

    @property
    def judges(self) -> tuple[str, ...]:
        return self._grading.judges

    @property
    def maker(self) -> str:
        return maker(self.header.eval)

    @property
    def epochs(self) -> int:
        return self.header.eval.config.epochs or 1

    @property
    def planned(self) -> int:
        return len(self.asked) * self.epochs

    @property
    def missing(self) -> int:
        """The answers that an unfinished run lacks."""
        return self.planned - len(self.results)

    @property
    def is_benchmark_result(self) -> bool:
        return is_benchmark_result(self.provenance.data, self.judges, is_whole(self.header.eval))

    @property
    def is_complete(self) -> bool:
        return not self.missing and not any(result.is_ungraded for result in self.results)

    @property
    def ranking(self) -> tuple[str, ...]:
        """What is equal for all the runs that may share a ranking."""
        return (*self.settings().values(), self.provenance.subset, *sorted(self.asked))

    def settings(self) -> dict[str, str]:
        """What two runs must share to be comparable."""
        # Taken from the scores: `inspect score` leaves the old judges in the header.
        data, gradings = self.provenance.data, [result.main.grading for result in self.results]
        libraries = (s.grading.library for result in self.results for s in result.scores.values())
        seated = (self.header.eval.model_roles or {}).get(self.measure.role, [])

        def used(values: Iterable[str]) -> str:
            return " and ".join(sorted(set(values)))

        return {
            "benchmark": self.provenance.benchmark,
            "data": data.sha256[:16],
            "instructions": used(grading.instructions for grading in gradings),
            "judges": used(", ".join(sorted(grading.judges)) for grading in gradings),
            "judge_settings": used(described_settings(gradings, seated)),
            "grading": used(grading.grading for grading in gradings),
            "evidence": used(grading.evidence or "none" for grading in gradings),
            "library": used(library[:16] for library in libraries if library) or "none",
        }

    def by_question(self, key: str) -> dict[str, float]:
        """A score key's known values, with each question's epochs averaged."""
        if key == self.headline.key:
            return averaged((result.id, result.value) for result in self.results)
        scores = ((result.id, result.having(key)) for result in self.results)
        return averaged((id, scored.values[key]) for id, scored in scores if scored)

    def with_zeros(self) -> dict[str, float]:
        """The known headline values by question, with unanswered ones as zero."""
        return averaged((r.id, r.value if r.answer else 0) for r in self.results)

    def worst_cases(self) -> dict[str, float]:
        """For every question asked, the lowest headline value that it could have."""
        return self.for_all_asked(lambda result: result.bounds[0], missing=0)

    def best_cases(self) -> dict[str, float]:
        return self.for_all_asked(lambda result: result.bounds[1], 100 / self.headline.scale)

    def for_all_asked(self, value: Callable[[Result], float], missing: float) -> dict[str, float]:
        """Each question's mean over its epochs, with `missing` for those that were never run."""
        values: dict[str, list[float]] = {id: [] for id in self.asked}
        for result in self.results:
            values[result.id].append(value(result))
        return {
            id: (sum(known) + missing * (self.epochs - len(known))) / self.epochs
            for id, known in values.items()
        }

    def only(self, questions: Collection[str]) -> "Run":
        return dataclasses.replace(
            self,
            results=[result for result in self.results if result.id in questions],
            asked={id: columns for id, columns in self.asked.items() if id in questions},
            whole_run=self.whole_run or self,
        )


def averaged(values: Iterable[tuple[str, float | None]]) -> dict[str, float]:
    known = defaultdict(list)
    for key, value in values:
        if value is not None and not math.isnan(value):
            known[key].append(value)
    return {key: sum(repeats) / len(repeats) for key, repeats in known.items()}


def planned_samples(log: EvalLog) -> int:
    return len(log.eval.dataset.sample_ids or []) * (log.eval.config.epochs or 1)
