"""Runs on the same questions, graded in the same way, ranked by their worst case."""

import itertools
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence

from clinical_analysis.logs.columns import questions_by
from clinical_analysis.logs.results import Run
from clinical_analysis.reporting.gaps import with_unanswered_as_zero
from clinical_analysis.reporting.notes import caveat, notes_on
from clinical_analysis.reporting.summary import Summary, summary
from clinical_analysis.statistics.differences import SIGNIFICANT, holm
from clinical_evals.records import Record


class Standing(Summary):
    system: str
    log: str
    not_told_apart_from: list[str]
    notes: list[str]
    groups: dict[str, Summary]
    """By the value of the column that was asked for."""


class Leaderboard(Record):
    benchmark: str
    release: str
    measure: str
    label: str
    scale: int
    """What turns the measure into points out of 100."""
    benchmark_result: bool
    caveat: str | None
    """Such as "5 of 282: not a benchmark result". None for a benchmark result."""
    settings: dict[str, str]
    by: str | None
    standings: list[Standing]


def comparable_groups(runs: Iterable[Run]) -> list[list[Run]]:
    """The runs that may share a ranking, best first."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.ranking].append(run)

    def best_first(run: Run) -> tuple[float, int]:
        # Where the worst cases are level, a wrong answer stands above none.
        known = sum(result.value is not None for result in run.results)
        return -round(statistics.fmean(run.worst_cases().values()), 9), run.planned - known

    def fullest_first(group: list[Run]) -> tuple[object, ...]:
        first = group[0]
        return not first.is_benchmark_result, first.benchmark.name, -len(first.asked), first.ranking

    return [sorted(group, key=best_first) for group in sorted(groups.values(), key=fullest_first)]


def leaderboard(runs: Sequence[Run], by: str | None = None) -> Leaderboard:
    """A run without the column `by` has no groups. `check_column` refuses one that no run has."""
    first, close = runs[0], _close_pairs(runs)
    marked = next(filter(None, map(caveat, runs)), None)
    if not marked and all(run.missing for run in runs):
        marked = "unfinished: not a benchmark result"
    return Leaderboard(
        benchmark=first.provenance.benchmark,
        release=first.provenance.data.release,
        measure=first.headline.key,
        label=first.headline.label,
        scale=first.headline.scale,
        benchmark_result=not marked,
        caveat=marked,
        settings=first.settings() | {"subset": first.provenance.subset},
        by=by,
        standings=[
            Standing(
                **dict(summary(run)),
                system=run.system,
                log=run.header.location,
                not_told_apart_from=[r.system for r in runs if {run.system, r.system} in close],
                notes=notes_on(run),
                groups=_groups(run, runs, by) if by else {},
            )
            for run in runs
        ],
    )


def _groups(run: Run, rivals: Sequence[Run], column: str) -> dict[str, Summary]:
    """A question that a run's file leaves out stays in the group where its rivals have it."""
    groups = questions_by([run, *rivals], column) if questions_by([run], column) else {}
    return {value: summary(run.only(ids)) for value, ids in groups.items()}


def _close_pairs(runs: Sequence[Run]) -> list[set[str]]:
    """Those that cannot be told apart. As in the ranking, an unanswered question is a zero."""
    graded = [run for run in runs if run.by_question(run.headline.key)]
    gaps = {
        (a.system, b.system): gap
        for a, b in itertools.combinations(graded, 2)
        if (gap := with_unanswered_as_zero(a, b)).n
    }
    p_values = holm([gap.p_value for gap in gaps.values()])
    return [set(pair) for pair, p in zip(gaps, p_values, strict=True) if p >= SIGNIFICANT]
