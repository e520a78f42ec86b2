"""Logs in, answers out. Only the names here, and the fields of what they return, are public."""

from clinical_analysis.comparison import compare
from clinical_analysis.estimation import estimate
from clinical_analysis.exporting import export
from clinical_analysis.judge_check import check_judge
from clinical_analysis.regrading import regrade
from clinical_analysis.reporting import report
from clinical_analysis.reviews import agreement
from clinical_analysis.sheets import review_sheet

__all__ = [
    "agreement",
    "check_judge",
    "compare",
    "estimate",
    "export",
    "regrade",
    "report",
    "review_sheet",
]
