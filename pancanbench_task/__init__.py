"""PanCanBench. Only the name here is public."""

from pancanbench_task.task import pancanbench_task

__all__ = ["pancanbench_task"]
