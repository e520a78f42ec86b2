"""From a benchmark's description to an Inspect task."""
