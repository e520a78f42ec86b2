"""What a reader must know about a run before trusting its figures."""

import math
import shlex
from collections.abc import Iterator

from clinical_analysis.logs.results import Run
from clinical_evals.scoring.run_warnings import CAUTIONS
from clinical_evals.tasks.provenance import is_whole, judge_warnings


def caveat(run: Run) -> str | None:
    """Why a run is not a benchmark result, or None if it is one."""
    if run.is_benchmark_result:
        return None
    if not is_whole(run.header.eval):
        return f"{len(run.asked)} of {run.header.eval.dataset.samples}: not a benchmark result"
    return "not a benchmark result"


def notes_on(run: Run) -> list[str]:
    return [
        *_on_gaps(run),
        *judge_warnings(run.measure.role, run.system, run.judges, run.maker),
        *_cautions(run),
        *_on_undecided_facts(run),
    ]


def _on_gaps(run: Run) -> Iterator[str]:
    retry = f"`inspect eval-retry {shlex.quote(run.header.location)}`"
    if run.missing:
        yield f"The run of {run.system} is unfinished: {run.missing} answers are missing."
    if down := sum(result.main.grading.answer.outage for result in run.results):
        yield (
            f"{run.system}: {down} of {run.planned} questions are unanswered because its provider "
            f"was down. {retry} asks them again."
        )
    if any(r.value is not None and r.main.values["graded"] != 1 for r in run.results):
        yield (
            "An ungraded answer is part of the result where no missing verdict could change its "
            f"{run.headline.label.lower()}."
        )
    if all(result.value is None for result in run.results):
        yield f"Nothing of {run.system} is graded, so it is not compared."


def _cautions(run: Run) -> Iterator[str]:
    for caution in CAUTIONS:
        count = sum(caution.applies(result.main) for result in run.results)
        if told := caution.warning(count, len(run.results)):
            yield f"{run.system}: {told}"


def _on_undecided_facts(run: Run) -> Iterator[str]:
    checks = [check for r in run.results if r.answer and (check := r.having("has_error"))]
    errors = [check.values["has_error"] for check in checks]
    if unknown := sum(map(math.isnan, errors)):
        low, high = (100 * (errors.count(1) + n) / len(errors) for n in (0, unknown))
        yield (
            f"The fact check is undecided for {unknown} answers of {run.system}, which are the "
            f"likelier to have errors. Its error rate lies between {low:.0f}% and {high:.0f}%."
        )
