"""To be removed: use `choosing` and `paper`."""

from clinical_evals.passages.choosing import METHOD, choose_passages
from clinical_evals.passages.paper import Paper

__all__ = ["METHOD", "Paper", "choose_passages"]
