"""A run and its answers, as the analyses need them."""

import dataclasses
import functools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from inspect_ai.log import EvalLog

from clinical_analysis.runs.judge_settings import described_settings
from clinical_analysis.runs.measures import CONFIRMED, Headline, Measure
from clinical_analysis.runs.same_work import is_same_work, work_keys
from clinical_analysis.runs.usage import Usage
from clinical_evals.judging.verdicts import Correction, Verdict
from clinical_evals.scoring.gaps import Gap, gap_in, is_graded
from clinical_evals.scoring.run_warnings import RunTally
from clinical_evals.scoring.stored import Grading, Scored
from clinical_evals.sources.citation import Citation
from clinical_evals.sources.source import Source, is_gap
from clinical_evals.tasks.benchmark import Benchmark
from clinical_evals.tasks.provenance import (
    Provenance,
    is_benchmark_result,
    is_whole,
    model_under_test,
)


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
    expected_sources: Sequence[str]
    item_columns: Mapping[str, Mapping[str, str]]
    """By item id, the columns of the user's rubric that describe items."""
    draft_items: Sequence[str]
    usage: Usage
    judging: Usage | None
    """None if no judge replied."""
    was_edited: bool
    """Whether Inspect's `edit_score` changed a score. `scores` are as they were before that."""
    gap: Gap | None
    """Why it is not graded."""

    @property
    def value(self) -> float | None:
        """The exact headline value, if it is known."""
        worst, best = self.bounds
        return worst if worst == best else None

    @property
    def value_or_zero(self) -> float | None:
        """Zero if it is unanswered, and None only if it is ungraded."""
        return self.value if self.answer else 0

    @property
    def is_empty(self) -> bool:
        """Whether the system's reply was empty, as opposed to lost to an outage."""
        return self.gap is Gap.EMPTY

    @property
    def confirmed(self) -> "Result":
        """The same result, with the bounds of the confirmed top rating."""
        check, (worst, best) = self.having("confirmed"), self.bounds
        value = check.values["confirmed"] if check else math.nan
        bounds = (0, best) if math.isnan(value) else (worst * value, best * value)
        gap = self.gap or (gap_in(check) if check else Gap.UNDECIDED)
        return dataclasses.replace(self, bounds=bounds, gap=gap)

    @property
    def words(self) -> int:
        return len(self.answer.split())

    def having(self, key: str) -> Scored | None:
        """The score that has this key, from whichever scorer gives it."""
        return next((s for s in (self.main, *self.scores.values()) if key in s.values), None)

    @property
    def sources(self) -> Sequence[Citation]:
        """The sources that it cites, and then those that only its reference list has."""
        answer = (self.having("cited") or self.main).grading.answer
        return (*answer.sources, *answer.uncited)

    @property
    def unused_sources(self) -> list[Source]:
        """The sources that the solver attached, and that the answer neither cites nor lists."""
        used = [work_keys(source) for source in self.sources] if self.attached else []
        given = ((source, work_keys(source)) for source in self.attached if not is_gap(source))
        return [source for source, keys in given if not any(is_same_work(keys, u) for u in used)]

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
    first_task_id: str
    """The id of its first log. A run and its corrected copy share it."""
    whole_run: "Run | None" = None
    """Set by `only`: the run that these questions were taken from."""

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
    def model_under_test(self) -> str:
        return model_under_test(self.header.eval)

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
    def part_asked(self) -> str | None:
        """Such as "5 of the 282", if `--limit` or `--sample-id` left out some questions."""
        spec = self.header.eval
        return None if is_whole(spec) else f"{len(self.asked)} of the {spec.dataset.samples}"

    @property
    def is_benchmark_result(self) -> bool:
        data, whole = self.provenance.data, is_whole(self.header.eval)
        return is_benchmark_result(data, self.judges, whole) and not self.corrections

    @functools.cached_property
    def corrections(self) -> list[Correction]:
        verdicts = (v for r in (self.whole_run or self).results for v in r.main.grading.verdicts)
        return [verdict.correction for verdict in verdicts if verdict.correction]

    @property
    def drafts(self) -> int:
        """How many of its rubric's items are model-written and unchecked."""
        return len({(result.id, item) for result in self.results for item in result.draft_items})

    @property
    def is_complete(self) -> bool:
        return not self.missing and not any(result.is_ungraded for result in self.results)

    @property
    def ranking(self) -> tuple[str, ...]:
        """A key that is equal for the runs that may share a leaderboard."""
        kind = "benchmark result" if self.is_benchmark_result else ""
        return (*self.settings().values(), kind, self.provenance.subset, *sorted(self.asked))

    def settings(self) -> dict[str, str]:
        """What two runs must share to be comparable."""
        # Taken from the scores: `inspect score` leaves the old judges in the header.
        main = [result.main.grading for result in self.results]
        every = [scored.grading for result in self.results for scored in result.scores.values()]
        return {
            "benchmark": self.provenance.benchmark,
            "data": self.provenance.data.sha256[:16],
            **self._judging_settings(main),
            "grading": joined(grading.grading for grading in main),
            "evidence": joined(grading.evidence or "none" for grading in main),
            "library": joined(g.library[:16] for g in every if g.library) or "none",
            "private": "yes" if any(grading.private for grading in every) else "no",
        }

    @functools.cached_property
    def statement_check(self) -> dict[str, str]:
        """The statement check's settings, or {} if the run has no confirmed top rating."""
        checks = [result.having("confirmed") for result in (self.whole_run or self).results]
        gradings = [check.grading for check in checks if check]
        return self._judging_settings(gradings) if gradings and self.measure.ratings else {}

    def _judging_settings(self, gradings: Sequence[Grading]) -> dict[str, str]:
        seated = (self.header.eval.model_roles or {}).get(self.measure.role, [])
        return {
            "instructions": joined(grading.instructions for grading in gradings),
            "judges": joined(", ".join(sorted(grading.judges)) for grading in gradings),
            "judge_settings": joined(described_settings(gradings, seated)),
        }

    @functools.cached_property
    def confirmed(self) -> "Run":
        """The same run, with the confirmed top rating as its headline."""
        measure = self.measure._replace(headline=CONFIRMED)
        return dataclasses.replace(
            self, measure=measure, results=[result.confirmed for result in self.results]
        )

    def tally(self) -> RunTally:
        """Its gaps and missing votes, as they are counted at a run's end."""
        tally = RunTally(is_regraded="regraded_from" in (self.header.eval.metadata or {}))
        for result in self.results:
            tally.add({self.measure.name: result.main, **result.scores})
        return tally

    def by_question(self, key: str) -> dict[str, float]:
        """A score key's known values, with each question's epochs averaged."""
        if key == self.headline.key:
            return averaged((result.id, result.value) for result in self.results)
        scores = ((result.id, result.having(key)) for result in self.results)
        return averaged((id, scored.values[key]) for id, scored in scores if scored)

    def with_zeros(self) -> dict[str, float]:
        """The known headline values by question, with unanswered ones as zero."""
        return averaged((result.id, result.value_or_zero) for result in self.results)

    def worst_cases(self) -> dict[str, float]:
        """For every question asked, the lowest headline value that it could have."""
        return self._for_all_asked(lambda result: result.bounds[0], missing=0)

    def best_cases(self) -> dict[str, float]:
        return self._for_all_asked(lambda result: result.bounds[1], self.headline.top)

    def ceilings(self) -> dict[str, float]:
        """The best cases for a comparison, in which an empty reply is always zero."""
        return self._for_all_asked(lambda r: 0 if r.is_empty else r.bounds[1], self.headline.top)

    def _for_all_asked(self, value: Callable[[Result], float], missing: float) -> dict[str, float]:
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


def differing_settings(a: Run, b: Run) -> dict[str, tuple[str, str]]:
    ours, theirs = a.settings(), b.settings()
    return {name: (ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]}


def joined(values: Iterable[str]) -> str:
    return " and ".join(sorted(set(values)))


def averaged(values: Iterable[tuple[str, float | None]]) -> dict[str, float]:
    """The mean of each key's known values."""
    known = defaultdict(list)
    for key, value in values:
        if value is not None and not math.isnan(value):
            known[key].append(value)
    return {key: sum(repeats) / len(repeats) for key, repeats in known.items()}


def planned_samples(log: EvalLog) -> int:
    return len(log.eval.dataset.sample_ids or []) * (log.eval.config.epochs or 1)
