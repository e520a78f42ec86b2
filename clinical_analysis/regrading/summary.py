"""What a regraded log holds, and what it still lacks."""

from collections import Counter

from inspect_ai.log import EvalLog

import clinical_scorers
from clinical_analysis.regrading.stopped_runs import answered
from clinical_analysis.runs.results import planned_samples
from clinical_evals.records import Record
from clinical_evals.scoring.gaps import Gap, gap_in, is_graded
from clinical_evals.scoring.run_warnings import RunTally
from clinical_evals.scoring.stored import scores_in


class Regraded(Record):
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
    corrected: int
    """Verdicts that people have overruled."""
    notes: list[str]
    """What is still missing, and what would mend it."""


def summary(run: EvalLog, destination: str) -> Regraded:
    expected = {scorer.name for scorer in run.eval.scorers or []} & {*clinical_scorers.__all__}
    samples = [scores_in(sample) for sample in answered(run)]
    tally, unanswered = RunTally(is_regraded=True), Counter[Gap | None]()
    ungraded, reasons = 0, set[str]()
    for scores in samples:
        tally.add(scores)
        main = next(iter(scores.values()), None)
        if main and not main.values["answered"]:
            unanswered[gap_in(main)] += 1
            continue
        gaps = [scored.grading for scored in scores.values() if not is_graded(scored)]
        reasons.update(grading.why_ungraded() for grading in gaps)
        ungraded += bool(gaps or expected - scores.keys())
    verdicts = (v for scores in samples for each in scores.values() for v in each.grading.verdicts)
    return Regraded(
        log=destination,
        planned=planned_samples(run),
        graded=len(samples) - unanswered.total() - ungraded,
        unanswered=unanswered.total(),
        outages=unanswered[Gap.OUTAGE] + unanswered[Gap.OUTAGE_UNTIL_LIMIT],
        crashes=unanswered[Gap.CRASH],
        ungraded=ungraded,
        unfinished=planned_samples(run) - len(samples),
        reasons=sorted(reasons),
        corrected=sum(bool(verdict.correction) for verdict in verdicts),
        notes=list(tally.warnings(destination)),
    )
