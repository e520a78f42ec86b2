"""From the names in a log to the descriptions that they stand for."""

import functools

import clinical_scorers
from clinical_evals.errors import InputError
from clinical_evals.scoring.description import Description, MainScorer
from clinical_evals.scoring.judge_scorer import Routine
from clinical_evals.tasks.benchmark import Benchmark
from clinical_evals.tasks.provenance import Provenance
from pancanbench_task.task import PANCANBENCH
from precision_evidence_task.task import PRECISION

_SHIPPED = {benchmark.name: benchmark for benchmark in (PANCANBENCH, PRECISION)}


def benchmark_of(provenance: Provenance) -> Benchmark:
    """Ours, or else one from outside, as far as its log describes it."""
    if provenance.benchmark in _SHIPPED:
        return _SHIPPED[provenance.benchmark]
    if not isinstance(main := description_named(provenance.scorer), MainScorer):
        raise InputError(
            f"{provenance.benchmark} is scored by {provenance.scorer}, which this release does "
            "not have. Upgrade clinical-evals."
        )
    return Benchmark(provenance.benchmark, provenance.credit, type(main), provenance.licence)


def routine_named(name: str, **options: object) -> Routine | None:
    """None for a user's own scorer."""
    if name not in clinical_scorers.__all__:
        return None
    routine: Routine = getattr(clinical_scorers, name)(**options)
    return routine


@functools.cache
def description_named(name: str) -> Description | None:
    routine = routine_named(name)
    return routine.description if routine else None
