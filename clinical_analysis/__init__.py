"""Each command as a function. Only these names, and their documented fields, are public."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clinical_analysis.commands.agreement import agreement
    from clinical_analysis.commands.check_judge import check_judge
    from clinical_analysis.commands.compare import compare
    from clinical_analysis.commands.draft_rubric import draft_rubric
    from clinical_analysis.commands.estimate import estimate
    from clinical_analysis.commands.export import export
    from clinical_analysis.commands.preview import preview
    from clinical_analysis.commands.questions import questions
    from clinical_analysis.commands.regrade import regrade
    from clinical_analysis.commands.report import report
    from clinical_analysis.commands.review_sheet import review_sheet

__all__ = [
    "agreement",
    "check_judge",
    "compare",
    "draft_rubric",
    "estimate",
    "export",
    "preview",
    "questions",
    "regrade",
    "report",
    "review_sheet",
]


def __getattr__(name: str) -> object:
    """Load a command when it is first used, so that `--help` need not wait for Inspect."""
    if name not in __all__:
        raise AttributeError(f"clinical_analysis has no {name}")
    return getattr(importlib.import_module(f"clinical_analysis.commands.{name}"), name)
