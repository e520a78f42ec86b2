"""Asking judges: one judge, panels, the prompt's frame and the replies."""
