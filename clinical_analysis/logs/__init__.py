"""Logs, read into runs."""
