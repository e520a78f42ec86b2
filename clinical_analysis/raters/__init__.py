"""Judges against a reference (experts, known cases, the user's clinicians), and rubric drafts."""
