"""Caveats on a run's figures. A note's first sentence is the fact, and the rest is advice."""

import math
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from clinical_analysis.render.terminal import number, span
from clinical_analysis.results.comparison.verdict import statement_check_mismatch
from clinical_analysis.runs.results import Run
from clinical_analysis.runs.usage import Usage
from clinical_evals.errors import some
from clinical_evals.scoring.gaps import Gap
from clinical_evals.tasks.provenance import judge_warnings

WORST_CASE = (
    "The order follows the worst case, in which an unanswered question earns nothing and an "
    "ungraded answer only the least that its verdicts allow."
)
_MEANS = ("mean", "question", "qmean")


def caveat(run: Run) -> str | None:
    """Why a run is not a benchmark result, or None if it is one."""
    if run.is_benchmark_result:
        return None
    reasons = ["corrected"] if run.corrections else []
    if run.part_asked:
        reasons.append(f"asked {run.part_asked} questions")
    return ": ".join(filter(None, [", ".join(reasons), "not a benchmark result"]))


def notes_on(run: Run) -> list[str]:
    return [
        *_on_missing_grades(run),
        *_on_partial_grades(run),
        *_on_undecided_facts(run),
        *judge_warnings(run.measure.role, run.system, run.judges, run.model_under_test),
        *_on_drafts_and_corrections(run),
        *_on_inspects_figures(run),
        *_on_usage(run),
    ]


def notes_between(runs: Sequence[Run]) -> Iterator[str]:
    """What differs between comparable runs, and could still move their figures."""
    versions = {run.system: run.provenance.reader_version for run in runs}
    if len(set(versions.values())) > 1:
        older = [system for system, v in versions.items() if v < max(versions.values())]
        yield (
            f"The answers of {some(older, 3)} were read by an earlier version of the citation "
            "reader and look-ups, which may have found other sources. For an exact comparison, "
            "grade the same answers in a new run."
        )
    if any(run.statement_check for run in runs) and (obstacle := statement_check_mismatch(*runs)):
        yield (
            f"Not all runs are compared on the confirmed top rating: {obstacle}. "
            "`clinical-evals regrade LOG` brings an old citation check up to date, and with "
            "--judge gives each run the same first juror."
        )


def _on_missing_grades(run: Run) -> Iterator[str]:
    log, tally = run.header.location, run.tally()
    if run.missing:
        yield (
            f"The run of {run.system} is unfinished: {run.missing} answers are missing. "
            f"`inspect eval-retry {shlex.quote(log)}` asks for them."
        )
    tally.gaps.pop((run.measure.name, Gap.EMPTY), None)  # an empty reply is a result
    for warning in tally.warnings(log):
        yield f"{run.system}: {warning.removeprefix(f'{run.measure.name}: ')}"
    if all(result.value is None for result in run.results):
        yield f"Nothing of {run.system} is graded, so it is not compared."


def _on_partial_grades(run: Run) -> Iterator[str]:
    ungraded = [result for result in run.answered if result.gap]
    if settled := sum(result.value is not None for result in ungraded):
        yield (
            f"{run.system}: {settled} of {run.planned} answers have no rating but count in the "
            f"{run.headline.label.lower()}, since no missing verdict could change it."
        )
    ranges = [
        f"question {result.id} ({span(*result.bounds)})"
        for result in ungraded
        if result.value is None and result.bounds != (0, run.headline.top)
    ]
    if ranges:
        yield (
            f"{run.system}: {len(ranges)} of {run.planned} answers are partly graded, and count in "
            f"the worst and best case by their ranges: {some(ranges)}."
        )


def _on_undecided_facts(run: Run) -> Iterator[str]:
    checks = [check for r in run.answered if (check := r.having("has_error"))]
    errors = [check.values["has_error"] for check in checks]
    if unknown := sum(map(math.isnan, errors)):
        low, high = (number(100 * (errors.count(1) + n) / len(errors), 0) for n in (0, unknown))
        yield (
            f"The fact check is undecided for {unknown} answers of {run.system}, which are the "
            f"likelier to have errors. Its error rate lies between {low}% and {high}%."
        )


def _on_drafts_and_corrections(run: Run) -> Iterator[str]:
    if run.drafts:
        items = {(r.id, item.id) for r in run.results for item in r.main.grading.verdicts}
        yield (
            f"{run.drafts} of the {len(items)} rubric items are still model-written drafts, which "
            "no clinician has put their name to."
        )
    if run.corrections:
        people = some(dict.fromkeys(correction.by for correction in run.corrections), 3)
        yield (
            f"{run.system}: {len(run.corrections)} of the judges' verdicts were corrected by "
            f"{people}, so it is not a benchmark result."
        )


def _on_inspects_figures(run: Run) -> Iterator[str]:
    reducers = [name for name in run.header.eval.config.epochs_reducer or [] if name not in _MEANS]
    if reducers and run.epochs > 1:
        yield (
            f"{run.system}: these figures average each question's epochs, so they differ from "
            f"Inspect's, which used the reducer {some(reducers)}."
        )
    if edited := [result.id for result in run.results if result.was_edited]:
        yield (
            f"{run.system}: these figures go by the verdicts, so they differ from Inspect's, which "
            f"include the scores that edit_score changed (question {some(edited)}). To change a "
            "verdict, use `clinical-evals regrade LOG --corrections FILE`."
        )


def _on_usage(run: Run) -> Iterator[str]:
    answers = [result.usage for result in run.answered]
    known = Counter(name for usage in answers for name, value in usage if value is not None)
    partly = [name for name in Usage.model_fields if 0 < known[name] < len(answers)]
    if partly:
        counts = ", ".join(f"{name.replace('_', ' ')} for {known[name]}" for name in partly)
        yield f"{run.system}: usage is known for only some of {len(answers)} answers ({counts})."
