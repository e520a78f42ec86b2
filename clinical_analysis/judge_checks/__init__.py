"""Trying judges on answers whose right verdicts are known."""
