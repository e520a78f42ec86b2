"""How a run was set up, and names for runs that say how they differ."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, NamedTuple

from inspect_ai.model import GenerateConfig, ModelConfig

from clinical_analysis.runs.benchmarks import default_scorer
from clinical_analysis.runs.run import Run
from clinical_evals.judging.models import foreign_addresses, reply_settings
from clinical_evals.judging.seating import Role, model_name, seated
from clinical_evals.keys import REMOVED, publishable
from clinical_evals.lookup.library import Library, read_library
from clinical_evals.problems import InputError
from clinical_evals.records import fingerprint
from clinical_evals.scoring.stored import Grading

# These change how a call is made, and not its reply.
_TRANSPORT = {
    *("max_retries", "timeout", "attempt_timeout", "stream_idle_timeout"),
    *("max_connections", "adaptive_connections", "cache_prompt", "batch"),
}

_LONGEST_VALUE = 40
_MOST_TRAITS = 3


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
    try:
        library = read_library(path) if isinstance(path, str) else None
    except InputError:
        return None
    return library if library and library.sha256.startswith(run.settings()["library"]) else None


def answering_days(run: Run) -> str:
    """A day or a range of days, in UTC."""
    first, last = run.answered_at[0].date(), run.answered_at[-1].date()
    return str(first) if first == last else f"{first} to {last}"


def last_grading_day(run: Run) -> date:
    ended = run.header.stats.completed_at or run.header.eval.created
    return datetime.fromisoformat(ended).astimezone(UTC).date()


def _role(grading: Grading) -> Role | None:
    """None if its scorer borrows the main scorer's judges."""
    scorer = default_scorer(grading.scorer)
    return scorer.role if scorer else None


def _model_setup(model: str, config: GenerateConfig, arguments: Mapping[str, Any]) -> ModelSetup:
    addresses = foreign_addresses(ModelConfig(model=model, config=config, args=dict(arguments)))

    def publish(values: Mapping[str, Any]) -> dict[str, Any]:
        """A key needs no placeholder, since it comes from the environment."""
        text = json.dumps(
            {k: v for k, v in publishable(values).items() if v not in (REMOVED, None)}
        )
        for address in addresses:  # the key of whoever repeats the run would go there
            text = text.replace(json.dumps(address), json.dumps(REMOVED))
        return dict(json.loads(text))

    settings = config.model_dump(mode="json", exclude=_TRANSPORT, exclude_none=True)
    return ModelSetup(model, publish(settings), publish(arguments))


def with_distinct_names(runs: Sequence[Run]) -> list[Run]:
    """The runs, with "rag (top_k=3)" and "rag (top_k=8)" for two that are both called "rag"."""
    named = list(runs)
    for system in {run.system for run in runs}:
        places = [place for place, run in enumerate(runs) if run.system == system]
        if len(places) > 1:
            labels = _labels([runs[place] for place in places])
            for place, label in zip(places, labels, strict=True):
                named[place] = dataclasses.replace(runs[place], system=f"{system} ({label})")
    return named


def _labels(runs: Sequence[Run]) -> list[str]:
    """A few settings in which the runs differ, or else their start times or log names."""
    traits = [_traits(run) for run in runs]
    names = dict.fromkeys(name for recorded in traits for name in recorded)
    labels: list[tuple[str, ...]] = [()] * len(runs)
    for name in names:
        said = [f"{name}={recorded.get(name, 'default')}" for recorded in traits]
        longer = [(*label, trait) for label, trait in zip(labels, said, strict=True)]
        if len(set(longer)) > len(set(labels)) and len(labels[0]) < _MOST_TRAITS:
            labels = longer
    last_resorts = (
        [""] * len(runs),
        [run.header.eval.created[:19].replace("T", " ") for run in runs],
        [Path(run.header.location).stem for run in runs],
        [f"run {number}" for number in range(1, len(runs) + 1)],
    )
    choices = (
        [", ".join(filter(None, (*label, end))) for label, end in zip(labels, ends, strict=True)]
        for ends in last_resorts
    )
    return next(choice for choice in choices if len(set(choice)) == len(runs))


def _traits(run: Run) -> dict[str, str]:
    """What the log records about how the answers were made, the most telling first."""
    spec, plan = run.header.eval, run.header.plan
    config = spec.model_generate_config.merge(plan.config)
    traits = {
        "model": spec.model,
        "solver": spec.solver,
        **{name: value for step in plan.steps for name, value in step.params.items()},
        **(spec.solver_args or {}),
        **reply_settings(config),
        "max_tokens": config.max_tokens,
        **spec.model_args,
        **run.settings(),
        "questions": len(run.asked),
        "epochs": run.epochs,
        "commit": spec.revision.commit if spec.revision else None,
    }
    return {name: _short(v) for name, v in publishable(traits).items() if v not in (None, REMOVED)}


def _short(value: object) -> str:
    """Long text, addresses and nested values are shown as a hash."""
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    is_hidden = isinstance(value, Mapping | list) or "://" in text
    if not is_hidden and len(text) > _LONGEST_VALUE and " " not in text:
        text = "/".join(text.split("/")[-2:])  # of a long path, "v2/rag.py@rag"
    if is_hidden or len(text) > _LONGEST_VALUE:
        return f"#{fingerprint(text)[:6]}"
    return text
