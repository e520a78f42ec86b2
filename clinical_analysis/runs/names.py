"""Names that say what differs between runs of one system."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from clinical_analysis.runs.run import Run
from clinical_evals.judging.settings import reply_settings
from clinical_evals.keys import REMOVED, publishable
from clinical_evals.records import fingerprint

_LONGEST_VALUE = 40
_MOST_TRAITS = 3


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
