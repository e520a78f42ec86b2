"""To be removed: use `choosing`."""

from clinical_evals.passages.choosing import METHOD, with_passages

__all__ = ["METHOD", "with_passages"]
