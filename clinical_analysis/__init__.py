"""Logs in, answers out. Only the names here, and the fields of what they return, are public."""

from clinical_analysis.commands.agreement import agreement
from clinical_analysis.commands.check_judge import check_judge
from clinical_analysis.commands.compare import compare
from clinical_analysis.commands.estimate import estimate
from clinical_analysis.commands.export import export
from clinical_analysis.commands.regrade import regrade
from clinical_analysis.commands.review_sheet import review_sheet
from clinical_analysis.reporting.page import report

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
