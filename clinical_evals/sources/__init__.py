"""A work: its identifiers, a parsed reference to it, and when two are the same."""
