"""Runs on the same questions, graded in the same way, ranked by their worst case."""

import dataclasses
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any

from pydantic import Field

from clinical_analysis.results import comparison
from clinical_analysis.results.comparison import Comparison, Outcome
from clinical_analysis.results.faults import Count, Counts, count_faults, count_missed_items
from clinical_analysis.results.losses import KnownEvidence, Missed, known_evidence, missed_by
from clinical_analysis.results.statistics.estimate import Bounded, EstimatedDifference, mean_of
from clinical_analysis.results.summary import Summary, headline_of, summarise, summarise_groups
from clinical_analysis.runs import usage
from clinical_analysis.runs.result import Result, as_judged
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import Usage
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.problems import Note
from clinical_evals.records import Record
from clinical_evals.tasks.provenance import model_under_test, same_provider
from clinical_scorers.arithmetic import FAITHFUL, majority


class NoKnownEvidence(Record):
    n: int
    """The questions with no known match."""
    graded: int
    """How many of them are graded: the denominator of `faithful`."""
    faithful: float


class Epochs(Record):
    """With unanswered questions as zero, so that a system cannot look steadier by failing."""

    worst: float
    """The mean of each question's lowest value."""
    vary: int


class MissingVotes(Record):
    missing: int
    asked: int


class Standing(Summary):
    """A run's entry in a leaderboard: its summary, and the figures that only a whole run has."""

    system: str
    log: str
    not_told_apart_from: list[str]
    cannot_be_compared_with: list[str]
    caveats: Sequence[Note] = ()
    notes: Sequence[str] = ()
    """What limits its figures, as records and as text. `render.notes.add_notes` words them."""
    groups: dict[str, Summary]
    """By the value of the column that was asked for."""
    missed_items: dict[str, Count]
    """The same, if that column describes rubric items."""
    faults: Counts
    missing_votes: dict[str, dict[str, MissingVotes]]
    """By scorer and judge, for the members of a panel that have any missing."""
    missed: dict[Missed, int]
    """The answers that lack the top rating though a match is known, by where it was lost."""
    missed_questions: dict[Missed, list[str]] = Field(exclude=True)
    shows_retrieval: bool
    """Whether it gave more sources than it cited. If not, what it retrieved is not known."""
    no_known_evidence: NoKnownEvidence | None
    matched_alone: int | None
    """The questions that no other system matched."""
    usage: Usage
    """The system's own mean for an answer."""
    judging: Usage
    """The judges' total."""
    epochs: Epochs | None
    draft_items: int
    corrected_verdicts: int
    uncorrected: Bounded | None
    """The headline by the judges' own verdicts, if people corrected any."""
    without_own_provider: Bounded | None
    """The headline by the jurors of other providers than the system's."""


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
    started: datetime
    """When its first run began, which tells the rankings of an edited rubric apart."""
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

    @property
    def notes(self) -> list[Note]:
        """The notes on all its systems, each once, worst first."""
        notes = dict.fromkeys(note for standing in self.standings for note in standing.caveats)
        return sorted(notes, key=lambda note: note.rank)

    @property
    def group_names(self) -> list[str]:
        return list(dict.fromkeys(name for standing in self.standings for name in standing.groups))

    def by_system(self, field: str) -> dict[str, Any]:
        """A field of each standing, by its system's name."""
        return {standing.system: getattr(standing, field) for standing in self.standings}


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
    first, graded = runs[0], [run for run in runs if run.graded_values]
    pairs = comparison.compare_pairs(graded)
    # Another ranking's corrections must not move this one's figures.
    elsewhere = [run for run in all_runs if not run.corrections and run.ranking != first.ranking]
    evidence = known_evidence(first, [*runs, *elsewhere])
    is_as_run = not all(run.missing for run in runs) and not any(run.corrections for run in runs)
    return Leaderboard(
        benchmark=first.provenance.benchmark,
        title=first.benchmark.name,
        release=first.provenance.data.release,
        measure=first.headline.key,
        label=first.headline.label,
        scale=first.headline.scale,
        benchmark_result=first.is_on_benchmark and is_as_run,
        started=min(run.answered_at[0] for run in runs),
        settings=first.settings() | {"subset": first.provenance.subset},
        by=by,
        standings=[_standing(run, runs, pairs, evidence, by) for run in runs],
        pairs=pairs,
        confirmed_pair=_confirmed_pair(graded, pairs) if pairs else None,
        at_equal_length=comparison.equal_length_difference(*graded[:2]) if pairs else None,
        evidence=evidence,
        judging=_judging(runs),
    )


def _best_first(runs: Sequence[Run]) -> list[Run]:
    """Ties are broken by the confirmed top rating, and then by the number of graded answers."""
    checked = [run for run in runs if run.statement_check]
    by_confirmed = bool(checked) and comparison.share_statement_check(*checked)

    def place(run: Run) -> tuple[float, float, int]:
        known = sum(result.value is not None for result in run.results)
        confirmed = _worst_case(run.confirmed) if by_confirmed else 0
        return -_worst_case(run), -confirmed, run.planned - known

    return sorted(runs, key=place)


def _worst_case(run: Run) -> float:
    return round(statistics.fmean(run.worst_cases.values()), 9)


def _confirmed_pair(runs: Sequence[Run], pairs: Sequence[Comparison]) -> Comparison | None:
    """The confirmed top rating is tested at the same level as those runs are on the headline."""
    first, *others = runs
    rivals = [run.confirmed for run in others if comparison.share_statement_check(first, run)]
    if not rivals:
        return None
    rival = max(rivals, key=_worst_case)
    alpha = next(pair.alpha for pair in pairs if pair.b == rival.system)
    return comparison.compare_runs(first.confirmed, rival, alpha)


def _standing(
    run: Run,
    rivals: Sequence[Run],
    pairs: Sequence[Comparison],
    evidence: KnownEvidence | None,
    by: str | None,
) -> Standing:
    def others(*outcomes: Outcome) -> list[str]:
        both = [(p.a, p.b) for p in pairs if p.outcome in outcomes and run.system in (p.a, p.b)]
        return [b if a == run.system else a for a, b in both]

    causes = [(missed_by(r, evidence), r.id) for r in run.results if evidence]
    missed = {m: [id for cause, id in causes if cause is m] for m in Missed if evidence}
    return Standing(
        **dict(summarise(run)),
        system=run.system,
        log=run.header.location,
        not_told_apart_from=others(Outcome.NOT_TOLD_APART, Outcome.UNCONFIRMED),
        cannot_be_compared_with=others(Outcome.UNDECIDED),
        groups=summarise_groups(run, by, rivals) if by else {},
        missed_items=count_missed_items(run, by) if by else {},
        faults=count_faults(run.results),
        missing_votes=_missing_votes(run),
        missed={cause: len(ids) for cause, ids in missed.items()},
        missed_questions=missed,
        shows_retrieval=any(result.unused_sources for result in run.results),
        no_known_evidence=_without_evidence(run, evidence) if evidence else None,
        matched_alone=[*evidence.matched_by.values()].count([run.system]) if evidence else None,
        usage=usage.mean([result.usage for result in run.answered]),
        judging=_judging([run]),
        epochs=_epochs(run) if run.epochs > 1 else None,
        draft_items=len({(result.id, id) for result in run.results for id in result.draft_items}),
        corrected_verdicts=len(run.corrections),
        uncorrected=_headline_by(run, as_judged) if run.corrections else None,
        without_own_provider=_without_own_provider(run),
    )


def _judging(runs: Sequence[Run]) -> Usage:
    return usage.total([result.judging for run in runs for result in run.results if result.judging])


def _missing_votes(run: Run) -> dict[str, dict[str, MissingVotes]]:
    tally, found = run.tally(), defaultdict[str, dict[str, MissingVotes]](dict)
    for (scorer, judge), questions in tally.votes_missing.items():
        asked = tally.votes_asked[scorer, judge]
        found[scorer][judge] = MissingVotes(missing=len(questions), asked=asked)
    return found


def _without_evidence(run: Run, evidence: KnownEvidence) -> NoKnownEvidence:
    faithful = mean_of(run.only(evidence.none_known).score_key(FAITHFUL))
    return NoKnownEvidence(n=len(evidence.none_known), graded=faithful.n, faithful=faithful.mean)


def _epochs(run: Run) -> Epochs:
    values = defaultdict(set)
    for result in run.results:
        if (value := result.value if result.answer else 0) is not None:
            values[result.id].add(round(value, 9))
    worst = mean_of({id: min(own) for id, own in values.items()}, run.headline.proportion)
    return Epochs(worst=worst.mean, vary=sum(len(own) > 1 for own in values.values()))


def _without_own_provider(run: Run) -> Bounded | None:
    own = same_provider(model_under_test(run.header.eval), run.judges)
    if run.measure.role != "jurors" or not own or len(own) == len(run.judges):
        return None

    def by_the_others(verdict: Verdict) -> Verdict:
        others = [vote.met for vote in verdict.votes if vote.seat not in own]
        return verdict if verdict.rule else verdict.model_copy(update={"met": majority(others)})

    return _headline_by(run, by_the_others)


def _headline_by(run: Run, decide: Callable[[Verdict], Verdict]) -> Bounded:
    """The headline that the run would have if `decide` changed its verdicts."""

    def score_again(result: Result) -> Result:
        bounds = run.measure.bounds([decide(item) for item in result.items])
        return dataclasses.replace(result, bounds=bounds) if result.answer else result

    return headline_of(run.with_results(score_again))
