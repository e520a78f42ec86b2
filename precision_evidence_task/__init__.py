"""Precision Evidence Bench. Only the name here is public."""

from precision_evidence_task.task import precision_evidence_task

__all__ = ["precision_evidence_task"]
