"""What Inspect knows about a run and does not tell a task, read from the functions that call us."""

import inspect

from inspect_ai.log import EvalLog


def retried_log() -> EvalLog | None:
    """The log for which `eval-retry` is building a task, if it is."""
    log = getattr(_local("resolve_previous_tasks", "previous_task"), "log", None)
    return log if isinstance(log, EvalLog) else None


def log_location() -> str | None:
    """Where the run's log goes. Only a hook of the task is called from the function that knows."""
    location = _local("task_run", "log_location")
    return location if isinstance(location, str) else None


def _local(function: str, name: str) -> object:
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != function:
        frame = frame.f_back
    return frame.f_locals.get(name) if frame else None
