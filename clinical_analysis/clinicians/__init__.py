"""Ratings by people: the study's experts, and review sheets."""
