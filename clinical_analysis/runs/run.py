"""A run, as the analyses need it."""

import dataclasses
import functools
import json
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import TypeVar

from inspect_ai.log import EvalLog

from clinical_analysis.runs.benchmarks import CONFIRMED, Headline, Measure
from clinical_analysis.runs.result import Result
from clinical_evals.judging.seating import model_name
from clinical_evals.judging.verdicts import Correction
from clinical_evals.scoring.run_notes import RunTally
from clinical_evals.scoring.stored import Grading
from clinical_evals.tasks.benchmark import Benchmark
from clinical_evals.tasks.provenance import Provenance, is_benchmark_result, is_whole

K = TypeVar("K")


@dataclasses.dataclass(frozen=True)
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
    first_task_id: str
    """The id of its first log. A run and its corrected copy share it."""
    cut_from: "Run | None" = None
    """Set by `only`: the run that these questions were taken from."""

    @property
    def whole(self) -> "Run":
        """The run with all the questions that it was asked."""
        return self.cut_from or self

    @property
    def headline(self) -> Headline:
        return self.measure.headline

    @property
    def judges(self) -> tuple[str, ...]:
        return self.whole.results[0].main.grading.judges

    @property
    def epochs(self) -> int:
        return self.header.eval.config.epochs or 1

    @property
    def planned(self) -> int:
        return len(self.asked) * self.epochs

    @property
    def missing(self) -> int:
        """How many answers an unfinished run lacks."""
        return self.planned - len(self.results)

    @property
    def answered(self) -> list[Result]:
        return [result for result in self.results if result.answer]

    @property
    def answered_at(self) -> list[datetime]:
        """Its samples' times in order. A retried or regraded log's header has later ones."""
        return sorted(result.asked_at for result in self.results)

    @functools.cached_property
    def epochs_by_question(self) -> dict[str, list[Result]]:
        """For every question asked, its results. An unfinished run may have none."""
        epochs: dict[str, list[Result]] = {id: [] for id in self.asked}
        for result in self.results:
            epochs[result.id].append(result)
        return epochs

    @property
    def part_asked(self) -> str | None:
        """Such as "5 of the 282", if `--limit` or `--sample-id` left out some questions."""
        spec = self.header.eval
        return None if is_whole(spec) else f"{len(self.asked)} of the {spec.dataset.samples}"

    @property
    def is_on_benchmark(self) -> bool:
        """Whether it had a known release, in full or as a named subset, with real judges."""
        return is_benchmark_result(self.provenance.data, self.judges, is_whole(self.header.eval))

    @functools.cached_property
    def corrections(self) -> list[Correction]:
        verdicts = (v for r in self.whole.results for v in r.items)
        return [verdict.correction for verdict in verdicts if verdict.correction]

    @property
    def is_complete(self) -> bool:
        return not self.missing and not any(r.is_ungraded or r.is_lost for r in self.results)

    @property
    def ranking(self) -> tuple[str, ...]:
        """A key that is equal for the runs that may share a leaderboard."""
        kind = "benchmark" if self.is_on_benchmark else ""
        return (*self.settings().values(), kind, self.provenance.subset, *sorted(self.asked))

    def settings(self) -> dict[str, str]:
        """What two runs must share to be comparable."""
        return self.whole._settings

    @functools.cached_property
    def _settings(self) -> dict[str, str]:
        # Taken from the scores: `inspect score` leaves the old judges in the header.
        main = [result.main.grading for result in self.results]
        every = [scored.grading for result in self.results for scored in result.scores.values()]
        return {
            "benchmark": self.provenance.benchmark,
            "data": self.provenance.data.sha256[:16],
            **_judging_settings(main),
            "grading": join_distinct(grading.grading for grading in main),
            "evidence": join_distinct(grading.evidence or "none" for grading in main),
            "library": join_distinct(g.library[:16] for g in every if g.library) or "none",
            "private": "yes" if any(grading.private for grading in every) else "no",
        }

    def check_settings(self, scorer: str) -> dict[str, str]:
        """How a scorer's judges were set up, or {} if it did not run."""
        gradings = [r.scores[scorer].grading for r in self.whole.results if scorer in r.scores]
        return _judging_settings(gradings) if gradings else {}

    @functools.cached_property
    def statement_check(self) -> dict[str, str]:
        """The statement check's settings, or {} if the run has no confirmed top rating."""
        has_one = any(r.is_rated and r.statement_check for r in self.whole.results)
        return self.check_settings("citation_check") if has_one else {}

    @functools.cached_property
    def confirmed(self) -> "Run":
        """The same run, with the confirmed top rating as its headline."""
        run = dataclasses.replace(self, measure=self.measure._replace(headline=CONFIRMED, items={}))
        return run.with_results(lambda result: result.confirmed)

    def tally(self) -> RunTally:
        """Its answers without a grade and its missing votes, as they are counted at a run's end."""
        tally = RunTally(is_regraded="regraded_from" in (self.header.eval.metadata or {}))
        for result in self.results:
            tally.add(result.id, {self.measure.scorer_name: result.main, **result.scores})
        return tally

    def by_question(self, value: Callable[[Result], float | None]) -> dict[str, float]:
        """Each question's mean over the epochs in which `value` is known."""
        return average_epochs((result.id, value(result)) for result in self.results)

    def score_key(self, key: str) -> dict[str, float]:
        """A key of the main scorer, by question."""
        return self.by_question(lambda result: result.main.values[key])

    @functools.cached_property
    def graded_values(self) -> dict[str, float]:
        """The headline by question, over the graded answers."""
        return self.by_question(lambda result: result.value)

    @functools.cached_property
    def values_with_zeros(self) -> dict[str, float]:
        """The headline by question, with every unanswered one as zero, whatever the cause."""
        return self.by_question(lambda result: result.value if result.answer else 0)

    @functools.cached_property
    def worst_cases(self) -> dict[str, float]:
        """For every question asked, the lowest headline value that it could have."""
        return self._for_all_asked(lambda result: result.bounds[0], missing=0)

    @functools.cached_property
    def best_cases(self) -> dict[str, float]:
        """For every question asked, the highest that it could have. An empty reply is zero."""
        return self._for_all_asked(lambda r: 0 if r.is_empty else r.bounds[1], self.headline.top)

    def _for_all_asked(self, value: Callable[[Result], float], missing: float) -> dict[str, float]:
        """Each question's mean over its epochs, with `missing` for those that were never run."""
        return {
            id: (sum(map(value, done)) + missing * (self.epochs - len(done))) / self.epochs
            for id, done in self.epochs_by_question.items()
        }

    def with_results(self, change: Callable[[Result], Result]) -> "Run":
        """The same run, with each result changed."""
        return dataclasses.replace(self, results=[change(result) for result in self.results])

    def only(self, questions: Collection[str]) -> "Run":
        """The same run, cut down to these questions. They are in their file's order."""
        asked = {id: columns for id, columns in self.asked.items() if id in questions}
        results = [result for id in asked for result in self.epochs_by_question[id]]
        return dataclasses.replace(self, results=results, asked=asked, cut_from=self.whole)


def _judging_settings(gradings: Sequence[Grading]) -> dict[str, str]:
    return {
        "instructions": join_distinct(grading.prompt_hash for grading in gradings),
        "judges": join_distinct(", ".join(sorted(grading.judges)) for grading in gradings),
        "judge_settings": join_distinct(map(_describe_judge_settings, gradings)),
    }


def _describe_judge_settings(grading: Grading) -> str:
    """Words like "openai/gpt-5.5 with temperature=0.5", which are equal for equal settings."""
    changed = [
        f"{model_name(judge)} with "
        + " ".join(f"{name}={json.dumps(own[name], sort_keys=True)}" for name in sorted(own))
        for judge, own in grading.judge_settings.items()
        if own
    ]
    return ", ".join(sorted(changed)) or "default"


def differing_settings(a: Run, b: Run) -> dict[str, tuple[str, str]]:
    ours, theirs = a.settings(), b.settings()
    return {name: (ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]}


def join_distinct(values: Iterable[str]) -> str:
    return " and ".join(sorted(set(values)))


def average_epochs(values: Iterable[tuple[K, float | None]]) -> dict[K, float]:
    """The mean of each question's known values."""
    known = defaultdict(list)
    for key, value in values:
        if value is not None and not math.isnan(value):
            known[key].append(value)
    return {key: sum(repeats) / len(repeats) for key, repeats in known.items()}


def planned_samples(log: EvalLog) -> int:
    return len(log.eval.dataset.sample_ids or []) * (log.eval.config.epochs or 1)
