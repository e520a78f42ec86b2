"""Statistical tests and intervals. The unit of analysis is always the question."""
