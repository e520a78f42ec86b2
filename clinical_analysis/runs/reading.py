"""Finding logs, and reading each into a run."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path

from inspect_ai.log import EvalLog, EvalSample, EvalSpec, list_eval_logs, read_eval_log
from pydantic import ValidationError

from clinical_analysis.output.terminal import progress, warn
from clinical_analysis.runs.benchmarks import (
    RUBRIC,
    Measure,
    benchmark_of,
    default_scorer,
    measure_of,
)
from clinical_analysis.runs.result import Result
from clinical_analysis.runs.run import Run
from clinical_analysis.runs.setup import with_distinct_names
from clinical_analysis.runs.usage import Prices, judges_usage, system_usage
from clinical_evals.answers.attached import attached_sources
from clinical_evals.files.questions import critical_in
from clinical_evals.problems import InputError, first_problem
from clinical_evals.scoring.migrate import migrate
from clinical_evals.scoring.stored import Scored, scores_in
from clinical_evals.tasks.provenance import (
    DATA_HASH,
    Provenance,
    is_our_log,
    model_under_test,
    provenance_of,
    system_name,
)

Location = str | Path


class ForeignLog(InputError):
    """An Inspect log of some other task."""


def read_log(location: Location) -> tuple[EvalLog, Provenance]:
    try:
        log = read_eval_log(str(location))
    except Exception as error:  # each file system and log format fails in its own way
        raise InputError(
            f"{location} cannot be read as an Inspect log ({type(error).__name__}). "
            "Give the path or address of an .eval file."
        ) from None
    if not is_our_log(log.eval):
        raise ForeignLog(f"{location} is a log of {log.eval.task}, not of a clinical-evals task.")
    try:
        provenance = provenance_of(migrate(log).eval)
    except ValidationError as error:
        raise _unknown_format(location, error) from None
    hashes = {sample.metadata.get(DATA_HASH) for sample in log.samples or []}
    if hashes - {None, provenance.data.sha256}:
        raise InputError(
            f"{location} holds samples of two versions of its questions or rubric, so it has no "
            "one result. Use the log that it was retried from, or start a new run."
        )
    return log, provenance


def scores_of(sample: EvalSample, location: Location) -> dict[str, Scored]:
    try:
        return scores_in(sample)
    except ValidationError as error:
        raise _unknown_format(location, error) from None


def read_run(location: Location, prices: Prices | None = None) -> Run:
    """The run in one log, or the only one in a folder."""
    runs = read_runs(location, prices)
    if len(runs) > 1:
        raise InputError(f"{location} holds {len(runs)} runs. Give the one log that you mean.")
    return runs[0]


def read_runs(locations: Location | Iterable[Location], prices: Prices | None = None) -> list[Run]:
    """The runs in logs and folders. A retried or regraded run counts once, at its most complete.

    A corrected run is read beside its original.
    """
    named = list(map(str, [locations] if isinstance(locations, str | Path) else locations))
    files = dict.fromkeys(file for location in named for file in _logs_in(location))
    latest: dict[object, Run] = {}
    unscored: dict[str, str] = {}
    for file in progress(list(files), "Reading logs"):
        try:
            run = _read(file, prices or {})
        except ForeignLog as foreign:
            if file in named:
                raise
            warn(f"Left out: {foreign}")
            continue
        if not run.results:
            unscored[run.first_task_id] = file
            continue
        key = (run.first_task_id, bool(run.corrections), *run.settings().values())
        latest[key] = max(latest.get(key, run), run, key=_completeness)
    advice = "If it has answers, `clinical-evals regrade LOG` grades them."
    if not latest:
        raise InputError(f"There are no scores in {', '.join(named)}. {advice}")
    for task_id in unscored.keys() - {run.first_task_id for run in latest.values()}:
        warn(f"Left out: {unscored[task_id]} has no scores. {advice}")
    rankings = defaultdict(list)
    for run in sorted(latest.values(), key=lambda run: run.header.eval.created):
        rankings[run.ranking].append(run)
    return [run for rivals in rankings.values() for run in with_distinct_names(rivals)]


def first_task_id(spec: EvalSpec) -> str:
    """The id that a log shares with those that were retried or regraded from it."""
    return str((spec.metadata or {}).get("first_task_id") or spec.task_id)


def _logs_in(location: str) -> list[str]:
    if location.endswith((".eval", ".json")):
        return [location]
    try:
        logs = [log.name.removeprefix("file://") for log in list_eval_logs(location)]
    except Exception as error:  # as in read_log
        raise InputError(f"{location} cannot be listed ({error}). Check the address.") from None
    if not logs:
        raise InputError(f"There are no logs in {location}. Give a log, or a folder of logs.")
    return logs


def _read(file: str, prices: Prices) -> Run:
    log, provenance = read_log(file)  # leaving fields out is slower than reading them
    benchmark, samples = benchmark_of(provenance), log.samples or []
    topics = benchmark.topics if provenance.data.is_known_release else {}
    ids = map(str, [*(log.eval.dataset.sample_ids or []), *(sample.id for sample in samples)])
    asked = {id: {"topic": topics[id]} if id in topics else {} for id in ids}
    for sample in samples:
        if not topics and benchmark.topic_of and (topic := benchmark.topic_of(str(sample.input))):
            asked[str(sample.id)]["topic"] = topic
        asked[str(sample.id)] |= sample.metadata.get("columns", {})
    measure = measure_of(provenance)
    used = benchmark.as_used(provenance.data, (str(sample.input) for sample in samples))
    results = [r for s in samples if (r := _result(s, log, measure, asked[str(s.id)], prices))]
    preamble = samples[0].metadata.get("rubric_instructions", "") if samples else ""
    log.samples = log.reductions = None
    system, task_id = system_name(log.eval), first_task_id(log.eval)
    run = Run(log, provenance, used, measure, system, results, preamble, asked, task_id)
    return dataclasses.replace(run, system=f"{run.system} (corrected)") if run.corrections else run


def _result(
    sample: EvalSample, log: EvalLog, measure: Measure, columns: Mapping[str, str], prices: Prices
) -> Result | None:
    was_edited = _undo_edits(sample)
    scores = {name: _unrounded(scored) for name, scored in scores_of(sample, log.location).items()}
    if not (main := scores.get(measure.scorer_name)):
        return None
    answer = main.grading.answer.written_out() if measure is RUBRIC else main.grading.answer.text
    brings_usage = any(step.solver in ("saved_answers", "http_api") for step in log.plan.steps)
    saved_as = model_under_test(log.eval) if brings_usage else None
    critical = critical_in(sample.metadata)
    scorers = {scorer.name for scorer in log.eval.scorers or [] if default_scorer(scorer.name)}
    return Result(
        id=str(sample.id),
        epoch=sample.epoch,
        asked_at=datetime.fromisoformat(sample.started_at or log.eval.created).astimezone(UTC),
        question=str(sample.input),
        answer=answer,
        main=main,
        scores=scores,
        lacks_a_score=not scorers <= scores.keys(),
        bounds=measure.bounds(main.grading.verdicts) if answer else (0, measure.headline.top),
        columns=columns,
        retrieved=attached_sources(sample),
        is_critical=critical.question,
        critical_items=critical.items,
        expected_sources=sample.metadata.get("expected_sources", ()),
        item_columns=sample.metadata.get("item_columns", {}),
        draft_items=sample.metadata.get("draft_items", ()),
        usage=system_usage(sample, prices, saved_as),
        judging=judges_usage(sample, prices),
        was_edited=was_edited,
    )


def _undo_edits(sample: EvalSample) -> bool:
    """Restore our scores that `edit_score` changed, since every figure must trace to verdicts."""
    scores, was_edited = sample.scores or {}, False
    for name, score in scores.items():
        if score.history and default_scorer(name.rstrip("0123456789")):
            first = score.history[0]
            scores[name] = score.model_copy(update=first.model_dump(include={"value", "metadata"}))
            was_edited |= score.value != first.value
    return was_edited


def _unrounded(scored: Scored) -> Scored:
    """A log has two decimals, for the viewer. Rounded again, 35 of 65 would be 53.9, not 53.8."""
    scorer = default_scorer(scored.grading.scorer)
    fractions = [key for key, value in scored.values.items() if value % 1 > 0]
    if not scorer or not fractions:
        return scored
    exact = scorer.outcome(scored.grading).values
    known = {key: value for key in fractions if (value := exact.get(key)) is not None}
    return Scored({**scored.values, **known}, scored.grading)


def _completeness(run: Run) -> tuple[object, ...]:
    """More graded answers, then more of the main scorer's votes, then the later log."""
    scores = [scored for result in run.results for scored in result.scores.values()]
    votes = (vote for r in run.results for v in r.main.grading.verdicts for vote in v.votes)
    return (
        sum(result.main.is_graded for result in run.results),
        sum(vote.met is not None for vote in votes),
        any(result.statement_check for result in run.results),  # made by today's rule
        sum(scored.is_graded for scored in scores),
        run.header.status != "error",  # a retry that was refused
        run.header.stats.completed_at,
    )


def _unknown_format(location: Location, error: ValidationError) -> InputError:
    return InputError(
        f"{location} has a format that this release does not know ({first_problem(error)}). "
        "Upgrade clinical-evals."
    )
