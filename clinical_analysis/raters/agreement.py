"""What filled-in sheets say about the judges, and about the scores that they gave."""

import itertools
from collections.abc import Mapping, Sequence

from clinical_analysis.raters import scores
from clinical_analysis.raters.codes import Item, items_by_code
from clinical_analysis.raters.disagreements import Disagreement, disagreements
from clinical_analysis.raters.draw import prefer_corrected
from clinical_analysis.raters.filled_sheet import UNMARKED, Marks
from clinical_analysis.results.statistics.agreement import RaterPair, Ratings, rater_pair
from clinical_analysis.results.statistics.correction import Corrected, Interval, gap_difference
from clinical_analysis.results.statistics.differences import Difference, paired
from clinical_analysis.runs.results import Run
from clinical_evals.judging.verdicts import Verdict
from clinical_evals.records import Record


class ReviewedSystem(Record):
    system: str
    log: str
    judged: float | None
    """The judge's mean over all its graded answers."""
    gap: Difference
    corrected: Corrected


class GapDifference(Interval):
    """A's gap minus B's. Above zero, the judge favours A more than the clinicians do."""

    a: str
    b: str


class Agreement(Record):
    measure: str
    scale: int
    """What turns a score into points out of 100."""
    pairs: list[RaterPair]
    unfilled: dict[str, int]
    """For each sheet, the items left empty."""
    gap: Difference
    """The judge's question scores minus the clinicians' mean, where both are known."""
    corrected: Corrected | None
    """The score that the clinicians would give to all answers. Several systems have one each."""
    systems: list[ReviewedSystem]
    gap_differences: list[GapDifference]
    disagreements: list[Disagreement]

    @property
    def of_the_verdicts(self) -> list[RaterPair]:
        """Each sheet against the verdicts that counted: the majority's, or the only judge's."""
        by_majority = [pair for pair in self.pairs if pair.a == "majority"]
        return by_majority or self.pairs[: len(self.unfilled)]


def agreement_with(runs: Sequence[Run], sheets: Mapping[str, Marks]) -> Agreement:
    """The runs are comparable, and every item of the sheets is from one of them."""
    items, headline = items_by_code(runs), runs[0].headline
    highest = headline.top
    scored = [scores.scores_of(run, sheets.values()) for run in runs]
    pooled = list(itertools.chain(*scored))
    systems = [
        ReviewedSystem(
            system=run.system,
            log=run.header.location,
            judged=scores.judges_mean(own),
            gap=paired(*scores.side_by_side(own), headline.proportion),
            corrected=scores.corrected(own, highest),
        )
        for run, own in zip(runs, scored, strict=True)
    ]
    gaps = [(run.system, scores.gaps(own)) for run, own in zip(runs, scored, strict=True)]
    far = scores.large_gap(pooled, highest)
    return Agreement(
        measure=headline.key,
        scale=headline.scale,
        pairs=_pairs(runs[0].judges, items, sheets),
        unfilled={
            name: sum(m.met is None and not items[code].verdict.rule for code, m in marks.items())
            for name, marks in sheets.items()
        },
        gap=paired(*scores.side_by_side(pooled), headline.proportion),
        corrected=None if systems[1:] else systems[0].corrected,
        systems=systems,
        gap_differences=[
            GapDifference(a=a, b=b, **dict(gap_difference(of_a, of_b, far)))
            for (a, of_a), (b, of_b) in itertools.combinations(gaps, 2)
        ],
        disagreements=[found for run in runs for found in disagreements(run, sheets)],
    )


def agreement_among(runs: Sequence[Run], sheets: Mapping[str, Marks]) -> Agreement | None:
    """The same for the runs that are on the sheets, if any are. Other runs' rows are left out."""
    on_sheets = set(itertools.chain(*sheets.values()))
    reviewed = [run for run in runs if on_sheets and on_sheets & items_by_code([run]).keys()]
    reviewed = prefer_corrected(reviewed)
    ours = items_by_code(reviewed)
    parts = {
        name: part
        for name, marks in sheets.items()
        if (part := {code: mark for code, mark in marks.items() if code in ours})
    }
    return agreement_with(reviewed, parts) if reviewed else None


def _pairs(
    judges: Sequence[str], items: Mapping[str, Item], sheets: Mapping[str, Marks]
) -> list[RaterPair]:
    # No judge voted on an item that a rule settled, and raters would agree on it too easily.
    voted = {(r.id, code): verdict for code, (r, verdict) in items.items() if not verdict.rule}
    panel: dict[str, Ratings] = {
        judge: {key: _vote(judge, verdict) for key, verdict in voted.items()} for judge in judges
    }
    if judges[1:]:
        panel["majority"] = {key: verdict.met for key, verdict in voted.items()}
    clinicians: dict[str, Ratings] = {
        name: {
            (id, code): met
            for id, code in voted
            if (met := marks.get(code, UNMARKED).met) is not None
        }
        for name, marks in sheets.items()
    }
    penalties = frozenset(key for key, verdict in voted.items() if verdict.is_penalty)
    pairs = [
        *itertools.product(panel.items(), clinicians.items()),
        *itertools.combinations(clinicians.items(), 2),
    ]
    return [rater_pair(a, b, penalties) for a, b in pairs]


def _vote(judge: str, verdict: Verdict) -> bool | None:
    return next((vote.met for vote in verdict.votes if vote.seat == judge), None)
