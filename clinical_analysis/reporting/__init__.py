"""Leaderboards, figures, the methods text and the page."""
