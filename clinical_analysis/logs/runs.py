"""Logs, read into runs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import cast

from inspect_ai.log import EvalLog, EvalSample, list_eval_logs, read_eval_log
from inspect_ai.solver import TaskState
from pydantic import ValidationError

from clinical_analysis.logs.benchmarks import benchmark_of, description_named
from clinical_analysis.logs.names import told_apart
from clinical_analysis.logs.results import Result, Run, Scored
from clinical_analysis.output.terminal import progress, warn
from clinical_evals.answers.source import attached_sources
from clinical_evals.errors import InputError, first_problem
from clinical_evals.scoring.description import MainScorer
from clinical_evals.scoring.stored import grading_in
from clinical_evals.tasks.provenance import Provenance, system_name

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
    if "suite_version" not in (log.eval.metadata or {}):
        raise ForeignLog(f"{location} is a log of {log.eval.task}, not of a clinical-evals task.")
    try:
        return log, Provenance.model_validate(log.eval.metadata)
    except ValidationError as error:
        raise _unknown_format(location, error) from None


def scores_of(sample: EvalSample, location: Location) -> dict[str, Scored]:
    """The suite's scores by scorer. Where `inspect score` appended one, the newest counts."""
    scores = {}
    for score in (sample.scores or {}).values():
        try:
            grading = grading_in(score)
        except ValidationError as error:
            raise _unknown_format(location, error) from None
        if grading:
            values = {k: math.nan if v is None else float(v) for k, v in score.as_dict().items()}
            scores[grading.scorer] = Scored(values, grading)
    return scores


def read_run(location: Location) -> Run:
    """The run in one log, or the only one in a folder."""
    runs = read_runs([location])
    if len(runs) > 1:
        raise InputError(f"{location} holds {len(runs)} runs. Give the one log that you mean.")
    return runs[0]


def read_runs(locations: Iterable[Location]) -> list[Run]:
    """The runs in logs and folders. A retried or regraded run counts once, at its most complete."""
    named = [str(location) for location in locations]
    files = dict.fromkeys(file for location in named for file in _logs_in(location))
    latest: dict[object, Run] = {}
    unscored: dict[str, str] = {}
    for file in progress(list(files), "Reading logs"):
        try:
            run = _read(file)
        except ForeignLog as foreign:
            if file in named:
                raise
            warn(f"Left out: {foreign}")
            continue
        if not run.results:
            unscored[run.header.eval.task_id] = file
            continue
        key = (run.header.eval.task_id, *run.settings().values())
        latest[key] = max(latest.get(key, run), run, key=_completeness)
    advice = "If it has answers, `clinical-evals regrade LOG` grades them."
    if not latest:
        raise InputError(f"There are no scores in {', '.join(named)}. {advice}")
    for task_id in unscored.keys() - {run.header.eval.task_id for run in latest.values()}:
        warn(f"Left out: {unscored[task_id]} has no scores. {advice}")
    rankings = defaultdict(list)
    for run in sorted(latest.values(), key=lambda run: run.header.eval.created):
        rankings[run.ranking].append(run)
    return [run for rivals in rankings.values() for run in told_apart(rivals)]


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


def _read(file: str) -> Run:
    log, provenance = read_log(file)  # leaving fields out is slower than reading them
    benchmark, samples = benchmark_of(provenance), log.samples or []
    topics = benchmark.topics if provenance.data.is_known_release else {}
    ids = map(str, [*(log.eval.dataset.sample_ids or []), *(sample.id for sample in samples)])
    asked = {id: {"topic": topics[id]} if id in topics else {} for id in ids}
    for sample in samples:
        if not topics and benchmark.topic_of and (topic := benchmark.topic_of(str(sample.input))):
            asked[str(sample.id)]["topic"] = topic
        asked[str(sample.id)] |= sample.metadata.get("columns", {})
    scorer = benchmark.scorer()
    results = [r for s in samples if (r := _result(s, scorer, asked[str(s.id)], file))]
    preamble = samples[0].metadata.get("rubric_instructions", "") if samples else ""
    log.samples = log.reductions = None
    return Run(log, provenance, benchmark, system_name(log.eval), results, preamble, asked)


def _result(
    sample: EvalSample, scorer: MainScorer, columns: Mapping[str, str], file: str
) -> Result | None:
    scores = {name: _unrounded(scored) for name, scored in scores_of(sample, file).items()}
    if not (main := scores.get(scorer.name)):
        return None
    answer = scorer.answer_text(main.grading.answer)
    return Result(
        id=str(sample.id),
        epoch=sample.epoch,
        question=str(sample.input),
        answer=answer,
        main=main,
        scores=scores,
        bounds=scorer.bounds(main.grading.verdicts) if answer else (0, 100 / scorer.headline.scale),
        columns=columns,
        attached=attached_sources(cast(TaskState, sample)),  # which reads only its store
    )


def _unrounded(scored: Scored) -> Scored:
    """A log has two decimals, for the viewer. Rounded again, 35 of 65 would be 53.9, not 53.8."""
    scorer = description_named(scored.grading.scorer)
    fractions = [key for key, value in scored.values.items() if value % 1 > 0]
    if not scorer or not fractions:
        return scored
    exact = scorer.outcome(scored.grading).values
    known = {key: value for key in fractions if (value := exact.get(key)) is not None}
    return Scored({**scored.values, **known}, scored.grading)


def _completeness(run: Run) -> tuple[int, int, str]:
    scores = [scored for result in run.results for scored in result.scores.values()]
    votes = (vote for s in scores for verdict in s.grading.verdicts for vote in verdict.votes)
    cast = sum(vote.met is not None for vote in votes)
    return sum(s.values["graded"] == 1 for s in scores), cast, run.header.stats.completed_at


def _unknown_format(location: Location, error: ValidationError) -> InputError:
    return InputError(
        f"{location} has a format that this release does not know ({first_problem(error)}). "
        "Upgrade clinical-evals."
    )
