"""Runs on the same questions, graded in the same way, ranked by their worst case."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from clinical_analysis.results.comparison import (
    Comparison,
    compare_pairs,
    compare_runs,
    equal_length_difference,
    share_statement_check,
)
from clinical_analysis.results.losses import KnownEvidence, known_evidence
from clinical_analysis.results.standing import Standing, judging_usage, standing
from clinical_analysis.results.statistics.estimate import EstimatedDifference
from clinical_analysis.results.summary import Summary, summarise_groups
from clinical_analysis.runs.columns import questions_by
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import Usage
from clinical_evals.notes import Note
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
    caveat: str | None = None
    """Why it is not a benchmark result. `render.notes.add_notes` words it."""
    settings: dict[str, str]
    by: str | None
    standings: list[Standing]
    pairs: list[Comparison]
    """Each system that has any grade, against each that ranks below it."""
    confirmed_pair: Comparison | None
    """The first system against the best of the others, by the confirmed top rating."""
    at_equal_length: EstimatedDifference | None
    """The first system minus the second, as if their answers were as long."""
    evidence: KnownEvidence | None
    """For a benchmark that asks for a matching study."""
    judging: Usage
    """The judges' total for all its runs."""

    @property
    def notes(self) -> list[Note]:
        """The notes on all its systems, each once, worst first."""
        notes = dict.fromkeys(note for standing in self.standings for note in standing.caveats)
        return sorted(notes, key=lambda note: note.rank)


class Breakdown(NamedTuple):
    """A leaderboard's results by the values of one column."""

    name: str
    """The name of its figure."""
    column: str
    by_system: Sequence[Mapping[str, Summary]]
    """In the order of the ranking, each system's summary for each of the column's values."""

    @property
    def values(self) -> list[str]:
        return list(dict.fromkeys(value for groups in self.by_system for value in groups))


def comparable_groups(runs: Sequence[Run]) -> list[list[Run]]:
    """The runs that may share a ranking, best first. A corrected run takes its original's place."""
    corrected = {(run.first_task_id, run.ranking) for run in runs if run.corrections}
    groups = defaultdict(list)
    for run in runs:
        if run.corrections or (run.first_task_id, run.ranking) not in corrected:
            groups[run.ranking].append(run)

    def fullest_first(group: list[Run]) -> tuple[object, ...]:
        first, benchmark = group[0], group[0].provenance.benchmark
        return not first.is_on_benchmark, benchmark, -len(first.asked), first.ranking

    return [_best_first(group) for group in sorted(groups.values(), key=fullest_first)]


def leaderboard(
    runs: Sequence[Run], by: str | None = None, all_runs: Iterable[Run] = ()
) -> Leaderboard:
    """Rank one of the `comparable_groups`. The report's other runs can make more studies known."""
    first, pairs = runs[0], compare_pairs(runs)
    # Another ranking's corrections must not move this one's figures.
    elsewhere = [run for run in all_runs if not run.corrections and run.ranking != first.ranking]
    evidence = known_evidence(first, [*runs, *elsewhere])
    graded = [run for run in runs if run.graded_values]
    is_finished = not all(run.missing for run in runs)
    return Leaderboard(
        benchmark=first.provenance.benchmark,
        title=first.benchmark.name,
        release=first.provenance.data.release,
        measure=first.headline.key,
        label=first.headline.label,
        scale=first.headline.scale,
        benchmark_result=is_finished and all(run.is_benchmark_result for run in runs),
        settings=first.settings() | {"subset": first.provenance.subset},
        by=by,
        standings=[standing(run, runs, pairs, evidence, by) for run in runs],
        pairs=pairs,
        confirmed_pair=_confirmed_pair(graded, pairs) if graded else None,
        at_equal_length=equal_length_difference(*graded[:2]) if graded[1:] else None,
        evidence=evidence,
        judging=judging_usage(runs),
    )


def breakdowns(runs: Sequence[Run], board: Leaderboard) -> list[Breakdown]:
    """The results by topic, and by the column that was asked for."""
    groups = [standing.groups for standing in board.standings]
    is_by_topic = board.by and questions_by(runs, board.by) == questions_by(runs, "topic")
    topics = groups if is_by_topic else [summarise_groups(run, "topic") for run in runs]
    found = [Breakdown("topics", "topic", topics)]
    if board.by and not is_by_topic:
        found.append(Breakdown("groups", board.by, groups))
    return [each for each in found if each.values]


def _best_first(runs: Sequence[Run]) -> list[Run]:
    """Ties are broken by the confirmed top rating, and then by the number of graded answers."""
    checked = [run for run in runs if run.statement_check]
    by_confirmed = bool(checked) and share_statement_check(*checked)

    def place(run: Run) -> tuple[float, float, int]:
        known = sum(result.value is not None for result in run.results)
        confirmed = _worst_case(run.confirmed) if by_confirmed else 0
        return -_worst_case(run), -confirmed, run.planned - known

    return sorted(runs, key=place)


def _worst_case(run: Run) -> float:
    return round(statistics.fmean(run.worst_cases.values()), 9)


def _confirmed_pair(runs: Sequence[Run], pairs: Sequence[Comparison]) -> Comparison | None:
    """It is tested at the same level as those two runs are on the headline."""
    first, *others = runs
    if not (rivals := [run.confirmed for run in others if share_statement_check(first, run)]):
        return None
    rival = max(rivals, key=_worst_case)
    alpha = next(pair.alpha for pair in pairs if pair.b == rival.system)
    return compare_runs(first.confirmed, rival, alpha)
