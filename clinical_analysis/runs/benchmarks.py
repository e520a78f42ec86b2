"""From the names in a log to the benchmark and the scorers that they stand for."""

import functools

import clinical_scorers
from clinical_analysis.runs.measures import JURY, RUBRIC, Measure
from clinical_evals.errors import InputError
from clinical_evals.scoring.judge_scorer import JudgeScorer
from clinical_evals.tasks.benchmark import Benchmark
from clinical_evals.tasks.provenance import Provenance
from pancanbench_task.task import PANCANBENCH
from precision_evidence_task.task import PRECISION

_SHIPPED = {benchmark.name: benchmark for benchmark in (PANCANBENCH, PRECISION)}


def benchmark_of(provenance: Provenance) -> Benchmark:
    """A shipped benchmark, or a third party's as its log describes it."""
    return _SHIPPED.get(provenance.benchmark) or Benchmark(
        provenance.benchmark,
        provenance.credit,
        measure_of(provenance).headline.key,
        provenance.licence,
    )


def measure_of(provenance: Provenance) -> Measure:
    for measure in (RUBRIC, JURY):
        if measure.scorer_name == provenance.scorer:
            return measure
    raise InputError(
        f"{provenance.benchmark} is scored by {provenance.scorer}, which this release does "
        "not have. Upgrade clinical-evals."
    )


def scorer_named(name: str, **options: object) -> JudgeScorer | None:
    """Make one of our scorers. A user's own scorer gives None."""
    if name not in clinical_scorers.__all__:
        return None
    scorer: JudgeScorer = getattr(clinical_scorers, name)(**options)
    return scorer


@functools.cache
def default_scorer(name: str) -> JudgeScorer | None:
    """One of our scorers with no options, for its role and its `outcome`."""
    return scorer_named(name)
