"""The commands that would repeat the runs."""

import json
import math
import shlex
from collections.abc import Iterator, Sequence

import yaml

from clinical_analysis.runs import setup
from clinical_analysis.runs.run import Run
from clinical_evals.keys import REMOVED, publishable
from clinical_evals.privacy import PRIVATE
from clinical_evals.tasks.provenance import system_name

_LOGS = "logs/repeat"
_LIMITS = ("message", "token", "turn", "time", "working", "cost")
_HEAD = f"""\
#!/bin/sh
# Run this where the runs were made, since it names their files and solvers as they did.
# Providers' keys and addresses come from the environment. Where an argument held either, it
# says {REMOVED}: put it back. Every answer and verdict is paid for again, and none is corrected.
set -e"""


def repeat_script(runs: Sequence[Run], by: str | None) -> str:
    report = ["clinical-evals", "report", _LOGS, "--output", f"{_LOGS}/report.html"]
    report += ["--by", by] if by else []
    steps = ("\n".join(_steps(run)) for run in runs)
    return "\n\n".join([_HEAD, *steps, shlex.join(report)]) + "\n"


def _steps(run: Run) -> Iterator[str]:
    spec = run.header.eval
    yield " ".join(f"# {run.system} on {run.benchmark.name}".split())  # a line break would end it
    if any(judge.startswith("mockllm/recorded-") for judge in run.judges):
        yield f"test -d {_LOGS}/demo || clinical-evals demo --log-dir {_LOGS}/demo"
        return
    task_args = dict(spec.task_args_passed)
    if run.provenance.data.commit and "revision" in spec.task_args:
        task_args["revision"] = run.provenance.data.commit
    task = spec.task_registry_name or spec.task
    private = ["env", f"{PRIVATE}=1"] if run.provenance.private else []
    options = [
        [*private, "inspect", "eval", f"{spec.task_file}@{task}" if spec.task_file else task]
    ]
    given = [("-T", "task", task_args)]
    if spec.solver:
        options[0] += ["--solver", spec.solver]
        given.append(("-S", "solver", spec.solver_args_passed or {}))
    for flag, name, arguments in given:
        shown = publishable(arguments)
        # Inspect splits an argument's text at its commas, unless it comes from a file.
        if any(isinstance(value, str) and "," in value for value in shown.values()):
            file = f"repeat-{name}.json"
            yield shlex.join(["printf", r"%s\n", json.dumps(shown)]) + f" > {file}"
            options.append([f"--{name}-config", file])
        else:
            options += [[flag, f"{key}={_yaml(value)}"] for key, value in shown.items()]
    options += [*_models(run), *_scope(run), ["--log-dir", _LOGS]]
    yield " \\\n  ".join(map(shlex.join, options))


def _models(run: Run) -> Iterator[list[str]]:
    tested = _model(setup.tested_model(run))
    yield ["--model", tested] if isinstance(tested, str) else ["--model-spec", _yaml(tested)]
    for role, seats in setup.roles(run).items():
        models = [_model(seat) for seat in seats]
        yield ["--model-role", f"{role}={_yaml(models if models[1:] else models[0])}"]


def _model(seat: setup.ModelSetup) -> object:
    """A model's name, or its whole setup if it has any."""
    given = seat.settings | ({"model_args": seat.arguments} if seat.arguments else {})
    return {"model": seat.model, **given} if given else seat.model


def _scope(run: Run) -> Iterator[list[str]]:
    spec = run.header.eval
    if run.part_asked:
        yield ["--sample-id", ",".join(run.asked)]
    if run.epochs > 1:
        yield ["--epochs", str(run.epochs)]
    for limit in _LIMITS:
        if value := getattr(spec.config, f"{limit}_limit"):
            yield [f"--{limit}-limit", str(value)]
    if (name := system_name(spec)) != system_name(spec.model_copy(update={"metadata": None})):
        yield ["--metadata", f"system={_yaml(name.replace(',', ';'))}"]


def _yaml(value: object) -> str:
    """On one line, as Inspect reads an option's value."""
    in_a_list = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
    )
    return in_a_list.strip()[1:-1]
