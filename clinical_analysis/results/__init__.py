"""Leaderboards, and each run's figures in them."""
