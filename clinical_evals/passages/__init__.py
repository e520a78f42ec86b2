"""Choosing what judges read of each source, within a budget."""
