"""What a regraded log holds, and what it still lacks."""

from collections import Counter

from inspect_ai.log import EvalLog

import clinical_scorers
from clinical_analysis.regrading.stopped_runs import answered
from clinical_analysis.runs.run import planned_samples
from clinical_evals.notes import Note
from clinical_evals.problems import Cause
from clinical_evals.records import Record
from clinical_evals.scoring.run_notes import RunTally
from clinical_evals.scoring.stored import scores_in


class Regraded(Record):
    """The counts of a regraded log's answers."""

    log: str
    planned: int
    graded: int
    unanswered: int
    outages: int
    """Those of the unanswered for which the model's provider was down."""
    crashes: int
    """Those of the unanswered on which the solver raised an error."""
    ungraded: int
    unfinished: int
    """Questions that the run never got to answer."""
    reasons: list[str]
    """Why answers have no grade, in the judges' and the solver's own words."""
    corrected: int
    """Verdicts that people have overruled."""
    notes: list[Note]
    """What is still missing, and what would mend it."""


def summarise(run: EvalLog, destination: str) -> Regraded:
    """Count the answers of a log that has been written to `destination`."""
    expected = {scorer.name for scorer in run.eval.scorers or []} & {*clinical_scorers.__all__}
    tally, unanswered = RunTally(is_regraded=True), Counter[Cause | None]()
    graded = corrected = 0
    for sample in answered(run):
        scores = scores_in(sample)
        tally.add(str(sample.id), scores)
        if main := next(iter(scores.values()), None):
            corrected += sum(bool(verdict.correction) for verdict in main.grading.verdicts)
            unanswered[main.cause] += not main.values["answered"]
        graded += expected <= scores.keys() and all(each.is_graded for each in scores.values())
    return Regraded(
        log=destination,
        planned=planned_samples(run),
        graded=graded,
        unanswered=unanswered.total(),
        outages=unanswered[Cause.OUTAGE] + unanswered[Cause.OUTAGE_UNTIL_LIMIT],
        crashes=unanswered[Cause.CRASH],
        ungraded=tally.answers - graded - unanswered.total(),
        unfinished=planned_samples(run) - tally.answers,
        reasons=sorted({detail for each in tally.ungraded.values() for _, detail in each}),
        corrected=corrected,
        notes=tally.notes(destination),
    )
