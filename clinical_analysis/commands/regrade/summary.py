"""What a regraded log holds, and what it still lacks."""

from collections import Counter

from inspect_ai.log import EvalLog

from clinical_analysis.commands.regrade.work import Work, answered
from clinical_analysis.logs.results import planned_samples
from clinical_analysis.logs.runs import scores_of
from clinical_evals.records import Record
from clinical_evals.tasks.tally import Silence, silence_of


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


def summary(run: EvalLog, destination: str, work: Work) -> Regraded:
    samples = [scores_of(sample, destination) for sample in answered(run)]
    silences: Counter[Silence] = Counter()
    ungraded, reasons = 0, set[str]()
    for scores in samples:
        main = scores.get(work.main.name)
        if main and not main.values["answered"]:
            silences[silence_of(main.grading.answer)] += 1
            continue
        gaps = [scored.grading for scored in scores.values() if scored.values["graded"] == 0]
        reasons.update(grading.why_ungraded() for grading in gaps)
        ungraded += bool(gaps or work.routines.keys() - scores.keys())
    return Regraded(
        log=destination,
        planned=planned_samples(run),
        graded=len(samples) - silences.total() - ungraded,
        unanswered=silences.total(),
        outages=silences["outage"] + silences["outage_until_limit"],
        crashes=silences["crash"],
        ungraded=ungraded,
        unfinished=planned_samples(run) - len(samples),
        reasons=sorted(reasons),
    )
