"""Building a Task, the checks before a run, and the warnings after it."""
