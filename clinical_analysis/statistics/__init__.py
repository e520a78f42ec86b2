"""Numbers in, numbers out. The question is always the unit."""
