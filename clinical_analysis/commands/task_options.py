"""Tasks as users name them on our command line: the way `inspect eval` does."""

import runpy
from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Any

from inspect_ai.util import registry_create

from clinical_evals.errors import InputError
from clinical_evals.files.text import user_path
from clinical_evals.tasks.benchmark import Plan
from clinical_evals.tasks.build import plan_of


def task_plan(task: str, options: Mapping[str, Any] | None) -> Plan:
    """The plan of a task that is built as ours are: an installed one, or `FILE.py@NAME`."""
    for package in entry_points(group="inspect_ai"):
        package.load()  # Inspect finds a task or solver by its bare name only once it is imported
    file, _, name = task.rstrip("/").rpartition("@")
    if file:
        runpy.run_path(str(user_path(file)))  # which registers its tasks
    try:
        built = registry_create("task", name, **options or {})
    except LookupError:
        raise InputError(
            f"There is no task {task}. Give pancanbench_task, precision_evidence_task or "
            "FILE.py@NAME."
        ) from None
    return plan_of(built)
