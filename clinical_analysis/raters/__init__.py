"""Judges against a reference: the study's experts, known cases or the user's clinicians."""
