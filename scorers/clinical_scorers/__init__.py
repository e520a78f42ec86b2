"""The suite's scorers. Only the names here are public."""

from clinical_scorers.citations import citation_check
from clinical_scorers.facts import fact_check
from clinical_scorers.jury import pico_jury
from clinical_scorers.rubric import pancan_rubric

__all__ = ["citation_check", "fact_check", "pancan_rubric", "pico_jury"]
