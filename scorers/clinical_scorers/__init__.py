"""The suite's scorers. Only the names here are public."""

from clinical_scorers.scorers.citation_check import citation_check
from clinical_scorers.scorers.fact_check import fact_check
from clinical_scorers.scorers.jury import pico_jury
from clinical_scorers.scorers.rubric import pancan_rubric

__all__ = ["citation_check", "fact_check", "pancan_rubric", "pico_jury"]
