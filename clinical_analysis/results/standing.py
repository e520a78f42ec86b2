"""A run's entry in a leaderboard: its summary, and the figures that only a whole run has."""

import statistics
from collections import defaultdict
from collections.abc import Sequence

from pydantic import Field, computed_field

from clinical_analysis.results.comparison import Comparison, Outcome
from clinical_analysis.results.faults import Count, FaultKind, count_faults, count_missed_items
from clinical_analysis.results.losses import KnownEvidence, Missed, missed_by
from clinical_analysis.results.statistics.estimate import Bounded, mean_of
from clinical_analysis.results.summary import Summary, headline_of, summarise, summarise_groups
from clinical_analysis.runs.result import as_judged
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.usage import Usage, total
from clinical_evals.notes import Note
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


class MissingVotes(Record):
    missing: int
    asked: int


class Standing(Summary):
    system: str
    log: str
    not_told_apart_from: list[str]
    cannot_be_compared_with: list[str]
    caveats: Sequence[Note] = ()
    """What limits its figures. `render.notes.add_notes` words them."""
    groups: dict[str, Summary]
    """By the value of the column that was asked for."""
    missed_items: dict[str, Count]
    """The same, if that column describes rubric items."""
    faults: dict[FaultKind, Count]
    missing_votes: dict[str, dict[str, MissingVotes]]
    """By scorer and judge, for the members of a panel that have any missing."""
    missed_questions: dict[Missed, list[str]] = Field(exclude=True)
    """The answers that lack the top rating though a match is known, by where it was lost."""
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

    @computed_field  # type: ignore[prop-decorator]
    @property
    def notes(self) -> list[str]:
        return [str(note) for note in self.caveats]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def missed(self) -> dict[Missed, int]:
        return {cause: len(ids) for cause, ids in self.missed_questions.items()}


def standing(
    run: Run,
    rivals: Sequence[Run],
    pairs: Sequence[Comparison],
    evidence: KnownEvidence | None,
    by: str | None,
) -> Standing:
    """Sum up a run among `rivals`, which are all the runs of its ranking."""

    def others(*outcomes: Outcome) -> list[str]:
        both = [(p.a, p.b) for p in pairs if p.outcome in outcomes and run.system in (p.a, p.b)]
        return [b if a == run.system else a for a, b in both]

    causes = [(missed_by(r, evidence), r.id) for r in run.results if evidence]
    finders = list(evidence.matched_by.values()) if evidence else []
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
        missed_questions={m: [id for cause, id in causes if cause is m] for m in Missed if causes},
        shows_retrieval=any(result.unused_sources for result in run.results),
        no_known_evidence=_without_evidence(run, evidence) if evidence else None,
        matched_alone=finders.count([run.system]) if evidence else None,
        usage=mean_usage(run),
        judging=judging_usage([run]),
        epochs=_epochs(run) if run.epochs > 1 else None,
        draft_items=len({(result.id, id) for result in run.results for id in result.draft_items}),
        corrected_verdicts=len(run.corrections),
        uncorrected=headline_of(run.decided_by(as_judged)) if run.corrections else None,
    )


def mean_usage(run: Run) -> Usage:
    """The system's own use for an answer, over the answers for which each figure is known."""
    known = defaultdict(list)
    for name, value in (field for result in run.answered for field in result.usage):
        if value is not None:
            known[name].append(value)
    return Usage(**{name: statistics.fmean(values) for name, values in known.items()})


def judging_usage(runs: Sequence[Run]) -> Usage:
    return total([result.judging for run in runs for result in run.results if result.judging])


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
    values = defaultdict(list)
    for result in run.results:
        if (value := result.value_or_zero) is not None:
            values[result.id].append(round(value, 9))
    vary = sum(len(set(repeats)) > 1 for repeats in values.values())
    worst = mean_of({id: min(repeats) for id, repeats in values.items()}, run.headline.proportion)
    return Epochs(worst=worst.mean, vary=vary)
