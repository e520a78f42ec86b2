"""Leaderboards, comparisons and the release gate, as records. `render` words and lays them out."""
