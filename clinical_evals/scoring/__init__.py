"""The one path from an answer to a Score, and what a log stores of it."""
