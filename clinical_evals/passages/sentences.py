"""To be removed: use `paper.ELISION`."""

from clinical_evals.passages.paper import ELISION

GAP = ELISION
