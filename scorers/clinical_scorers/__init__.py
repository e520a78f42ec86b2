"""The suite's scorers. Only the names here are public."""

from clinical_scorers.facts import fact_check
from clinical_scorers.jury import pico_jury
from clinical_scorers.rubric import pancan_rubric
from clinical_scorers.support import citation_check

__all__ = ["citation_check", "fact_check", "pancan_rubric", "pico_jury"]
