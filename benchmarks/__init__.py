"""Measurements behind docs/performance.md and docs/lookups.md. Run `make benchmark`."""
