"""Runs on the same questions, graded in the same way, ranked by their worst case."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence

from clinical_analysis.render.notes import caveat
from clinical_analysis.results.comparison.pairs import Pair, pairs
from clinical_analysis.results.comparison.verdict import (
    confirmed_verdict,
    statement_check_mismatch,
)
from clinical_analysis.results.known_evidence import KnownEvidence, known_evidence
from clinical_analysis.results.standing import Standing, judging_usage, standing
from clinical_analysis.runs.results import Run
from clinical_analysis.runs.usage import Usage
from clinical_evals.records import Record


class Leaderboard(Record):
    benchmark: str
    title: str
    """The benchmark's name, or that of the user's own file."""
    release: str
    measure: str
    label: str
    scale: int
    """What turns the measure into points out of 100."""
    benchmark_result: bool
    caveat: str | None
    """Such as "asked 5 of the 282 questions: not a benchmark result". None for one that is."""
    settings: dict[str, str]
    by: str | None
    standings: list[Standing]
    pairs: list[Pair]
    confirmed_verdict: str | None
    """A sentence, if another system leads the first by the confirmed top rating."""
    evidence: KnownEvidence | None
    """For a benchmark that asks for a matching study."""
    judging: Usage
    """The judges' total for all its runs."""


def comparable_groups(runs: Iterable[Run]) -> list[list[Run]]:
    """The runs that may share a ranking, best first."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.ranking].append(run)

    def fullest_first(group: list[Run]) -> tuple[object, ...]:
        first, benchmark = group[0], group[0].provenance.benchmark
        return not first.is_benchmark_result, benchmark, -len(first.asked), first.ranking

    return [_best_first(group) for group in sorted(groups.values(), key=fullest_first)]


def _best_first(runs: Sequence[Run]) -> list[Run]:
    """Ties are broken by the confirmed top rating, and then by the number of graded answers."""
    checked = [run for run in runs if run.statement_check]
    by_confirmed = bool(checked) and not statement_check_mismatch(*checked)

    def worst_case(run: Run) -> float:
        return round(statistics.fmean(run.worst_cases().values()), 9)

    def place(run: Run) -> tuple[float, float, int]:
        known = sum(result.value is not None for result in run.results)
        confirmed = worst_case(run.confirmed) if by_confirmed else 0
        return -worst_case(run), -confirmed, run.planned - known

    return sorted(runs, key=place)


def leaderboard(
    runs: Sequence[Run], by: str | None = None, all_runs: Sequence[Run] = ()
) -> Leaderboard:
    """`all_runs` are those of the whole report, which can make more matching studies known."""
    first, tested = runs[0], pairs(runs)
    # The uncorrected runs' caveat comes first, since a corrected one is marked by its name.
    marked = caveat(min(runs, key=lambda run: bool(run.corrections)))
    if not marked and all(run.missing for run in runs):
        marked = "unfinished: not a benchmark result"
    # Another ranking's corrections must not move this one's figures.
    elsewhere = [run for run in all_runs if not run.corrections and run.ranking != first.ranking]
    evidence = known_evidence(first, [*runs, *elsewhere])
    return Leaderboard(
        benchmark=first.provenance.benchmark,
        title=first.benchmark.name,
        release=first.provenance.data.release,
        measure=first.headline.key,
        label=first.headline.label,
        scale=first.headline.scale,
        benchmark_result=not marked,
        caveat=marked,
        settings=first.settings() | {"subset": first.provenance.subset},
        by=by,
        standings=[standing(run, runs, tested, evidence, by) for run in runs],
        pairs=tested,
        confirmed_verdict=_confirmed_verdict(runs),
        evidence=evidence,
        judging=judging_usage(runs),
    )


def _confirmed_verdict(runs: Sequence[Run]) -> str | None:
    """About the first run and the best of the others by the confirmed top rating."""
    first, *others = runs
    others = [run for run in others if run.first_task_id != first.first_task_id]
    rivals = [run for run in others if not statement_check_mismatch(first, run)]
    best = max(rivals, key=lambda run: sum(run.confirmed.worst_cases().values()), default=None)
    return confirmed_verdict(first, best) if best else None
