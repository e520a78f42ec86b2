"""Measurements behind docs/performance.md and docs/sources.md. Run `make benchmark`."""
