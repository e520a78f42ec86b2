"""How a run was set up and when it ran, with keys and addresses removed."""

import functools
from collections.abc import Mapping
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, NamedTuple

from inspect_ai.log import read_eval_log_sample_summaries
from inspect_ai.model import GenerateConfig, ModelConfig

from clinical_analysis.runs.benchmarks import default_scorer
from clinical_analysis.runs.run import Run
from clinical_evals.errors import InputError
from clinical_evals.judging.panel import Role, model_name, seated
from clinical_evals.keys import REMOVED, publishable
from clinical_evals.lookup.library import Library, read_library
from clinical_evals.scoring.stored import Grading

# These change how a call is made, and not its reply.
_TRANSPORT = {
    *("max_retries", "timeout", "attempt_timeout", "stream_idle_timeout"),
    *("max_connections", "adaptive_connections", "cache_prompt", "batch"),
}


class ModelSetup(NamedTuple):
    model: str
    settings: dict[str, Any]
    arguments: dict[str, Any]
    """Inspect's `model_args`."""


def tested_model(run: Run) -> ModelSetup:
    spec = run.header.eval
    config = spec.model_generate_config.merge(run.header.plan.config)
    return _model_setup(spec.model, config, spec.model_args)


def roles(run: Run) -> dict[str, list[ModelSetup]]:
    """The judges by their role, and the models in any role of the solver's."""
    bound = {}
    for name, given in (run.header.eval.model_roles or {}).items():
        entries = given if isinstance(given, list) else [given]
        bound[name] = [_model_setup(entry.model, entry.config, entry.args) for entry in entries]
    return bound | {role: judges(run, g) for g in gradings(run).values() if (role := _role(g))}


def judges(run: Run, grading: Grading) -> list[ModelSetup]:
    """The judges that graded: `inspect score` leaves the old ones in the header."""
    models = [model_name(judge) for judge in grading.judges]
    role = _role(grading)
    entries = seated(run.header.eval.model_roles, role) if role else []
    if models != [entry.model for entry in entries]:
        entries = [ModelConfig(model=model) for model in models]
    seats = []
    for judge, entry in zip(grading.judges, entries, strict=True):
        recorded = GenerateConfig.model_validate(grading.judge_settings.get(judge, {}))
        seats.append(_model_setup(entry.model, entry.config.merge(recorded), entry.args))
    return seats


def gradings(run: Run) -> dict[str, Grading]:
    """One grading by each scorer, for what all of its gradings share."""
    return {name: s.grading for result in run.results for name, s in result.scores.items()}


def is_saved(run: Run) -> bool:
    """Whether its answers were made elsewhere."""
    return [step.solver for step in run.header.plan.steps] == ["saved_answers"]


def library_of(run: Run) -> Library | None:
    """The user's own documents, if they are still where the run found them, and unchanged."""
    path = run.header.eval.task_args.get("library")
    library = _read_library(Path(path).resolve()) if isinstance(path, str) else None
    return library if library and library.sha256.startswith(run.settings()["library"]) else None


@functools.lru_cache(maxsize=1)
def _read_library(path: Path) -> Library | None:
    try:
        return read_library(path)
    except InputError:
        return None


def answering_days(run: Run) -> tuple[date, date]:
    """By its samples, since a retried or regraded log's header has later times."""
    samples = read_eval_log_sample_summaries(run.header.location)
    times = [time for s in samples for time in (s.started_at, s.completed_at) if time]
    days = sorted(map(_day, times or [run.header.eval.created]))
    return days[0], days[-1]


def last_grading_day(run: Run) -> date:
    return _day(run.header.stats.completed_at or run.header.eval.created)


def _day(time: str) -> date:
    return datetime.fromisoformat(time).astimezone(UTC).date()


def _role(grading: Grading) -> Role | None:
    """None if its scorer borrows the main scorer's judges."""
    scorer = default_scorer(grading.scorer)
    return scorer.role if scorer else None


def _model_setup(model: str, config: GenerateConfig, arguments: Mapping[str, Any]) -> ModelSetup:
    settings = config.model_dump(mode="json", exclude=_TRANSPORT, exclude_none=True)
    return ModelSetup(
        model, _without_removed(publishable(settings)), _without_removed(publishable(arguments))
    )


def _without_removed(values: Mapping[str, Any]) -> dict[str, Any]:
    """A removed key needs no placeholder, since it comes from the environment."""
    return {name: value for name, value in values.items() if value not in (REMOVED, None)}
