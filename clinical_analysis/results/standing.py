"""A run's entry in a leaderboard: its summary, and the figures that only a whole run has."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence

from clinical_analysis.render.notes import notes_between, notes_on
from clinical_analysis.results.comparison.pairs import Outcome, Pair
from clinical_analysis.results.faults import Count, faults, missed_items
from clinical_analysis.results.known_evidence import KnownEvidence
from clinical_analysis.results.losses import MISSED_LABELS, missed_by, shows_retrieval
from clinical_analysis.results.summary import Summary, breakdown, mean_of, summary
from clinical_analysis.runs.results import Run
from clinical_analysis.runs.usage import Usage, total
from clinical_evals.records import Record
from clinical_scorers.arithmetic import FAITHFUL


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
    varying_questions: list[str]


class MissingVotes(Record):
    missing: int
    asked: int


class Standing(Summary):
    system: str
    log: str
    not_told_apart_from: list[str]
    cannot_be_compared_with: list[str]
    notes: list[str]
    groups: dict[str, Summary]
    """By the value of the column that was asked for."""
    missed_items: dict[str, Count]
    """The same, if that column describes rubric items."""
    faults: dict[str, Count]
    missing_votes: dict[str, dict[str, MissingVotes]]
    """By scorer and judge, for the members of a panel that have any missing."""
    missed: dict[str, int]
    """The answers that lack the top rating though a match is known, by where it was lost."""
    shows_retrieval: bool
    """If not, what it retrieved but did not cite counts as `not_retrieved`."""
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


def standing(
    run: Run,
    rivals: Sequence[Run],
    pairs: Sequence[Pair],
    evidence: KnownEvidence | None,
    by: str | None,
) -> Standing:
    """`rivals` are all the runs of its ranking."""

    def others(outcome: Outcome) -> list[str]:
        both = [(p.a, p.b) for p in pairs if p.outcome == outcome and run.system in (p.a, p.b)]
        return [b if a == run.system else a for a, b in both]

    return Standing(
        **dict(summary(run)),
        system=run.system,
        log=run.header.location,
        not_told_apart_from=others("not told apart"),
        cannot_be_compared_with=others("cannot be compared"),
        notes=[*notes_on(run), *notes_between(rivals)],
        groups=breakdown(run, by, rivals) if by else {},
        missed_items=missed_items(run, by) if by else {},
        faults=faults(run),
        missing_votes=_missing_votes(run),
        missed=_missed(run, evidence) if evidence else {},
        shows_retrieval=shows_retrieval(run),
        no_known_evidence=_without_evidence(run, evidence) if evidence else None,
        matched_alone=_matched_alone(run, rivals, evidence) if evidence else None,
        usage=mean_usage(run),
        judging=judging_usage([run]),
        epochs=_epochs(run) if run.epochs > 1 else None,
        draft_items=run.drafts,
        corrected_verdicts=len(run.corrections),
    )


def mean_usage(run: Run) -> Usage:
    """Over the answered questions for which each figure is known."""
    known = defaultdict(list)
    for name, value in (field for result in run.answered for field in result.usage):
        if value is not None:
            known[name].append(value)
    return Usage(**{name: statistics.fmean(values) for name, values in known.items()})


def judging_usage(runs: Sequence[Run]) -> Usage:
    """A run and its corrected copy count once."""
    judged = {run.first_task_id: run.results for run in runs}.values()
    return total([result.judging for results in judged for result in results if result.judging])


def _missing_votes(run: Run) -> dict[str, dict[str, MissingVotes]]:
    tally, found = run.tally(), defaultdict[str, dict[str, MissingVotes]](dict)
    for (scorer, judge), missing in (+tally.votes_missing).items():
        found[scorer][judge] = MissingVotes(missing=missing, asked=tally.votes_asked[scorer, judge])
    return found


def _missed(run: Run, evidence: KnownEvidence) -> dict[str, int]:
    causes = Counter(missed_by(result, evidence) for result in run.results)
    return {cause: causes[cause] for cause in MISSED_LABELS}


def _matched_alone(run: Run, rivals: Sequence[Run], evidence: KnownEvidence) -> int:
    own = {other.system for other in rivals if other.first_task_id == run.first_task_id}
    return sum(
        run.system in found and own.issuperset(found) for found in evidence.matched_by.values()
    )


def _without_evidence(run: Run, evidence: KnownEvidence) -> NoKnownEvidence:
    faithful = mean_of(run.only(evidence.none_known).by_question(FAITHFUL))
    return NoKnownEvidence(n=len(evidence.none_known), graded=faithful.n, faithful=faithful.mean)


def _epochs(run: Run) -> Epochs:
    values = defaultdict(list)
    for result in run.results:
        if (value := result.value_or_zero) is not None:
            values[result.id].append(round(value, 9))
    varying = [id for id, repeats in values.items() if len(set(repeats)) > 1]
    worst = mean_of({id: min(repeats) for id, repeats in values.items()}, run.headline.proportion)
    return Epochs(worst=worst.mean, vary=len(varying), varying_questions=varying)
