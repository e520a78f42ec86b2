"""Grading a log again: what to ask, whom, and where the new log goes."""
