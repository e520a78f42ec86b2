"""Logs, read into what the analyses need."""

import dataclasses
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from inspect_ai.log import EvalLog, EvalSample, list_eval_logs, read_eval_log
from pydantic import ValidationError

from clinical_analysis.logs.benchmarks import benchmark_of
from clinical_analysis.output.terminal import progress, warn
from clinical_evals.citation import Citation
from clinical_evals.errors import InputError, first_problem
from clinical_scorers.judging.verdicts import Grading, Verdict
from clinical_scorers.running.benchmark import Benchmark
from clinical_scorers.running.provenance import Provenance, is_benchmark_result, system_name
from clinical_scorers.scorers.description import Headline, MainScorer
from clinical_scorers.stored import grading_in

Location = str | Path


class ForeignLog(InputError):
    """An Inspect log of some other task."""


@dataclass(frozen=True)
class Scored:
    values: Mapping[str, float]
    grading: Grading


@dataclass(frozen=True)
class Result:
    """One answer: a question in one epoch."""

    id: str
    epoch: int
    question: str
    answer: str
    """As the main scorer's judges read it."""
    main: Scored
    scores: Mapping[str, Scored]

    def having(self, key: str) -> Scored | None:
        """The score that has this key, from whichever scorer gives it."""
        return next((s for s in (self.main, *self.scores.values()) if key in s.values), None)

    @property
    def sources(self) -> Sequence[Citation]:
        return (self.having("cited") or self.main).grading.answer.sources

    @property
    def wrong_claims(self) -> list[Verdict]:
        checked = self.having("wrong_claims")
        claims = checked.grading.verdicts if checked else ()
        return [claim for claim in claims if claim.met is False]

    @property
    def is_ungraded(self) -> bool:
        return any(scored.values["graded"] == 0 for scored in self.scores.values())


@dataclass(frozen=True)
class Run:
    header: EvalLog
    provenance: Provenance
    benchmark: Benchmark
    system: str
    results: Sequence[Result]
    preamble: str
    """The instructions that stand above the items in Precision's rubric."""

    @property
    def scorer(self) -> MainScorer:
        grading = self.results[0].main.grading
        return self.benchmark.scorer(grading.grading, grading.evidence)

    @property
    def headline(self) -> Headline:
        return self.benchmark.scorer.headline

    @property
    def judges(self) -> tuple[str, ...]:
        return self.results[0].main.grading.judges

    @property
    def planned(self) -> int:
        return planned_samples(self.header)

    @property
    def is_benchmark_result(self) -> bool:
        return is_benchmark_result(self.provenance.data, self.judges)

    @property
    def is_complete(self) -> bool:
        return len(self.results) >= self.planned and not any(r.is_ungraded for r in self.results)

    def settings(self) -> dict[str, str]:
        """What two runs must share to be comparable."""
        # Taken from the scores: `inspect score` leaves the old judges in the header.
        data, gradings = self.provenance.data, [result.main.grading for result in self.results]

        def used(values: Iterable[str]) -> str:
            return " and ".join(sorted(set(values)))

        return {
            "benchmark": self.provenance.benchmark,
            "data": data.sha256[:16],
            "instructions": used(grading.instructions for grading in gradings),
            "judges": used(", ".join(sorted(grading.judges)) for grading in gradings),
            "grading": used(grading.grading for grading in gradings),
            "evidence": used(grading.evidence or "none" for grading in gradings),
        }

    def by_question(self, key: str) -> dict[str, float]:
        """A score key's known values, with each question's epochs averaged."""
        scores = ((result.id, result.having(key)) for result in self.results)
        return averaged((id, scored.values[key]) for id, scored in scores if scored)


def averaged(values: Iterable[tuple[str, float | None]]) -> dict[str, float]:
    known = defaultdict(list)
    for key, value in values:
        if value is not None and not math.isnan(value):
            known[key].append(value)
    return {key: sum(repeats) / len(repeats) for key, repeats in known.items()}


def planned_samples(log: EvalLog) -> int:
    return len(log.eval.dataset.sample_ids or []) * (log.eval.config.epochs or 1)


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
    return _told_apart(sorted(latest.values(), key=lambda run: run.header.eval.created))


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
    benchmark, results = benchmark_of(provenance), []
    scorer = benchmark.scorer()
    for sample in log.samples or []:
        scores = scores_of(sample, file)
        if main := scores.get(scorer.name):
            answer = scorer.answer_text(main.grading.answer)
            question = str(sample.input)
            results.append(Result(str(sample.id), sample.epoch, question, answer, main, scores))
    preamble = log.samples[0].metadata.get("rubric_instructions", "") if log.samples else ""
    log.samples = log.reductions = None
    return Run(log, provenance, benchmark, system_name(log.eval), results, preamble)


def _completeness(run: Run) -> tuple[int, int, str]:
    scores = [scored for result in run.results for scored in result.scores.values()]
    votes = (vote for s in scores for verdict in s.grading.verdicts for vote in verdict.votes)
    cast = sum(vote.met is not None for vote in votes)
    return sum(s.values["graded"] == 1 for s in scores), cast, run.header.stats.completed_at


def _told_apart(runs: list[Run]) -> list[Run]:
    seen: Counter[object] = Counter()
    named = []
    for run in runs:
        seen[key := (run.system, run.provenance.subset, *run.settings().values())] += 1
        name = run.system if seen[key] == 1 else f"{run.system} (run {seen[key]})"
        named.append(dataclasses.replace(run, system=name))
    return named


def _unknown_format(location: Location, error: ValidationError) -> InputError:
    return InputError(
        f"{location} has a format that this release does not know ({first_problem(error)}). "
        "Upgrade clinical-evals."
    )
